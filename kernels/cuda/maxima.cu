/* The largest magnitude in each column. */
#include "kernels/cuda/launch.h"

/* Over the rows first, first + step, ... of column j. */
static __device__ __forceinline__ double partial_maximum(device_view A, int64_t j, int64_t first,
                                                         int64_t step) {
    double largest = 0.0;
    for (int64_t i = first; i < A.rows; i += step)
        largest = fmax(largest, fabs(*entry(A, i, j)));
    return largest;
}

/* For an A that lies by columns. */
static __global__ void maxima_by_warp(device_view A, device_view largest) {
    int64_t j = (int64_t)blockIdx.x * BLOCK_WARPS + threadIdx.y;
    if (j >= A.cols)
        return;
    double own = partial_maximum(A, j, threadIdx.x, WARP);
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2)
        own = fmax(own, __shfl_down_sync(WHOLE_WARP, own, distance));
    if (threadIdx.x == 0)
        *entry(largest, j, 0) = own;
}

/* For an A that lies by rows: each lane keeps a column, and the warps share out the rows. */
static __global__ void maxima_by_lane(device_view A, device_view largest) {
    __shared__ double of_warp[BLOCK_WARPS][WARP];
    int64_t j = (int64_t)blockIdx.x * WARP + threadIdx.x;
    if (j < A.cols)
        of_warp[threadIdx.y][threadIdx.x] = partial_maximum(A, j, threadIdx.y, BLOCK_WARPS);
    __syncthreads();

    if (j >= A.cols || threadIdx.y != 0)
        return;
    double own = 0.0;
    for (unsigned warp = 0; warp < BLOCK_WARPS; warp++)
        own = fmax(own, of_warp[warp][threadIdx.x]);
    *entry(largest, j, 0) = own;
}

cudaError_t launch_column_maxima(cudaStream_t stream, device_view A, device_view largest) {
    dim3 threads(WARP, BLOCK_WARPS);
    if (lies_by_rows(A))
        return LAUNCH(maxima_by_lane, pieces_of(A.cols, WARP), threads, 0, stream, A, largest);
    return LAUNCH(maxima_by_warp, pieces_of(A.cols, BLOCK_WARPS), threads, 0, stream, A, largest);
}
