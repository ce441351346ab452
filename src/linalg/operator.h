/* A matrix that is known by its products: compressed rows, or a caller's function. */
#ifndef C3L_LINALG_OPERATOR_H
#define C3L_LINALG_OPERATOR_H

#include "linalg/compressed.h"
#include "linalg/tall.h"

typedef struct product_callback {
    c3l_multiply multiply;
    void *user_data;
    c3l_memory memory;
} product_callback;

/* One that has no rows is absent, and multiplies as the identity. */
typedef struct linear_operator {
    const char *name;
    int64_t rows, cols;
    product_callback callback;
    /* Otherwise the matrix and its transpose, which are one if it is symmetric, and on the CPU are
     * `host`'s. A transposed product on a GPU would not repeat exactly. */
    compressed host[2], device[2];
    bool is_symmetric, is_diagonal;
} linear_operator;

static inline bool is_given(const linear_operator *T) {
    return T->rows > 0;
}

/* It takes over `host`. */
linear_operator sparse_operator(backend *be, const char *name, compressed host);
void discard_operator(backend *be, linear_operator *T);

/* Y = alpha T X + beta Y, or the same with T'. */
void apply(const row_space *space, double alpha, const linear_operator *T, bool transpose, matrix X,
           double beta, matrix Y);

/* T, or T', as a matrix in scratch. */
matrix operator_entries(const row_space *space, const linear_operator *T, bool transpose);
/* Its diagonal in scratch, or ones if it is absent or a callback. */
matrix operator_diagonal(const row_space *space, const linear_operator *T, int64_t rows);

/* A column-major copy of X with no gaps, in the scratch of the back end that has `memory`, for a
 * caller's function; and the way back. */
matrix lend(backend *be, const char *name, c3l_memory memory, matrix X);
void take_back(backend *be, c3l_memory memory, matrix lent, matrix X);

/* What conjugate gradients tell of a symmetric T, in the units of its diagonal. They converge only
 * if it is definite, and meet negative curvature only if it is indefinite. */
typedef enum definiteness { INDEFINITE, UNDECIDED, DEFINITE } definiteness;
definiteness probe_definiteness(const row_space *space, const linear_operator *T);

#endif
