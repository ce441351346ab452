/* A model in its caller's arrays, any of which may be a stack. */
#ifndef C3L_MODEL_GIVEN_H
#define C3L_MODEL_GIVEN_H

#include "core/stacks.h"
#include "model/covariance.h"
#include "model/terms.h"

#include <c3l/model.h>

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

/* Drops the terms that are zero throughout where that is their default. In a stacked model, it also
 * checks each shared term once, so that its fault is no item's, and makes it a stack in scratch. */
void prepare_model(backend *be, c3l_model *given);

/* Of a prepared stack. */
c3l_model model_part(const c3l_model *given, int64_t first, int64_t count);

/* What the caller said, or what the element type implies. */
rounding term_rounding(const c3l_model *given, term_id term);

/* A term of a model with one item, checked, in scratch; absent if it was not given. */
matrix load_term(backend *be, const c3l_model *given, term_id term);

#endif
