/* The runs of some systems with their agents, and the losses that they add up. */
#ifndef C3L_AGENT_RUN_ROLLOUT_H
#define C3L_AGENT_RUN_ROLLOUT_H

#include "agent/representation.h"

enum { MOST_POINTS = 1000, MOST_TRACED = 4 };

/* What a simulation has added up so far, in host memory. */
typedef struct tally {
    int64_t items;
    double fingerprint;
    double expected, variance;    /* from `stationary_pairs` */
    double bins[MOST_POINTS];     /* the loss in each bin of steps, summed over all runs */
    double run_mean, run_squares; /* Welford's sums of a time-varying agent's totals */
    int64_t traced;
    double states[MOST_TRACED][MOST_POINTS], predictions[MOST_TRACED][MOST_POINTS];
} tally;

typedef struct rollout {
    const c3l_agent *agent;
    uint64_t seed;
    int64_t steps, runs;
    pairs items;       /* an agent's D has zero rows for the states that hold the outputs' noise */
    int64_t predicted; /* the states before those */
    matrices start;    /* a root of the first covariance: of (S, theta), or of theta with S = 0 */
    agent_sizes first_row, width; /* these items' position in the noise of all */
} rollout;

static inline int64_t points_for(int64_t steps) {
    return fewer(steps, MOST_POINTS);
}

/* How many steps come before a bin. */
static inline int64_t bin_start(int64_t steps, int64_t bin) {
    return (bin * steps + points_for(steps) - 1) / points_for(steps);
}

void roll_out(backend *be, const rollout *task, tally *sums);

#endif
