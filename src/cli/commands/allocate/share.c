/* Water-filling, and what it says of the whole fleet. */
#include "cli/commands/allocate/run.h"

#include "cli/commands/capacity.h"
#include "cli/frame/memory.h"
#include "cli/frame/objects.h"
#include "cli/inputs/fleet/ranks.h"
#include <math.h>
#include <stdlib.h>

bool fleet_make_column(fleet_run *run, share_column column, c3l_array *view) {
    if (!run->shares[column])
        run->shares[column] = memory_claim(run->job, "the results", run->count);
    *view = c3l_array_vector(run->shares[column], run->count);
    return run->shares[column] != NULL;
}

static bool report_totals(fleet_run *run, const c3l_allocation *allocation) {
    cli_job *job = run->job;
    bool ok =
        job_check(job, c3l_allocation_get_number(allocation, "capacity_nats", &run->nats)) &&
        job_check(job, c3l_allocation_get_number(allocation, "subsystems", &run->subsystems)) &&
        object_report_numbers(job, "allocation", allocation, "own_subsystems");
    capacity_report(job, run->nats);
    return ok;
}

/* Takes over the allocation. */
static bool keep(fleet_run *run, c3l_status status, c3l_allocation *allocation) {
    cli_job *job = run->job;
    c3l_array nats;
    c3l_array bound;
    bool ok = job_check(job, status) && report_totals(run, allocation) &&
              fleet_make_column(run, SHARE_NATS, &nats) &&
              fleet_make_column(run, SHARE_BOUND, &bound) &&
              job_check(job, c3l_allocation_get_array(allocation, "nats", nats)) &&
              job_check(job, c3l_allocation_get_array(allocation, "loss_bound", bound));
    c3l_allocation_destroy(allocation);
    return ranks_agree(job, ok);
}

static c3l_status allocate(const fleet_run *run, double nats, c3l_allocation **allocation) {
    return job_has(run->job, &FLAG_EACH)
               ? c3l_allocation_solve_each(run->fleet, c3l_array_scalar(&nats), allocation)
               : c3l_allocation_solve(run->fleet, nats, allocation);
}

bool fleet_share(fleet_run *run, double nats) {
    c3l_allocation *allocation = NULL;
    c3l_status status = allocate(run, nats, &allocation);
    return keep(run, status, allocation);
}

bool fleet_share_for_loss(fleet_run *run, double loss) {
    c3l_allocation *allocation = NULL;
    c3l_status status = c3l_allocation_solve_for_loss(run->fleet, loss, &allocation);
    return keep(run, status, allocation);
}

bool fleet_share_for_agents(fleet_run *run, double loss) {
    cli_job *job = run->job;
    c3l_model **models = (c3l_model **)calloc((size_t)run->file_count, sizeof(c3l_model *));
    int64_t count = 0;
    for (int i = 0; models && i < run->file_count; i++)
        if (run->files[i].items.kept.count > 0)
            models[count++] = run->files[i].source.model;
    bool ok = ranks_agree(job, models || memory_ran_out(job));
    if (ok) {
        c3l_allocation *allocation = NULL;
        c3l_status status = c3l_allocation_solve_for_agents(run->fleet, models, count, loss,
                                                            job->options, &allocation);
        ok = keep(run, status, allocation);
    }
    free((void *)models);
    return ok;
}

/* To twice the capacity in use or, if that is none or unlimited, to two nats a subsystem. */
bool fleet_trace_curve(fleet_run *run) {
    cli_job *job = run->job;
    double farthest = 2 * (isnormal(run->nats) ? run->nats : run->subsystems);
    bool ok = true;
    for (int i = 0; ok && i < CURVE_POINTS; i++) {
        progress_show("Drawing", (double)i / CURVE_POINTS);
        double nats =
            farthest * i / (CURVE_POINTS - 1) / (job_has(job, &FLAG_EACH) ? run->subsystems : 1);
        c3l_allocation *point = NULL;
        ok = ranks_agree(job, job_check(job, allocate(run, nats, &point)) &&
                                  job_check(job, c3l_allocation_get_number(point, "capacity_nats",
                                                                           &run->curve_nats[i])) &&
                                  job_check(job, c3l_allocation_get_number(point, "loss_bound",
                                                                           &run->curve_loss[i])));
        c3l_allocation_destroy(point);
    }
    return ok;
}
