/* Information-theoretic reservoir sampling: Algorithm 1 of Sun et al. */
#ifndef C3L_KERNELS_SHARED_REPLAY_INFORS_H
#define C3L_KERNELS_SHARED_REPLAY_INFORS_H

#include "kernels/shared/replay/updates.h"

/* `count` includes the new value. */
TEAM moments with_value(moments before, int64_t count, double value) {
    double mean = before.mean + (value - before.mean) / (double)count;
    moments after = {mean, before.squares + (value - before.mean) * (value - mean)};
    return after;
}

TEAM double deviation_of(moments values, int64_t count) {
    return sqrt(values.squares / (double)count);
}

TEAM double threshold_of(moments values, int64_t count, double deviations) {
    return values.mean + deviations * deviation_of(values, count);
}

TEAM novelty novelty_of_row(const scan *s, int64_t row) {
    return candidate_novelty(column_of(s->job.misfits, row), s->job.model.outputs);
}

TEAM int64_t infors_slot(scan *s, double mic) {
    stream_counts *counts = &s->counts;
    int64_t slot = NO_SLOT;
    if (counts->stored < s->job.slots) {
        slot = counts->stored;
        counts->passed++;
    } else if (mic >= threshold_of(counts->mic, counts->seen, s->job.gamma)) {
        slot = reservoir_slot(s->job.seed, counts->seen, ++counts->passed, s->job.slots);
    }
    counts->mic = with_value(counts->mic, ++counts->seen, mic);
    return slot;
}

/* The team scores the open rows together, and each member then walks them to the next admission. */
TEAM int64_t scan_infors(scan *s, int64_t row) {
    while (row < s->job.rows && !s->is_stale) {
        FOR_EACH (i, s->job.rows - row)
            s->overlaps[row + i] = mic_of(s->job.model, novelty_of_row(s, row + i));
        team_sync();
        int64_t slot = NO_SLOT;
        while (row < s->job.rows && slot == NO_SLOT)
            slot = infors_slot(s, s->overlaps[row++]);
        if (slot == NO_SLOT)
            break;
        s->first_open = row;
        set_slot(s, row - 1, slot);
        put_point(s, row - 1, slot);
    }
    return row;
}

#endif
