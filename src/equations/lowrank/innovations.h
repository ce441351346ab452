/* The Kalman estimate of a small projected model, from the covariances of its outputs alone. */
#ifndef C3L_EQUATIONS_LOWRANK_INNOVATIONS_H
#define C3L_EQUATIONS_LOWRANK_INNOVATIONS_H

#include "linalg/algebra.h"

/* A model projected on a basis V. */
typedef struct projection {
    matrix A, E, weight; /* V'AV and so on; E is absent for the identity */
    matrix C;            /* C V */
    matrix cross;        /* V' Sigma C' */
    matrix outputs;      /* Cov Y */
    double step;         /* 0 in discrete time */
} projection;

/* x' = A x + L e and Y' = C A x + e, where e = root u for a white u, and Cov x = X. */
typedef struct innovations {
    matrix A, C, L, root, X;
} innovations;

/* In scratch. False if the projection is no covariance of any process, as too small a one is not.
 */
bool find_innovations(backend *be, projection small, innovations *found);

#endif
