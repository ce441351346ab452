/* Herding: equal shares for the classes, and swaps that take each share's mean to its class's. */
#ifndef C3L_KERNELS_SHARED_REPLAY_HERDING_H
#define C3L_KERNELS_SHARED_REPLAY_HERDING_H

#include "kernels/shared/replay/updates.h"

TEAM void follow_mean(const scan *s, double *herd, const double *x) {
    double seen = herd[HERD_SEEN] + 1;
    FOR_EACH (i, s->job.model.width)
        herd[HERD_MEAN + i] += (x[i] - herd[HERD_MEAN + i]) / seen;
    FOR_EACH (i, 1)
        herd[HERD_SEEN] = seen;
    team_sync();
}

TEAM double *herd_of(const scan *s, const double *point) {
    int64_t label = 0;
    while (label < s->job.model.outputs - 1 && point[label] == 0)
        label++;
    return column_of(s->job.herds, label);
}

/* The stream's past rows cannot be refreshed, so their mean drifts as the stored points' does. */
TEAM void follow_drift(const scan *s, const double *before, const double *after) {
    linear_model model = s->job.model;
    double *herd = herd_of(s, before);
    FOR_EACH (i, model.width)
        herd[HERD_MEAN + i] +=
            (after[model.outputs + i] - before[model.outputs + i]) / herd[HERD_STORED];
    team_sync();
}

/* Counts a point into its class's share if sign = 1, and out of it if sign = -1. */
TEAM void count_in_share(const scan *s, const double *point, double sign) {
    linear_model model = s->job.model;
    double *herd = herd_of(s, point);
    FOR_EACH (i, model.width)
        herd[HERD_MEAN + model.width + i] += sign * point[model.outputs + i];
    FOR_EACH (i, 1)
        herd[HERD_STORED] += sign;
    team_sync();
}

TEAM void move_shares(const scan *s, int64_t row, int64_t slot) {
    if (s->job.kind == SCAN_REFRESH)
        follow_drift(s, column_of(s->job.points, slot), column_of(s->job.candidates, row));
    if (slot < s->counts.stored)
        count_in_share(s, column_of(s->job.points, slot), -1);
    count_in_share(s, column_of(s->job.candidates, row), 1);
}

/* The member of a class that is best replaced by x, or -1. Its overlap is then the change in
 * |sum - count mean|^2, which is exactly 0 for a copy of x. */
TEAM int64_t best_to_replace(const scan *s, int64_t label, const double *x) {
    linear_model model = s->job.model;
    const double *herd = column_of(s->job.herds, label);
    const double *mean = herd + HERD_MEAN;
    FOR_EACH (i, model.width)
        s->direction[i] = 2 * (mean[model.width + i] - herd[HERD_STORED] * mean[i]);
    FOR_EACH_BY_GROUP (j, s->counts.stored) {
        const double *point = column_of(s->job.points, j);
        const double *member = point + model.outputs;
        double change = HUGE_VAL;
        if (point[label] != 0)
            GROUP_SUM(change, i, model.width,
                      (x[i] - member[i]) * (x[i] - member[i] + s->direction[i]));
        group_set(s->overlaps + j, change);
    }
    return team_least(s->overlaps, s->counts.stored);
}

TEAM int64_t herding_slot(const scan *s, int64_t label, const double *x) {
    if (s->counts.stored < s->job.slots)
        return s->counts.stored;
    FOR_EACH (c, s->job.model.outputs)
        s->mixture[c] = -column_of(s->job.herds, c)[HERD_STORED];
    int64_t largest = team_least(s->mixture, s->job.model.outputs);
    /* Losing a member moves sum - count mean as replacing it by the mean would. */
    if (s->mixture[label] - s->mixture[largest] >= 2)
        return best_to_replace(s, largest, column_of(s->job.herds, largest) + HERD_MEAN);
    int64_t slot = best_to_replace(s, label, x);
    return slot >= 0 && s->overlaps[slot] < 0 ? slot : (int64_t)NO_SLOT;
}

TEAM void scan_herding(scan *s) {
    for (int64_t row = 0; row < s->job.rows; row++, s->counts.seen++) {
        int64_t label = (int64_t)s->job.labels[row];
        const double *x = column_of(s->job.candidates, row) + s->job.model.outputs;
        follow_mean(s, column_of(s->job.herds, label), x);
        int64_t slot = herding_slot(s, label, x);
        if (slot == NO_SLOT)
            continue;
        set_slot(s, row, slot);
        move_shares(s, row, slot);
        put_point(s, row, slot);
    }
}

#endif
