#include "fleet/allocation.h"

#include "capacity/water.h"
#include "core/results.h"

#include <stdlib.h>

static void survey_fleet(backend *be, collective *parts, question asked, double value,
                         c3l_allocation *made) {
    const c3l_fleet *fleet = made->fleet;
    double maxima[] = {fleet->largest_variance, asked, -(double)asked, value, -value};
    if (reduce_over(be, parts, C3L_MAXIMUM, maxima, 5) &&
        (maxima[1] != -maxima[2] || maxima[3] != -maxima[4]))
        fail(be->error, C3L_INVALID_ARGUMENT,
             "the fleet's parts were given different capacities or targets");
    made->largest_variance = maxima[0];
    made->sums[SUBSYSTEMS] = (double)fleet->subsystems;
    made->sums[INVALID] = (double)fleet->invalid_count;
    made->sums[LOSS_KALMAN] = fleet->loss_kalman;
    made->sums[VARIANCE] = fleet->total_variance;
    reduce_over(be, parts, C3L_SUM, made->sums, NATS);
    if (!isfinite(made->sums[LOSS_KALMAN] + made->sums[VARIANCE]))
        fail(be->error, C3L_INACCURATE, "the total loss overflows float64; rescale the units");
}

/* A function of every mode's variance, in scratch. */
static matrix map_modes(backend *be, const c3l_fleet *fleet, map_function function, double p) {
    matrix all = scratch(be, fleet->modes, 1);
    for (int64_t i = 0, first = 0; i < fleet->group_count;
         first += fleet->groups[i++].variances.rows) {
        matrix variances = fleet->groups[i].variances;
        map(be, function, p, 0, variances, no_matrix(), block(all, first, 0, variances.rows, 1));
    }
    return all;
}

static water_line line_for_loss(backend *be, collective *parts, const c3l_allocation *made,
                                double loss) {
    double least = made->sums[LOSS_KALMAN];
    require_reachable_loss(be, loss, least);
    if (loss >= least + made->sums[VARIANCE])
        return water_line_at(made->largest_variance, 0);
    double level = find_level(be, parts, map_modes(be, made->fleet, MAP_AFFINE, 1), loss - least);
    return (water_line){made->largest_variance, mode_height(level, made->largest_variance), level};
}

static void share_under_one_line(backend *be, collective *parts, question asked, double value,
                                 c3l_allocation *made) {
    const c3l_fleet *fleet = made->fleet;
    int64_t start = mark(be);
    double largest = made->largest_variance;
    water_line line =
        asked == REACH_LOSS
            ? line_for_loss(be, parts, made, value)
            : water_line_at(
                  largest,
                  find_surface(be, parts, map_modes(be, fleet, MAP_HEIGHT, largest), value));
    release_to(be, start);
    made->water_level = line.level;
    made->nats = lasting(be, fleet->subsystems, 1);
    made->distortion = lasting(be, fleet->subsystems, 1);
    for (int64_t i = 0; i < fleet->group_count; i++) {
        const group *members = &fleet->groups[i];
        share_columns(be, line, variance_columns(members), entries_of(members, made->nats),
                      entries_of(members, made->distortion));
    }
}

static void load_capacities(backend *be, c3l_array from, matrix nats) {
    if (!numbers_as_stack(be->context, "nats", &(item_count){nats.rows, "the fleet"}, &from))
        return;
    from.shape[0] = nats.rows;
    load(be, "nats", column_of_stack(from), nats);
    require_capacities(be, nats);
}

static void fill_each(backend *be, c3l_array nats, c3l_allocation *made) {
    const c3l_fleet *fleet = made->fleet;
    made->water_level = NAN;
    made->nats = lasting(be, fleet->subsystems, 1);
    made->distortion = lasting(be, fleet->subsystems, 1);
    load_capacities(be, nats, made->nats);
    for (int64_t i = 0; i < fleet->group_count; i++) {
        const group *members = &fleet->groups[i];
        fill_columns(be, variance_columns(members), entries_of(members, made->nats),
                     entries_of(members, made->distortion));
    }
}

static void add_up(backend *be, collective *parts, c3l_allocation *made) {
    water_pass active = sum_above(be, made->nats, 0);
    made->sums[NATS] = active.sum;
    made->sums[ACTIVE] = (double)active.count;
    made->sums[DISTORTION] = sum(be, made->distortion);
    reduce_over(be, parts, C3L_SUM, made->sums + NATS, SUM_COUNT - NATS);
}

