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

/* The rows of a table of results, given P, M, K, L and J. */
#define FILTER_RESULTS(ARRAY, of_P, of_M, of_K, of_L, of_J)                                        \
    ARRAY(P, real, "states states", GIVE(of_P),                                                    \
          "The covariance of the filter's error before an observation.")                           \
    ARRAY(M, real, "states states", GIVE(of_M),                                                    \
          "The covariance of the filter's error after an observation.")                            \
    ARRAY(K, real, "states states", GIVE(of_K),                                                    \
          "The filter's transition: estimate' = K estimate + L Y' + J Y.")                         \
    ARRAY(L, real, "states outputs", GIVE(of_L), "The filter's gain on the new observation.")      \
    ARRAY(J, real, "states outputs", GIVE(of_J),                                                   \
          "Its gain on the observation before, which is 0 unless the noises are correlated.")

/* In scratch; or fails. */
kalman_filter solve_kalman(backend *be, model system, double tolerance);

filter scratch_filter(backend *be, model system);
/* Of P, M, K and L. */
void keep_filter(backend *be, filter solved);
void discard_filter(backend *be, filter solved);

/* J for a standard model, in scratch. It also takes J C off the K of `filter_solve`. */
matrix past_gain(backend *be, model system, filter solved);

#endif
