/* The stationary distribution of one Gauss-Markov process, however ill-conditioned:
 *
 *     x' = F x + N z,    z ~ N(0, I),    loss = e' weight e,    e = E x. */
#ifndef C3L_AGENT_RUN_PROCESS_H
#define C3L_AGENT_RUN_PROCESS_H

#include "equations/dense/stein.h"

typedef struct process {
    double_double F, N, E;
    matrix weight;
} process;

typedef struct loss_moments {
    outcome outcome;  /* the rest is known if this is SOLVED */
    double mean;      /* of a step's loss */
    double variance;  /* of its average over one run */
    double round_off; /* about what stepping in float64 adds to that average */
} loss_moments;

/* Losses k steps apart have the covariance c(k) = 2 tr(Z P F'^k Z F^k P), for Z = E' weight E and
 * the covariance P of x. An average of n has the variance (1/n) sum over all k of (1 - |k|/n) c(k).
 * With discount^|k| for that triangle, the sum needs only O = discount F' O F + Z. This is exact
 * for very fast and very slow modes, and takes at most 7% off the standard error in between. */
static inline double lag_discount(int64_t steps) {
    return ((double)steps - 1) / ((double)steps + 1);
}

/* Both set `root` to a root of P that is accurate in every direction that matters: for the first,
 * which overwrites the process, to the loss over `steps` steps; for the second, to anything. */
loss_moments process_moments(backend *be, process given, int64_t steps, matrix root);
outcome process_root(backend *be, matrix F, matrix N, matrix root);

#endif
