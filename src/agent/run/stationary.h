/* Systems and their agents together, after infinitely many steps. */
#ifndef C3L_AGENT_RUN_STATIONARY_H
#define C3L_AGENT_RUN_STATIONARY_H

#include "agent/run/process.h"
#include "agent/run/stepping.h"

/* Systems on a back end, with roots of their covariances. The weight may be absent. */
typedef struct system_stack {
    matrices A, C, Q_root, R_root, weight;
} system_stack;

/* Each system with the agent that watches it. */
typedef struct pairs {
    batch_layout layout;
    system_stack systems;
    agent_stack agents;
} pairs;

/* Sums the items' moments for `runs` runs of `steps` steps, and sets `root` to a root of each
 * item's covariance of (S, theta). It stops at the first item with no answer, and names it. */
loss_moments stationary_pairs(backend *be, pairs all, int64_t steps, int64_t runs, matrices root,
                              int64_t *failed_item);

#endif
