/* The symmetric square root of a semidefinite matrix whose rows have very different units. */
#ifndef C3L_LINALG_GRADED_ROOT_H
#define C3L_LINALG_GRADED_ROOT_H

#include "linalg/algebra.h"

/* root = X^(1/2), such that root^2 misses X(i, j) only by the round-off of sqrt(X(i, i) X(j, j)).
 */
void graded_root(backend *be, matrix X, matrix root);

#endif
