/* What the bound needs of a large model's covariance Sigma, without forming it. */
#ifndef C3L_EQUATIONS_LOWRANK_MOMENTS_H
#define C3L_EQUATIONS_LOWRANK_MOMENTS_H

#include "equations/lowrank/dynamics.h"

typedef struct moments {
    matrix seen;  /* C' */
    matrix cross; /* Sigma C' */
    /* With few noises, this is tr(weight Sigma). */
    double trace;
    /* Otherwise `samples` is left' Sigma right for these random columns. With any matrix X in
     * Sigma's place, an entry on its diagonal has the mean tr(weight X). */
    matrix left, right, samples;
    double sample_bias; /* the most that cutting the series short took off, as a share */
} moments;

/* In scratch. */
moments find_moments(dynamics *dyn, double tolerance);

#endif
