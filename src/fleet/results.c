/* What a fleet tells of its subsystems. */
#include "core/results.h"
#include "fleet/fleet.h"

#include <stdlib.h>

void add_kalman_losses(backend *be, const c3l_fleet *fleet, matrix losses) {
    for (int64_t i = 0; i < fleet->group_count && fleet->groups[i].first < losses.rows; i++)
        add(be, 1, fleet->groups[i].loss_kalman, entries_of(&fleet->groups[i], losses));
    for (int64_t i = 0; i < fleet->invalid_count && fleet->invalid[i].number < losses.rows; i++)
        fill(be, NAN, block(losses, fleet->invalid[i].number, 0, 1, 1));
}

static matrix losses(backend *be, const c3l_fleet *fleet, bool prior) {
    matrix loss = scratch(be, fleet->subsystems, 1);
    if (prior) {
        const water_line over_all = {1, INFINITY, INFINITY};
        matrix nats = scratch_like(be, loss);
        for (int64_t i = 0; i < fleet->group_count; i++) {
            const group *members = &fleet->groups[i];
            share_columns(be, over_all, variance_columns(members), entries_of(members, nats),
                          entries_of(members, loss));
        }
    } else {
        fill(be, 0, loss);
    }
    add_kalman_losses(be, fleet, loss);
    return loss;
}

static void store_statuses(backend *be, const c3l_fleet *fleet, c3l_array out) {
    if (out.memory != C3L_HOST) {
        matrix statuses = scratch(be, fleet->subsystems, 1);
        fill(be, C3L_OK, statuses);
        for (int64_t i = 0; i < fleet->invalid_count; i++)
            fill(be, fleet->invalid[i].status, block(statuses, fleet->invalid[i].number, 0, 1, 1));
        store_entries(be, "status", statuses, out);
    } else if (clear_statuses(be->context, fleet->subsystems, out)) {
        for (int64_t i = 0; i < fleet->invalid_count; i++)
            set_status(out, fleet->invalid[i].number, fleet->invalid[i].status);
    }
}

static int compare_numbers(const void *wanted, const void *entry) {
    int64_t gap = *(const int64_t *)wanted - ((const invalid_subsystem *)entry)->number;
    return (gap > 0) - (gap < 0);
}

c3l_status c3l_fleet_check(const c3l_fleet *fleet, int64_t subsystem) {
    if (!fleet || call_open(fleet->context) != C3L_OK)
        return C3L_INVALID_ARGUMENT;
    error *sink = &fleet->context->error;
    if (subsystem < 0 || subsystem >= fleet->subsystems)
        return fail(sink, C3L_INVALID_ARGUMENT,
                    "there is no subsystem %lld: the fleet has %lld, numbered from 0",
                    (long long)subsystem, (long long)fleet->subsystems);
    const invalid_subsystem *found =
        fleet->invalid ? bsearch(&subsystem, fleet->invalid, (size_t)fleet->invalid_count,
                                 sizeof *found, compare_numbers)
                       : NULL;
    if (found) {
        fail(sink, found->status, "%s", found->cause);
        sink->item = subsystem;
    }
    return sink->status;
}

#define FLEET_RESULTS(NUMBER, TEXT, ARRAY)                                                         \
    NUMBER(subsystems, integer, self->subsystems, "How many subsystems this process holds.")       \
    NUMBER(invalid, integer, self->invalid_count, "How many of them are invalid.")                 \
    ARRAY(loss_prior, real, "subsystems", store_entries(be, name, losses(be, self, true), out),    \
          "Each one's weighted loss with no capacity; NaN if it is invalid.")                      \
    ARRAY(loss_kalman, real, "subsystems", store_entries(be, name, losses(be, self, false), out),  \
          "Each one's weighted loss with unlimited capacity; NaN if it is invalid.")               \
    ARRAY(status, integer, "subsystems", store_statuses(be, self, out),                            \
          "Each one's status, which is 0 if it is valid.")
DEFINE_RESULTS(fleet, FLEET_RESULTS);

c3l_status c3l_fleet_get_number(const c3l_fleet *fleet, const char *name, double *value) {
    if (!fleet)
        return C3L_INVALID_ARGUMENT;
    return get_result(fleet->be, &fleet_results, NUMBER_RESULT, fleet, name, value);
}

c3l_status c3l_fleet_get_array(const c3l_fleet *fleet, const char *name, c3l_array out) {
    if (!fleet)
        return C3L_INVALID_ARGUMENT;
    return get_result(call_enter_on(fleet->be, fleet->subsystems), &fleet_results, ARRAY_RESULT,
                      fleet, name, &out);
}
