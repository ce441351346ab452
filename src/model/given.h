/* A model in its caller's arrays, any of which may be a stack. */
#ifndef C3L_MODEL_GIVEN_H
#define C3L_MODEL_GIVEN_H

#include "core/stacks.h"
#include "linalg/pencil.h"
#include "model/covariance.h"
#include "model/terms.h"

#include <c3l/model.h>

/* A term that is no array. Its place among the arrays holds one that has only its shape. */
typedef struct given_operator {
    bool is_sparse;
    sparse_arrays sparse;
    product_callback callback;
} given_operator;

struct c3l_model {
    c3l_context *context;
    c3l_array terms[TERM_COUNT];
    rounding rounding[TERM_COUNT];
    bool is_single;  /* the call takes no stack */
    bool of_scalars; /* each term is a vector, with one number for each item */

    /* Set by `measure_model`, after which a term has rank 3, or rank 2 if all items share it. */
    problem problem;
    bool stacked;
    int64_t count, size[AXIS_COUNT];

    given_operator operators[TERM_COUNT];
    solve_callback solver;
    collective parts;
    int64_t first_state;
};

static inline c3l_model plain_model(c3l_context *owner, c3l_array A, c3l_array C, c3l_array Q,
                                    c3l_array R, c3l_array loss_weight) {
    return (c3l_model){owner, .terms = {[TERM_A] = A,
                                        [TERM_C] = C,
                                        [TERM_Q] = Q,
                                        [TERM_R] = R,
                                        [TERM_loss_weight] = loss_weight}};
}

static inline c3l_model scalar_model(c3l_model plain) {
    plain.of_scalars = true;
    return plain;
}

static inline bool has_term(const c3l_model *given, term_id term) {
    return given->terms[term].data != NULL;
}

static inline bool is_operator(const c3l_model *given, term_id term) {
    return given->operators[term].is_sparse || given->operators[term].callback.multiply;
}

/* Whether a measured model is a system that keeps its terms as operators. */
static inline bool keeps_operators(const c3l_model *given) {
    return given->problem == FOR_SYSTEM && is_operator(given, TERM_A);
}

static inline bool vanishes_by_default(term_id term) {
    return TERMS[term].otherwise && TERMS[term].otherwise[0] == '0';
}

/* Opens a call. TERM_COUNT, and the error set, if there is no such term. */
term_id find_term(const c3l_model *model, const char *name);

/* Whether a measured term is given with more than one row and more than one column. */
static inline bool is_whole_matrix(const c3l_model *given, term_id term) {
    c3l_array array = given->terms[term];
    return array.data && array.shape[array.rank - 2] > 1 && array.shape[array.rank - 1] > 1;
}

/* The larger of the numbers of states and outputs. */
static inline int64_t model_side(const c3l_model *given) {
    int64_t d = given->size[AXIS_STATES], m = given->size[AXIS_OUTPUTS];
    return d > m ? d : m;
}

/* Checks that the problem has the terms it needs and no others, and that their shapes agree. With
 * no stack there is one item. Needs no device. */
bool measure_model(c3l_model *given, problem posed);

/* Makes operators dense, in scratch. Drops the terms that are zero throughout where that is their
 * default. In a stacked model, it also checks each shared term once, so that its fault is no
 * item's, and makes it a stack in scratch. */
void prepare_model(backend *be, c3l_model *given);

/* Of a prepared stack. */
c3l_model model_part(const c3l_model *given, int64_t first, int64_t count);

/* What the caller said, or what the element type implies. */
rounding term_rounding(const c3l_model *given, term_id term);

/* A term of a model with one item, checked, in scratch; absent if it was not given. */
matrix load_term(backend *be, const c3l_model *given, term_id term);

/* The same for one that is an operator, with only its entries checked. */
matrix dense_term(backend *be, const c3l_model *given, term_id term);

#endif
