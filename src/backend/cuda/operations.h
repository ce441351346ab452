/* The entries of the back-end table; core/backend.h has their contracts. */
#ifndef C3L_BACKEND_CUDA_OPERATIONS_H
#define C3L_BACKEND_CUDA_OPERATIONS_H

#include "backend/cuda/state.h"

/* session.c */
void cuda_enter(backend *be, int64_t size);
void cuda_leave(backend *be);
void cuda_wait(backend *be);

/* memory.c */
double *cuda_allocate(backend *be, size_t bytes);
void cuda_release(backend *be, double *data);
double cuda_free_bytes(backend *be);

/* transfer.c */
void cuda_load(backend *be, c3l_array from, matrix to);
void cuda_store(backend *be, matrix from, c3l_array to);

/* entries.c */
void cuda_map(backend *be, map_function function, double p, double q, matrix A, matrix B, matrix C);
void cuda_symmetrize(backend *be, matrix A);
summary cuda_summarize(backend *be, double factor, matrix left, matrix A, matrix right);
void cuda_column_maxima(backend *be, matrix A, matrix largest);

/* batches.c */
void cuda_solve_batch(backend *be, const batch *work, bool *certain);

/* products.c */
void cuda_gemm(backend *be, double alpha, matrix A, matrix B, double beta, matrix C);
void cuda_gemm_symmetric(backend *be, double alpha, matrix A, matrix B, double beta, matrix C);
void cuda_gemm_pair(backend *be, gemm_call first, gemm_call second);
void cuda_divide_triangular(backend *be, matrix L, bool transpose, matrix B);

/* factorizations.c */
bool cuda_cholesky(backend *be, matrix A);
bool cuda_solve(backend *be, matrix A, matrix B);
bool cuda_eigen(backend *be, matrix A, matrix values);

extern const struct replay_ops cuda_replay_ops;
extern const struct batched_ops cuda_batched_ops;
extern const struct water_ops cuda_water_ops;
extern const struct sparse_ops cuda_sparse_ops;

#endif
