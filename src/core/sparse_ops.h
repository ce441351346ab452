/* The part of the back-end table for sparse matrices, and the interface of a sparse direct solver.
 */
#ifndef C3L_CORE_SPARSE_OPS_H
#define C3L_CORE_SPARSE_OPS_H

#include "core/backend.h"

/* Row i has the entries from starts[i] up to starts[i + 1], with their columns ascending. */
typedef struct compressed {
    int64_t rows, cols, count;
    int32_t *starts, *columns;
    double *values;
} compressed;

/* A square matrix to factor, in host memory. All those of one `ordering` have one pattern. */
typedef struct factor_request {
    compressed entries; /* a complex value is two numbers */
    bool is_complex;
    bool is_symmetric; /* and only the lower triangle is given */
    int32_t *ordering; /* the solver's own notes, a number for each row; -1 throughout at first */
} factor_request;

typedef struct direct_solver {
    /* NULL for a singular matrix, or with the error set. `bytes` is what the factors hold. */
    void *(*factor)(backend *be, factor_request request, double *bytes);
    /* X = A^-1 X, or A'^-1 X, for a column-major X. A complex entry is two rows. */
    void (*solve)(backend *be, void *factors, bool transpose, matrix X);
    void (*release)(backend *be, void *factors);
} direct_solver;

typedef struct sparse_ops {
    /* Y = alpha A X + beta Y, for an A with an entry. With beta = 0, Y is not read. On a GPU, X and
     * Y are both column-major or both row-major, and each column, or row, starts on 16 bytes. */
    void (*multiply)(backend *be, double alpha, compressed A, matrix X, double beta, matrix Y);
} sparse_ops;

/* A module's one symbol is a direct_solver, for the CPU's back end or a GPU's. It links nothing of
 * libc3l. */
#define HOST_SOLVER_FILE "libc3l_sparse.so"
#define GPU_SOLVER_FILE "libc3l_cudss.so"
#define SPARSE_MODULE_SOLVER "c3l_direct_solver_1"

#endif
