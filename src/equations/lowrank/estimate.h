/* The Kalman estimate of a large model, which lies in the Krylov space of Sigma C': it is a sum of
 * terms A^k (Sigma - P) C' e, where P's range lies there too. */
#ifndef C3L_EQUATIONS_LOWRANK_ESTIMATE_H
#define C3L_EQUATIONS_LOWRANK_ESTIMATE_H

#include "equations/lowrank/innovations.h"
#include "model/operators.h"

enum { MOST_BASIS = 8 * C3L_MAX_SPARSE_OUTPUTS };

/* The estimate is basis x, for the x of `small`. */
typedef struct lowrank_estimate {
    matrix basis; /* the first columns of a whole matrix; orthonormal in balanced units */
    innovations small;
    projection projected;
    double loss_kalman; /* tr(weight (Sigma - Cov estimate)) */
    double loss_stderr; /* of that; 0 if it is exact */
    double change;      /* of the modes' variances when the basis last grew, over their sum */
} lowrank_estimate;

/* In scratch; or fails. */
lowrank_estimate estimate_lowrank(operator_model *m, double tolerance);

#endif
