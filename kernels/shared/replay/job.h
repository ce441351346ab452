/* A scan decides the rows of a tile one after another, and keeps the model up to date as it goes.
 * This is what the host gives it and gets back; kernels/shared/replay/scans.h has the scans
 * themselves. */
#ifndef C3L_KERNELS_SHARED_REPLAY_JOB_H
#define C3L_KERNELS_SHARED_REPLAY_JOB_H

#include "kernels/shared/philox.h"
#include "kernels/shared/replay/criteria.h"

/* The most rows in a scan. The choices of "infogs" depend on it, so it cannot change. */
#define SCAN_ROWS 256

typedef enum scan_kind {
    SCAN_PUT,     /* puts rows in the slots that the ledger gives them */
    SCAN_REFRESH, /* the same for their features alone */
    SCAN_INFORS,
    SCAN_INFOGS,
    SCAN_GSS,
    SCAN_HERDING
} scan_kind;

/* A column-major matrix whose shape is known from elsewhere; or no data, if it is absent. */
typedef struct panel {
    double *data;
    int64_t step;
} panel;

PORTABLE double *column_of(panel A, int64_t j) {
    return A.data + j * A.step;
}

/* The rows of A from `first` on. */
PORTABLE panel rows_from(panel A, int64_t first) {
    panel rest = {A.data + first, A.step};
    return rest;
}

PORTABLE panel columns_from(panel A, int64_t first) {
    panel rest = {column_of(A, first), A.step};
    return rest;
}

/* With k outputs, d features and m points stored as the rows of X and Y, the posterior is either
 *
 *   primal, if m > d:   [W'; P], where P = (X'X + ridge I)^-1 and W = P X'Y; or
 *   dual:               [U; B; E] = [Y'; X'; sqrt(ridge) I] T, with [B; E] orthonormal.
 *
 * In the dual form P = (I - B B') / ridge and W = B U', and all is zero beyond its k + d + m rows
 * and m columns. */
PORTABLE bool is_dual(linear_model model, int64_t stored) {
    return stored <= model.dimension;
}

/* What "herding" keeps of a class is a column: these two counts, its mean over the stream and its
 * sum over the buffer. */
enum { HERD_SEEN, HERD_STORED, HERD_MEAN };

enum { SCAN_VECTORS = 4 };

typedef struct scan_job {
    scan_kind kind;
    linear_model model;
    int64_t slots;
    uint64_t seed;
    double gamma;
    double largest_squares; /* of a point that the posterior can take */

    /* The buffer. A policy has at most one of the last three. */
    panel points, posterior;
    panel stored_misfits, herds;
    double *similarities;

    /* The tile. Only the scans that score need the misfits, and only "herding" the labels. */
    int64_t rows;
    panel candidates, misfits;
    const double *squares, *labels;

    /* SCAN_VECTORS columns, each of max(k + 2d, rows) and, if the policy scans, of `slots`. */
    panel work;
} scan_job;

/* Welford's: the mean, and the sum of squared deviations from it. */
typedef struct moments {
    double mean, squares;
} moments;

typedef struct stream_counts {
    int64_t seen, stored;
    int64_t passed; /* InfoRS's reservoir count */
    int64_t swaps;  /* since the posterior was fitted */
    moments mic, learnability;
} stream_counts;

enum { NO_SLOT = -1, SLOT_LOST = -2 /* to another row of the tile, under "infogs" */ };

/* A scan that scores stops early if the posterior goes stale, and can be resumed after a refit. */
typedef struct scan_ledger {
    stream_counts counts;
    int32_t decided; /* how many rows need no more thought */
    int32_t is_stale;
    int32_t slots[SCAN_ROWS];
} scan_ledger;

/* The `turn`-th random number that the row at `position` of the stream uses. */
PORTABLE double stream_uniform(uint64_t seed, int64_t position, uint64_t turn) {
    philox_block bits = philox_bits(seed, turn, (uint64_t)position);
    return philox_uniform(bits.word[0], bits.word[1]);
}

/* A whole number from 0 to count - 1. */
PORTABLE int64_t stream_index(uint64_t seed, int64_t position, uint64_t turn, int64_t count) {
    return (int64_t)(stream_uniform(seed, position, turn) * (double)count);
}

/* Where reservoir sampling puts the last of `count` points. */
PORTABLE int64_t reservoir_slot(uint64_t seed, int64_t position, int64_t count, int64_t slots) {
    int64_t slot = count <= slots ? count - 1 : stream_index(seed, position, 0, count);
    return slot < slots ? slot : (int64_t)NO_SLOT;
}

#endif
