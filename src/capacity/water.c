/* Heights and the surface are those of kernels/shared/water_columns.h. */
#include "capacity/water.h"

#include "core/arrays.h"
#include "linalg/loading.h"

#include <float.h>

void require_capacity(backend *be, double nats) {
    if (!(nats >= 0))
        fail(be->error, C3L_INVALID_ARGUMENT, "nats is %g; a capacity is 0 or more", nats);
}

static bool are_capacities(backend *be, matrix nats) {
    return sum_above(be, nats, -DBL_TRUE_MIN).count == nats.rows;
}

void require_capacities(backend *be, matrix nats) {
    if (are_capacities(be, nats) || failed(be))
        return;
    int64_t bad = first_faulty_row(be, nats, are_capacities);
    require_capacity(be, sum(be, block(nats, bad, 0, 1, 1)));
    be->error->item = be->error->status == C3L_INVALID_ARGUMENT ? bad : -1;
}

void require_reachable_loss(backend *be, double loss, double loss_kalman) {
    if (isnan(loss))
        fail(be->error, C3L_INVALID_ARGUMENT, "the target loss is NaN");
    else if (loss < loss_kalman)
        fail(be->error, C3L_NO_SOLUTION,
             "the target loss %.10g is under the Kalman filter's loss, %.10g, which no capacity "
             "beats; raise the target",
             loss, loss_kalman);
}

static water_pass pass_over(backend *be, collective *parts, matrix x, double level) {
    water_pass own = sum_above(be, x, level);
    double all[] = {own.sum, (double)own.count, own.sum_of_rest};
    bool well = reduce_over(be, parts, C3L_SUM, all, 3);
    return (water_pass){all[0], well ? (int64_t)all[1] : 0, all[2]};
}

/* Each pass puts the surface where the modes now above it would use the capacity exactly. That
 * never lowers it, so modes only drop out, and no sort is needed. */
double find_surface(backend *be, collective *parts, matrix heights, double nats) {
    water_pass above = pass_over(be, parts, heights, -INFINITY);
    if (nats == 0 || above.count == 0)
        return 0;
    for (;;) {
        double surface = (above.sum - nats) / (double)above.count;
        water_pass still = pass_over(be, parts, heights, surface);
        if (still.count >= above.count || still.count == 0)
            return surface;
        above = still;
    }
}

/* The same for the level where the modes now above it would leave that distortion. */
double find_level(backend *be, collective *parts, matrix variances, double distortion) {
    double level = 0;
    for (int64_t active = INT64_MAX;;) {
        water_pass above = pass_over(be, parts, variances, level);
        if (above.count >= active || above.count == 0)
            return level;
        active = above.count;
        level = fmax((distortion - above.sum_of_rest) / (double)active, level);
    }
}

double nats_at_level(backend *be, matrix variances, double level) {
    matrix heights = scratch_like(be, variances);
    half_log_ratios(be, variances, level, heights);
    double nats = level > 0 ? sum_above(be, heights, 0).sum : INFINITY;
    discard(be, heights);
    return nats;
}

water water_fill(backend *be, matrix variances, double nats, matrix shares) {
    int64_t start = mark(be);
    double largest = largest_magnitude(be, variances);
    half_log_ratios(be, variances, largest, shares);
    water_line line = water_line_at(largest, find_surface(be, NULL, shares, nats));
    excess_over(be, shares, line.surface, shares);

    water filled = {.level = line.level};
    matrix left = scratch_like(be, variances);
    cap_entries(be, variances, filled.level, left);
    filled.distortion = sum(be, left);
    filled.active = sum_above(be, shares, 0).count;
    release_to(be, start);
    return filled;
}
