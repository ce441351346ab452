/* The built-in systems. Each builder is handed A = 0, C = 0, Q = I and R = I, in sizes it accepts.
 */
#ifndef C3L_MODEL_EXAMPLES_EXAMPLES_H
#define C3L_MODEL_EXAMPLES_EXAMPLES_H

#include "linalg/algebra.h"

typedef struct model {
    matrix A, C, Q, R;
    uint64_t seed;
} model;

void build_case1(backend *be, const model *system);
void build_case2(backend *be, const model *system);
void build_case3(backend *be, const model *system);
void build_case4(backend *be, const model *system);
void build_dense(backend *be, const model *system);
void build_heat(backend *be, const model *system);
void build_chain(backend *be, const model *system);

#endif
