/* The continuous equations. They go through the ladders of the discrete ones, which reach their
 * doubling by Cayley's transform and check and refine against the continuous equation. */
#ifndef C3L_EQUATIONS_DENSE_CONTINUOUS_H
#define C3L_EQUATIONS_DENSE_CONTINUOUS_H

#include "equations/dense/riccati.h"

/* A'X + XA - (XB + S) R^-1 (XB + S)' + Q = 0, for symmetric Q and R. */
verdict care_solve(backend *be, const riccati *equation, double tolerance, matrix X);
/* K = R^-1 (XB + S)'; false if R is singular. */
bool care_gain(backend *be, const riccati *equation, matrix X, matrix K);

/* AX + XA' + Q = 0, for a stable A and any square Q. */
verdict continuous_lyapunov_solve(backend *be, matrix A, matrix Q, double tolerance, matrix X);

/* These turn a failure into the error. */
void require_care_solved(backend *be, verdict result);
void require_continuous_lyapunov_solved(backend *be, verdict result);

#endif
