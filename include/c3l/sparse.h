/* Other ways to give a term of a model: as a sparse matrix, or as an operator that multiplies by
 * it.
 *
 * With such an A, c3l_steady_solve forms no d x d matrix when that is cheaper, and d may be up to
 * 2^31 - 1. Every other call makes the terms dense, within C3L_MAX_DIMENSION. Setting a term in
 * any way replaces it. */
#ifndef C3L_SPARSE_H
#define C3L_SPARSE_H

#include <c3l/model.h>

/* The most outputs that the sparse method takes. */
#define C3L_MAX_SPARSE_OUTPUTS 256

/* What `row_indices` and `column_indices` hold. A compressed one has a start for each row, or
 * column, and then the end. Any other has an index for each value. */
typedef enum c3l_sparse_layout {
    C3L_COMPRESSED_ROWS = 0,
    C3L_COMPRESSED_COLUMNS = 1,
    C3L_COORDINATES = 2
} c3l_sparse_layout;

/* The model borrows three vectors in host memory. Indices and starts are int32 or int64, and count
 * from `base`, which is 0 or 1. Values may come in any order, and those of one position add up. A
 * covariance needs both of its triangles. */
C3L_API c3l_status c3l_model_set_sparse(c3l_model *model, const char *name, int64_t rows,
                                        int64_t columns, c3l_sparse_layout layout, int64_t base,
                                        c3l_array row_indices, c3l_array column_indices,
                                        c3l_array values);

/* Y = T X, or T'X if `transpose` is 1, for `count` vectors that lie one after another. Returns 0,
 * or else the call fails. On a GPU, X is ready on entry, and Y must be done or be queued on the
 * context's stream. It must not call c3l on the same context. */
typedef int (*c3l_multiply)(void *user_data, int transpose, int64_t count, const double *X,
                            double *Y);

/* `memory` is where `multiply` wants its vectors. It and `user_data` must last as long as any
 * system made from the model. */
C3L_API c3l_status c3l_model_set_operator(c3l_model *model, const char *name, int64_t rows,
                                          int64_t columns, c3l_memory memory, c3l_multiply multiply,
                                          void *user_data);

/* Overwrites `count` vectors X with (pE - A)^-1 X, or with the same for the plain transposes of E
 * and A, to near round-off. p = real + i imaginary, and real > 0. Unless `imaginary` is 0, each
 * entry of X is a real part followed by an imaginary one. A few shifts recur many times, so their
 * factors or preconditioners are worth keeping. The rest is as for c3l_multiply. */
typedef int (*c3l_shifted_solve)(void *user_data, double real, double imaginary, int transpose,
                                 int64_t count, double *X);

/* For a model in continuous time, which needs one if A or the descriptor is an operator. NULL
 * restores the library's own factorisations. */
C3L_API c3l_status c3l_model_set_solver(c3l_model *model, c3l_memory memory,
                                        c3l_shifted_solve solver, void *user_data);

/* Makes the model one process's part of a system whose states are spread over several. The part
 * has the states from `first_state` on, counting from 0, and at least one. Every axis of states,
 * in terms and in results, is then this part's: C has its columns, and A is an operator on its
 * rows. Creating the system and solving it are collective, and the parts call their operators
 * together. <c3l/mpi.h> has this for a communicator. */
C3L_API c3l_status c3l_model_set_part(c3l_model *model, int64_t first_state, c3l_reduce reduce,
                                      void *user_data);

#endif
