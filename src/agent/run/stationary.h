/* Systems and their agents together, after infinitely many steps. */
#ifndef C3L_AGENT_RUN_STATIONARY_H
#define C3L_AGENT_RUN_STATIONARY_H

#include "agent/run/stepping.h"

/* Systems on a back end, with roots of their covariances. The weight may be absent. */
typedef struct plants {
    matrices A, C, Q_root, R_root, weight;
} plants;

typedef struct stationary {
    int64_t unstable_item; /* or -1, and then the rest is known */
    matrices root;         /* of the covariance of (theta - D S, S), in scratch */
    double loss;           /* expected at each step, of all the items together */
    double variance;       /* of the mean of that loss over the steps of one run */
} stationary;

stationary find_stationary(backend *be, shelf place, plants systems, gains agents, int64_t steps);

#endif
