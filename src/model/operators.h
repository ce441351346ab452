/* A model whose terms are kept as operators, so that it takes no d x d matrix. */
#ifndef C3L_MODEL_OPERATORS_H
#define C3L_MODEL_OPERATORS_H

#include "model/standard.h"

/* Up to this, the dense method takes about as little time as the sparse one. */
enum { MOST_SMALL_STATES = 500 };

/* A term that has its default is absent. It must stay where it is made: `space` points into it. */
typedef struct operator_model {
    linear_operator terms[TERM_COUNT];
    rounding rounding[TERM_COUNT];
    int64_t size[AXIS_COUNT];
    double step; /* 0 in discrete time */
    solve_callback solver;
    collective parts;
    row_space space;
} operator_model;

/* Loads a measured model with one item. Destroy the result, even after a failure. */
operator_model *load_operator_model(backend *be, const c3l_model *given);
void destroy_operator_model(operator_model *m);

/* Loads a covariance in place of the model's, or else fails and changes nothing. */
void replace_covariance(operator_model *m, term_id term, c3l_array from, bool needs_check);

/* The standard form, in scratch. */
model dense_standard_model(operator_model *m);

/* Whether any term is a caller's function, or the states are spread over processes. */
bool is_matrix_free(const operator_model *m);

/* Whether the sparse method should take less time than the dense one. */
bool suits_sparse_method(const operator_model *m);

/* Fails unless a covariance is symmetric, and semidefinite as far as its products tell. */
void require_operator_covariance(operator_model *m, term_id term);

#endif
