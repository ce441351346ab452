/* Reading symmetric and semidefinite inputs, forgiving their round-off and nothing more. */
#ifndef C3L_MODEL_COVARIANCE_H
#define C3L_MODEL_COVARIANCE_H

#include "linalg/loading.h"

/* Each entry x may be off by relative |x| + absolute. */
typedef struct rounding {
    double relative, absolute;
} rounding;

rounding rounding_of(c3l_array array);
bool require_rounding(c3l_context *context, rounding stored);

/* Removes the negative eigenvalues of a symmetric X if rounding explains them, and else fails. */
void require_semidefinite(backend *be, const char *name, rounding stored, matrix X);

/* Both load as `load_square` does, and set to->is_diagonal where it is so. */
void load_symmetric(backend *be, const char *name, c3l_array from, rounding stored, matrix *to);
void load_covariance(backend *be, const char *name, c3l_array from, rounding stored, matrix *to);

#endif
