#include "cli/commands/sweep/grouping.h"

#include "cli/frame/memory.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const flag_spec FLAG_GROUPS = {
    "groups", "N,N,...",
    "Runs of states to total the capacity over; sets of identical blocks by default",
    .kind = &TAKES_COUNTS};

bool grouping_create(cli_job *job, int64_t members, grouping *self) {
    *self = (grouping){.members = members,
                       .group_of = calloc((size_t)members, sizeof *self->group_of),
                       .groups = calloc((size_t)members, sizeof *self->groups)};
    return (self->group_of && self->groups) || memory_ran_out(job);
}

void grouping_free(grouping *self) {
    free(self->group_of);
    free(self->groups);
}

void grouping_add(grouping *self, int64_t member, int64_t to) {
    if (to == self->count)
        self->groups[self->count++].first = member;
    self->groups[to].last = member;
    self->groups[to].size++;
    self->group_of[member] = to;
}

void grouping_label(grouping *self, const char *noun) {
    for (group *set = self->groups; set < self->groups + self->count; set++) {
        if (set->size == 1) {
            (void)snprintf(set->label, sizeof set->label, "%s %" PRId64, noun, set->first + 1);
        } else if (set->size == set->last - set->first + 1) {
            (void)snprintf(set->label, sizeof set->label, "%ss %" PRId64 "-%" PRId64, noun,
                           set->first + 1, set->last + 1);
        } else {
            (void)snprintf(set->label, sizeof set->label, "%s %" PRId64 " and %" PRId64 " more",
                           noun, set->first + 1, set->size - 1);
        }
    }
}

bool grouping_by_flag(cli_job *job, grouping *self) {
    const char *text = job_flag(job, &FLAG_GROUPS)->text;
    int64_t total = 0;
    for (int64_t size = 0; flag_next_count(&text, &size); total += size) {
        int64_t run = self->count;
        for (int64_t state = total; state < total + size && state < self->members; state++)
            grouping_add(self, state, run);
    }
    return total == self->members ||
           fail(&job->why, EXIT_INVALID,
                "%s: --groups %s adds up to %" PRId64 ", but the states number %" PRId64,
                job->operand, job_flag(job, &FLAG_GROUPS)->text, total, self->members);
}

void grouping_by_doubling(grouping *self, int64_t most) {
    for (int64_t member = 0; member < self->members; member++) {
        bool starts_run = (member & (member - 1)) == 0 && self->count < most;
        grouping_add(self, member, starts_run ? self->count : self->count - 1);
    }
}

bool grouping_by_identical_blocks(cli_job *job, const c3l_steady *steady, grouping *self) {
    double *sets = memory_allocate(job, "the groups", self->members);
    bool ok = sets && job_check(job, c3l_steady_get_array(steady, "state_groups",
                                                          c3l_array_vector(sets, self->members)));
    for (int64_t state = 0; ok && state < self->members; state++)
        grouping_add(self, state, (int64_t)sets[state]);
    free(sets);
    return ok;
}
