/* An agent for each subsystem, in one file. */
#include "cli/commands/allocate/run.h"

#include "cli/commands/capacity.h"
#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/inputs/agent_file.h"
#include "cli/inputs/fleet/ranks.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static c3l_array part_of(const fleet_run *run, share_column column, int64_t first, int64_t count) {
    return c3l_array_vector(run->shares[column] + first, count);
}

static bool design_file(fleet_run *run, const fleet_file *file, int64_t first, c3l_agent **agent) {
    cli_job *job = run->job;
    int64_t count = file->items.kept.count;
    job_items whole = job->items;
    const char *subject = job->operand;
    fleet_file_take_in_hand(file, job);
    bool ok = count == 0 ||
              system_check(
                  job, file->report,
                  c3l_agent_design_model(file->source.model, part_of(run, SHARE_NATS, first, count),
                                         job->options, part_of(run, SHARE_AGENT_LOSS, first, count),
                                         part_of(run, SHARE_THEOREM6, first, count), agent));
    job->items = whole;
    job->operand = subject;
    return ranks_agree(job, ok);
}

static void report_totals(const fleet_run *run) {
    long double loss = 0;
    double totals[2] = {0};
    for (int64_t i = 0; i < run->count; i++) {
        if (!isnan(run->shares[SHARE_AGENT_LOSS][i])) {
            loss += run->shares[SHARE_AGENT_LOSS][i];
            totals[1] += run->shares[SHARE_THEOREM6][i];
        }
    }
    totals[0] = (double)loss;
    ranks.reduce(C3L_SUM, totals, 2);
    report_set(run->job->report, "agent_loss", report_real(totals[0]));
    report_set(run->job->report, "theorem6_subsystems", report_whole(totals[1]));
}

/* `agents` has a place for each file. */
static bool design_all(fleet_run *run, c3l_agent **agents) {
    int64_t first = 0;
    for (int i = 0; i < run->file_count; first += run->files[i++].items.kept.count)
        if (!design_file(run, &run->files[i], first, &agents[i]))
            return false;
    report_totals(run);
    return true;
}

/* As its length and then its bytes; nothing for NULL. */
static bool pack(cli_job *job, const c3l_agent *agent, char **packed, size_t *size) {
    int64_t length = 0;
    if (!agent || !job_check(job, c3l_agent_save(agent, NULL, 0, &length)))
        return !agent;
    *size = sizeof length + (size_t)length;
    *packed = malloc(*size);
    if (!*packed)
        return memory_ran_out(job);
    memcpy(*packed, &length, sizeof length);
    return job_check(job, c3l_agent_save(agent, *packed + sizeof length, length, &length));
}

/* Appends every rank's agent to rank 0's list. */
static bool collect(cli_job *job, const c3l_agent *agent, c3l_agent **list, int64_t *count) {
    char *packed = NULL;
    void *all = NULL;
    size_t size = 0;
    bool ok = ranks_agree(job, pack(job, agent, &packed, &size)) &&
              ranks_collect(job, packed, size, &all, &size);
    int64_t length = 0;
    for (size_t done = 0; ok && all && done < size; done += sizeof length + (size_t)length) {
        memcpy(&length, (char *)all + done, sizeof length);
        ok = job_check(job, c3l_agent_load(job->context, (char *)all + done + sizeof length, length,
                                           &list[(*count)++]));
    }
    free(packed);
    free(all);
    return ranks_agree(job, ok);
}

static bool write_joined(cli_job *job, c3l_agent **parts, int64_t count) {
    c3l_agent *joined = NULL;
    bool ok = (count == 1 || job_check(job, c3l_agent_join(parts, count, &joined))) &&
              agent_file_write(job, &FLAG_AGENTS, joined ? joined : parts[0]);
    c3l_agent_destroy(joined);
    return ok;
}

/* `collected` has a place for each file of each rank. */
static bool write_all(const fleet_run *run, c3l_agent **agents, c3l_agent **collected) {
    cli_job *job = run->job;
    if (ranks.size == 1)
        return write_joined(job, agents, run->file_count);
    int64_t count = 0;
    for (int i = 0; i < run->file_count; i++)
        if (!collect(job, agents[i], collected, &count))
            return false;
    return ranks_agree(job, ranks.rank > 0 || write_joined(job, collected, count));
}

bool fleet_design_agents(fleet_run *run) {
    cli_job *job = run->job;
    size_t places = (size_t)run->file_count * (1 + (size_t)ranks.size);
    c3l_agent **agents = calloc(places, sizeof(c3l_agent *));
    c3l_array unused;
    bool ok = (agents || memory_ran_out(job)) && fleet_make_column(run, SHARE_THEOREM6, &unused) &&
              fleet_make_column(run, SHARE_AGENT_LOSS, &unused);
    ok = ranks_agree(job, ok) && agents &&
         (!job_has(job, &FLAG_TARGET_LOSS) ||
          fleet_share_for_agents(run, job_flag(job, &FLAG_TARGET_LOSS)->number)) &&
         design_all(run, agents) && write_all(run, agents, agents + run->file_count);
    for (size_t i = 0; agents && i < places; i++)
        c3l_agent_destroy(agents[i]);
    free((void *)agents);
    return ok;
}
