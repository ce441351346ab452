/* Solves with pE - A for many shifts p, by a caller's function or by kept factorisations. */
#ifndef C3L_LINALG_PENCIL_H
#define C3L_LINALG_PENCIL_H

#include "linalg/operator.h"

#include <complex.h>

enum { MOST_SHIFTS = 256 };

typedef struct solve_callback {
    c3l_shifted_solve solve;
    void *user_data;
    c3l_memory memory;
} solve_callback;

typedef struct shifted_factors {
    double complex shift;
    void *factors; /* NULL if they were given up to make space */
    double bytes;
    int64_t last_used;
    bool is_checked[2]; /* without and with the transpose */
} shifted_factors;

/* Set the first four members, and leave the rest zero. */
typedef struct pencil {
    const row_space *space;
    const linear_operator *A, *E;
    solve_callback callback;

    const direct_solver *solver;
    backend *solver_be; /* whose memory it solves in */
    compressed both;    /* the entries of E and A, in pairs */
    matrix ordering;
    int count; /* of the shifts so far, in the order of their first use */
    shifted_factors shifts[MOST_SHIFTS];
    int64_t clock;
} pencil;

/* X = (pE - A)^-1 X, or the same for the plain transposes; an infinite p stands for E alone. X is
 * column-major, and if p is complex, so is each pair of its rows. False if the matrix is singular,
 * or the error is set. */
bool pencil_solve(pencil *P, double complex shift, bool transpose, matrix X);
/* Frees the factors of a shift that will not be needed soon. */
void pencil_forget(pencil *P, int index);
void pencil_close(pencil *P);

/* The real or the imaginary parts of such an X. */
static inline matrix complex_part(matrix X, bool imaginary) {
    double *first = X.data ? X.data + imaginary : NULL;
    return (matrix){first, X.rows / 2, X.cols, 2, X.col_step, false};
}

#endif
