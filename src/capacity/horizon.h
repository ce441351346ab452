/* The finite horizon, one step at a time. */
#ifndef C3L_CAPACITY_HORIZON_H
#define C3L_CAPACITY_HORIZON_H

#include "capacity/conditions.h"
#include "capacity/water.h"
#include "equations/kalman.h"
#include "model/system.h"

#include <c3l/horizon.h>

/* All that the next step needs of one. Its matrices are lasting. */
typedef struct horizon_step {
    int64_t number; /* 0 before the first */
    matrix M, K, L;
    matrix factor;            /* of X, the covariance of the Kalman estimate: X = factor factor' */
    matrix sizes;             /* the largest entry in each row of the factor */
    matrix modes;             /* column i times the estimate is mode i, under the weight */
    matrix variances, shares; /* of the modes, descending */
    water water;
    double log_level; /* of the water, which may itself underflow */
    double loss_kalman, loss_prior, loss_bound;
    bool passes;
    double total_kalman, total_prior, total_bound;
    int64_t first_failing;
} horizon_step;

struct c3l_horizon {
    const c3l_system *system; /* that it holds its model from */
    model model;
    double nats, tolerance;
    matrix weight_root; /* weight_root weight_root' is the weight; absent for the identity */
    horizon_step latest;
};

/* Sigma0, or else the steady state's covariance, in scratch. */
matrix initial_covariance(backend *be, model system, const c3l_options *options);

job horizon_job(const c3l_system *system);

/* Before its first step; NULL only once the error is set. Destroy it even after a failure. */
c3l_horizon *open_horizon(backend *be, const c3l_system *system, double nats,
                          const c3l_options *options);

horizon_step next_step(backend *be, const c3l_horizon *horizon, const horizon_step *before);
void discard_step(backend *be, const horizon_step *step);

active_set modes_of_step(const horizon_step *step);

#endif
