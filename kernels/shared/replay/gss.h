/* GSS-Greedy: Aljundi, Lin, Goujaud and Bengio, "Gradient based sample selection for online
 * continual learning". */
#ifndef C3L_KERNELS_SHARED_REPLAY_GSS_H
#define C3L_KERNELS_SHARED_REPLAY_GSS_H

#include "kernels/shared/replay/updates.h"

/* How many stored gradients a row is compared with. Their draws come first, and then these two. */
enum { GSS_PEERS = 10, GSS_VICTIM_TURN = GSS_PEERS, GSS_SWAP_TURN };

/* Distinct stored slots, by Floyd's method. */
TEAM void draw_peers(const scan *s, int64_t count, double *peers) {
    for (int64_t i = 0; i < count; i++) {
        int64_t last = s->counts.stored - count + i;
        peers[i] = (double)stream_index(s->job.seed, s->counts.seen, (uint64_t)i, last + 1);
        for (int64_t j = 0; j < i; j++)
            if (peers[j] == peers[i])
                peers[i] = (double)last;
    }
}

TEAM double group_dot(const double *a, const double *b, int64_t length) {
    double total = 0;
    GROUP_SUM(total, i, length, a[i] * b[i]);
    return total;
}

/* 1 + the largest cosine with a peer. With a zero gradient, or no peer, the cosine counts as 0. */
TEAM double similarity_of_row(const scan *s, int64_t row) {
    linear_model model = s->job.model;
    const double *x = column_of(s->job.candidates, row) + model.outputs;
    int64_t count = s->counts.stored < GSS_PEERS ? s->counts.stored : (int64_t)GSS_PEERS;
    FOR_EACH (i, 1)
        draw_peers(s, count, s->mixture);
    FOR_EACH_BY_GROUP (j, count) {
        const double *peer = column_of(s->job.points, (int64_t)s->mixture[j]) + model.outputs;
        double lengths = sqrt(group_dot(x, x, model.width) * group_dot(peer, peer, model.width));
        double overlap = group_dot(x, peer, model.width);
        group_set(s->overlaps + j, lengths > 0 ? -overlap / lengths : 0.0);
    }
    int64_t nearest = team_least(s->overlaps, count);
    return nearest < 0 ? 1.0 : fmax(1 - s->overlaps[nearest], 0.0);
}

/* A stored point is challenged in proportion to its similarity, and then the more similar loses. */
TEAM int64_t gss_slot(const scan *s, double similarity) {
    const double *stored = s->job.similarities;
    if (s->counts.stored < s->job.slots)
        return s->counts.stored;
    if (similarity >= 1)
        return NO_SLOT;
    double total = 0;
    for (int64_t j = 0; j < s->job.slots; j++)
        total += stored[j];
    double left = total * stream_uniform(s->job.seed, s->counts.seen, GSS_VICTIM_TURN);
    int64_t slot = 0;
    for (; slot < s->job.slots - 1 && left >= stored[slot]; slot++)
        left -= stored[slot];
    double chance = stream_uniform(s->job.seed, s->counts.seen, GSS_SWAP_TURN);
    return chance * (stored[slot] + similarity) < stored[slot] ? slot : (int64_t)NO_SLOT;
}

TEAM void scan_gss(scan *s) {
    for (int64_t row = 0; row < s->job.rows; row++, s->counts.seen++) {
        double similarity = similarity_of_row(s, row);
        int64_t slot = gss_slot(s, similarity);
        if (slot == NO_SLOT)
            continue;
        FOR_EACH (i, 1)
            s->job.similarities[slot] = similarity;
        set_slot(s, row, slot);
        put_point(s, row, slot);
    }
}

#endif
