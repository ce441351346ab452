/* One model in a back end's memory. */
#ifndef C3L_MODEL_MODEL_H
#define C3L_MODEL_MODEL_H

#include "linalg/algebra.h"
#include "model/terms.h"

/* A term that has its default is absent. */
#define TERM_FIELD(field, ...) matrix field;
typedef struct model {
    union {
        matrix terms[TERM_COUNT];
        struct {
            MODEL_TERMS(TERM_FIELD)
        };
    };
    matrix Q_factor; /* optional, and of low rank: Q = Q_factor Q_factor' */
    int64_t states;  /* the user's, which come first; any others hold the outputs' noise */
} model;

#endif
