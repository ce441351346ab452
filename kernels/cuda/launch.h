/* What all kernels share. For .cu files alone. */
#ifndef C3L_KERNELS_CUDA_LAUNCH_H
#define C3L_KERNELS_CUDA_LAUNCH_H

#include "kernels/cuda/launchers.h"

/* The only CUDA syntax that is not C++. The test rig has its own definitions of these two. */
#ifdef __CUDACC__
/* Its value is the status of this launch, whatever failed earlier. */
#define LAUNCH(kernel, grid, threads, shared_bytes, stream, ...)                                   \
    ((void)cudaGetLastError(), kernel<<<grid, threads, shared_bytes, stream>>>(__VA_ARGS__),       \
     cudaGetLastError())
#define DYNAMIC_SHARED(name) extern __shared__ double name[]
#endif

#define WARP 32
#define WHOLE_WARP 0xffffffffU
#define BLOCK_WARPS 8
#define COLUMNS_A_THREAD 4
constexpr int BLOCK_THREADS = WARP * BLOCK_WARPS;

/* A tile is WARP x WARP entries, and the spare column keeps a warp's accesses in different banks
 * whichever way it walks. */
typedef double tile[WARP][WARP + 1];

static inline unsigned pieces_of(int64_t count, int64_t piece) {
    return (unsigned)((count + piece - 1) / piece);
}

static inline unsigned at_most(int64_t count, unsigned limit) {
    return count < limit ? (unsigned)count : limit;
}

/* Whole warps that run down the columns, and no more of them than the shape can use. */
static inline dim3 threads_for(device_view A) {
    unsigned across = at_most(pieces_of(A.cols, COLUMNS_A_THREAD), BLOCK_WARPS);
    dim3 threads(WARP * at_most(pieces_of(A.rows, WARP), BLOCK_WARPS / across), across);
    return threads;
}

/* A block for tiles of A, with fewer warps if A is smaller than one. */
static inline dim3 threads_for_tiles(device_view A) {
    int64_t side = A.rows > A.cols ? A.rows : A.cols;
    dim3 threads(WARP, at_most(pieces_of(side, COLUMNS_A_THREAD), BLOCK_WARPS));
    return threads;
}

/* The k-th of the COLUMNS_A_THREAD rows or columns of a tile that a warp of such a block takes. */
static __device__ __forceinline__ unsigned tile_line(unsigned k) {
    return threadIdx.y * COLUMNS_A_THREAD + k;
}

/* For kernels that loop over what the grid leaves: a few columns a thread, until `limit` binds. */
static inline dim3 grid_for(device_view A, dim3 threads, unsigned limit) {
    dim3 grid(at_most(pieces_of(A.rows, threads.x), limit),
              at_most(pieces_of(A.cols, (int64_t)COLUMNS_A_THREAD * threads.y), limit));
    return grid;
}

/* A thread's first row and column in such a loop, and its steps. */
#define FIRST(axis) ((int64_t)blockIdx.axis * blockDim.axis + threadIdx.axis)
#define STEP(axis) ((int64_t)gridDim.axis * blockDim.axis)

/* Whether neighbours in memory lie along a row, so that a warp should not walk down a column. */
static __host__ __device__ __forceinline__ bool lies_by_rows(device_view A) {
    return A.cols > 1 && A.col_step != 0 && llabs(A.col_step) < llabs(A.row_step);
}

/* Whether a walk over A goes faster over its transpose. */
static inline bool is_better_flipped(device_view A) {
    return A.rows == 1 || lies_by_rows(A);
}

/* Entry (i, j) of a float64 view. */
static __device__ __forceinline__ double *entry(device_view A, int64_t i, int64_t j) {
    return (double *)A.data + i * A.row_step + j * A.col_step;
}

#endif