/* A part that has failed still makes every step, since the others wait for its next reduction. */
c3l_status solve_allocation(const c3l_fleet *fleet, question asked, double value, c3l_array each,
                            c3l_allocation **allocation) {
    if (allocation)
        *allocation = NULL;
    if (!fleet)
        return C3L_INVALID_ARGUMENT;
    double count = (double)fleet->subsystems;
    backend *be = call_enter_for(
        fleet->be,
        (job){.rows = fleet->subsystems, .cols = 1, .doubles = 2 * count + (double)fleet->modes});
    require_pointer(be->context, allocation, "allocation");
    if (asked == SHARE_NATS)
        require_capacity(be, value);
    else
        require_reachable_loss(be, value, -INFINITY); /* the least loss is known after the survey */
    c3l_allocation *made = allocate_object(be->context, sizeof *made);

    collective parts = {fleet->reduce, fleet->reduce_data, false};
    c3l_allocation result = {.fleet = (c3l_fleet *)fleet, .be = be};
    survey_fleet(be, &parts, asked, value, &result);
    if (asked == NATS_EACH)
        fill_each(be, each, &result);
    else
        share_under_one_line(be, &parts, asked, value, &result);
    add_up(be, &parts, &result);
    if (asked == SHARE_NATS)
        result.sums[NATS] = value;

    c3l_status status = call_end(be->context);
    if (made) {
        *made = result;
        made->fleet->references++; /* the one change to the fleet */
    }
    if (status == C3L_OK && allocation)
        *allocation = made;
    else
        c3l_allocation_destroy(made);
    return status;
}

c3l_status c3l_allocation_solve(const c3l_fleet *fleet, double nats, c3l_allocation **allocation) {
    return solve_allocation(fleet, SHARE_NATS, nats, c3l_array_none(), allocation);
}

c3l_status c3l_allocation_solve_for_loss(const c3l_fleet *fleet, double loss,
                                         c3l_allocation **allocation) {
    return solve_allocation(fleet, REACH_LOSS, loss, c3l_array_none(), allocation);
}

c3l_status c3l_allocation_solve_each(const c3l_fleet *fleet, c3l_array nats,
                                     c3l_allocation **allocation) {
    return solve_allocation(fleet, NATS_EACH, 0, nats, allocation);
}

void c3l_allocation_destroy(c3l_allocation *allocation) {
    if (allocation) {
        discard(allocation->be, allocation->nats);
        discard(allocation->be, allocation->distortion);
        c3l_fleet_destroy(allocation->fleet);
        free(allocation);
    }
}

static double total_bound(const double *sums) {
    return sums[LOSS_KALMAN] +
           (sums[ACTIVE] > 0 ? fmin(sums[DISTORTION], sums[VARIANCE]) : sums[VARIANCE]);
}

static matrix each_bound(backend *be, const c3l_allocation *allocation) {
    matrix losses = scratch_copy(be, allocation->distortion);
    add_kalman_losses(be, allocation->fleet, losses);
    return losses;
}

#define ALLOCATION_RESULTS(NUMBER, TEXT, ARRAY)                                                    \
    NUMBER(subsystems, integer, self->sums[SUBSYSTEMS],                                            \
           "How many subsystems the fleet has, over all its parts.")                               \
    NUMBER(own_subsystems, integer, self->nats.rows, "How many of them this process holds.")       \
    NUMBER(invalid, integer, self->sums[INVALID],                                                  \
           "How many are invalid. The losses leave them out.")                                     \
    NUMBER(active_subsystems, integer, self->sums[ACTIVE], "How many get capacity.")               \
    NUMBER(capacity_nats, real, self->sums[NATS],                                                  \
           "The capacity that was given, is needed, or is used by all together.")                  \
    NUMBER(loss_prior, real, self->sums[LOSS_KALMAN] + self->sums[VARIANCE],                       \
           "The total loss with no capacity.")                                                     \
    NUMBER(loss_kalman, real, self->sums[LOSS_KALMAN], "The total loss with unlimited capacity.")  \
    NUMBER(loss_bound, real, total_bound(self->sums),                                              \
           "No agents with these capacities have a lower total loss.")                             \
    NUMBER(                                                                                        \
        water_level, real, self->water_level,                                                      \
        "The weighted variance left in each active mode; NaN where each subsystem has its own.")   \
    ARRAY(nats, real, "own_subsystems", store_entries(be, name, self->nats, out),                  \
          "Each subsystem's capacity; 0 if it is invalid.")                                        \
    ARRAY(loss_bound, real, "own_subsystems", store_entries(be, name, each_bound(be, self), out),  \
          "Each subsystem's weighted bound; NaN if it is invalid.")
DEFINE_RESULTS(allocation, ALLOCATION_RESULTS);

c3l_status c3l_allocation_get_number(const c3l_allocation *allocation, const char *name,
                                     double *value) {
    if (!allocation)
        return C3L_INVALID_ARGUMENT;
    return get_result(allocation->be, &allocation_results, NUMBER_RESULT, allocation, name, value);
}

c3l_status c3l_allocation_get_array(const c3l_allocation *allocation, const char *name,
                                    c3l_array out) {
    if (!allocation)
        return C3L_INVALID_ARGUMENT;
    return get_result(call_enter_on(allocation->be, allocation->nats.rows), &allocation_results,
                      ARRAY_RESULT, allocation, name, &out);
}
