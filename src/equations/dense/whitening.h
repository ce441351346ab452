/* Lyapunov's equation for an A so far from normal, as a companion matrix with clustered roots is,
 * that neither its powers nor its Schur form can be computed in float64. In coordinates where the
 * solution is near I, A is nearly a contraction and the equation is benign. */
#ifndef C3L_EQUATIONS_DENSE_WHITENING_H
#define C3L_EQUATIONS_DENSE_WHITENING_H

#include "linalg/double_double.h"

/* T core T'. In this form its small eigenvalues survive beside ones 1e30 times larger. */
typedef struct whitened {
    double_double T, core;
} whitened;

/* Solves X = A X A' + Q, in scratch, starting from the units in `deviations`. False unless A is
 * stable. The answer is unchecked, but calls that differ in `variant` round differently throughout,
 * so their difference measures the error. */
bool solve_whitened(backend *be, matrix A, matrix Q, matrix deviations, int variant, whitened *X);

#endif
