/* Equations posed through a model, singly and as a stack, which the fused solvers try first. */
#ifndef C3L_TESTS_EQUATIONS_PROBLEMS_H
#define C3L_TESTS_EQUATIONS_PROBLEMS_H

#include "support/solves.h"

typedef enum equation_kind { KALMAN, DARE, CARE } equation_kind;

/* For the control forms, the plant's C is B. S has no entries if there is none. */
typedef struct problem {
    equation_kind kind;
    plant p;
    dense S;
} problem;

typedef struct solution {
    c3l_status status;
    dense X, gain; /* P and L, or X and K */
    double marginal;
} solution;

solution solve_one(problem posed);
solution solve_stacked(problem posed);

/* diag(A, B), and (A + A') / 2. */
dense joined(dense A, dense B);
dense symmetric_part(dense A);

/* New coordinates V theta. */
typedef struct coordinates {
    dense V, inverse;
} coordinates;
coordinates draw_coordinates(int64_t d, bool rotated, double decades, uint64_t *seed);

#endif
