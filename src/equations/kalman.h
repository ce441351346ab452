/* The filter of a model in standard form. */
#ifndef C3L_EQUATIONS_KALMAN_H
#define C3L_EQUATIONS_KALMAN_H

#include "equations/dense/filter.h"

/* estimate' = K estimate + L Y' + J Y */
typedef struct kalman_filter {
    filter filter;
    matrix J;
    verdict verdict;
} kalman_filter;

/* In scratch; or fails. */
kalman_filter solve_kalman(backend *be, model system, double tolerance);

filter scratch_filter(backend *be, model system);
/* Of P, M, K and L. */
void keep_filter(backend *be, filter solved);
void discard_filter(backend *be, filter solved);

/* J for a standard model, in scratch. It also takes J C off the K of `filter_solve`. */
matrix past_gain(backend *be, model system, filter solved);

#endif
