/* One model in a back end's memory. */
#ifndef C3L_MODEL_MODEL_H
#define C3L_MODEL_MODEL_H

#include "linalg/algebra.h"
#include "model/terms.h"

/* How a small model stands for the Kalman estimate of a large one. */
typedef struct reduction {
    matrix basis;       /* the estimate is basis times the small model's first states */
    matrix units;       /* the root of the large model's weight, if that is diagonal */
    double fingerprint; /* the large model's */
    double loss_stderr; /* of its Kalman loss */
} reduction;

/* A term that has its default is absent. */
#define TERM_FIELD(field, ...) matrix field;
typedef struct model {
    union {
        matrix terms[TERM_COUNT];
        struct {
            MODEL_TERMS(TERM_FIELD)
        };
    };
    matrix Q_factor;   /* optional, and of low rank: Q = Q_factor Q_factor' */
    int64_t states;    /* the user's, which come first; any others hold the outputs' noise */
    reduction reduced; /* mostly absent */
} model;

static inline bool is_reduced(model m) {
    return m.reduced.basis.rows > 0;
}

static inline int64_t users_states(model m) {
    return is_reduced(m) ? m.reduced.basis.rows : m.states;
}

/* Columns of the model's states as columns of the user's: a part of X, or in scratch. */
static inline matrix in_users_states(backend *be, model m, matrix X) {
    matrix first = top_rows(X, m.states);
    return is_reduced(m) ? product(be, m.reduced.basis, first) : first;
}

#endif
