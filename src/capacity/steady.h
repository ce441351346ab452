#ifndef C3L_CAPACITY_STEADY_H
#define C3L_CAPACITY_STEADY_H

#include "model/partition.h"
#include "model/system.h"

#include <c3l/capacity.h>

struct c3l_steady {
    backend *be;
    int64_t references; /* its bounds hold it too */
    c3l_system *system; /* for its model; its weight may have changed since */
    partition blocks;
    filter filter;
    matrix X;            /* the covariance of the Kalman estimate, Sigma - M */
    matrix weight_root;  /* symmetric; absent for the identity */
    matrix U, variances; /* of weight_root X weight_root, descending */
    double K_round_off;  /* relative: large when precise sensors leave K near 0 */
    double loss_prior, loss_kalman;
    double residual_riccati, residual_lyapunov;
};

#endif
