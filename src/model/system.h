/* A system, and the models that solved objects take from it. */
#ifndef C3L_MODEL_SYSTEM_H
#define C3L_MODEL_SYSTEM_H

#include "model/standard.h"

#include <c3l/system.h>

struct c3l_system {
    backend *be;
    int64_t references; /* what is solved from it holds it too */
    model model;        /* in standard form; only its weight and Sigma0 ever change */
};

/* The system's Markov model as it is now, whatever is set later. It keeps the system alive. */
model hold_model(backend *be, const c3l_system *system);
/* Takes a NULL system, and then does nothing. */
void release_model(const c3l_system *system, model held);

/* The states of the Markov model. */
static inline int64_t system_side(const c3l_system *system) {
    return system->model.states + system->model.S.cols;
}

#endif
