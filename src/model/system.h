#ifndef C3L_MODEL_SYSTEM_H
#define C3L_MODEL_SYSTEM_H

#include "equations/dense/filter.h"

#include <c3l/system.h>

struct c3l_system {
    backend *be;
    int64_t references; /* its steady states hold it too */
    model model;
    matrix weight;  /* absent for the identity */
    matrix initial; /* Sigma0; absent for the steady state's */
};

/* P, M, K and L outlast the call; the innovation's factor is scratch. */
filter lasting_filter(backend *be, model system);
void discard_filter(backend *be, filter solved);

/* "P", "M", "K" or "L"; absent for any other name. */
matrix filter_matrix(filter solved, const char *name);

#endif
