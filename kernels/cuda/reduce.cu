/* Norms and the water-filling pass. Each block tallies its share and one more block combines the
 * tallies. There are no atomics and the grid follows from the shape, so results repeat exactly. */
#include "kernels/cuda/launch.h"

enum third_rule { THIRD_IS_SUM, THIRD_IS_MAXIMUM };

static __device__ __forceinline__ tally combined(third_rule rule, tally a, tally b) {
    tally both = {a.first_sum + b.first_sum, a.second_sum + b.second_sum,
                  rule == THIRD_IS_SUM ? a.third + b.third : fmax(a.third, b.third)};
    return both;
}

/* Lane 0 gets the total. */
static __device__ __forceinline__ tally warp_total(third_rule rule, tally own) {
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        tally other = {__shfl_down_sync(WHOLE_WARP, own.first_sum, distance),
                       __shfl_down_sync(WHOLE_WARP, own.second_sum, distance),
                       __shfl_down_sync(WHOLE_WARP, own.third, distance)};
        own = combined(rule, own, other);
    }
    return own;
}

/* Every thread of the block calls this, once. */
static __device__ __forceinline__ void write_block_total(third_rule rule, tally own,
                                                         tally *totals) {
    __shared__ tally of_warp[BLOCK_WARPS];
    unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    own = warp_total(rule, own);
    if (thread % WARP == 0)
        of_warp[thread / WARP] = own;
    __syncthreads();

    if (thread != 0)
        return;
    for (unsigned warp = 1; warp < blockDim.x * blockDim.y / WARP; warp++)
        own = combined(rule, own, of_warp[warp]);
    totals[blockIdx.y * gridDim.x + blockIdx.x] = own;
}

static __device__ __forceinline__ double weight(device_view weights, int64_t i) {
    return weights.data ? *entry(weights, i, 0) : 1.0;
}

static __global__ void tally_entries(double factor, device_view left, device_view A,
                                     device_view right, tally *totals) {
    tally own = {0.0, 0.0, 0.0};
    for (int64_t j = FIRST(y); j < A.cols; j += STEP(y))
        for (int64_t i = FIRST(x); i < A.rows; i += STEP(x)) {
            double value = *entry(A, i, j) * (factor * weight(right, j)) * weight(left, i);
            tally one = {value, value * value, fabs(value)};
            own = combined(THIRD_IS_MAXIMUM, own, one);
        }
    write_block_total(THIRD_IS_MAXIMUM, own, totals);
}

static __global__ void tally_heights(device_view heights, double level, tally *totals) {
    tally own = {0.0, 0.0, 0.0};
    for (int64_t i = FIRST(x); i < heights.rows; i += STEP(x)) {
        double height = *entry(heights, i, 0);
        if (height > level) {
            own.first_sum += height;
            own.second_sum += 1.0;
        } else {
            own.third += height;
        }
    }
    write_block_total(THIRD_IS_SUM, own, totals);
}

static __global__ void combine_tallies(third_rule rule, const tally *partial, unsigned count,
                                       tally *total) {
    tally own = {0.0, 0.0, 0.0};
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        own = combined(rule, own, partial[i]);
    write_block_total(rule, own, total);
}

/* Few columns leave room for more blocks down them, and a short vector needs only one. */
static dim3 tally_grid(device_view A, dim3 threads) {
    const int64_t rows_a_thread = A.cols < COLUMNS_A_THREAD ? 8 : 1;
    dim3 grid = grid_for(A, threads, TALLY_GRID_SIDE);
    grid.x = at_most(pieces_of(A.rows, rows_a_thread * threads.x), (TALLY_COUNT - 1) / grid.y);
    return grid;
}

/* A lone block writes the result itself, which saves a launch. */
static tally *block_totals(dim3 grid, tally *tallies) {
    return grid.x * grid.y == 1 ? tallies : tallies + 1;
}

static cudaError_t combine_blocks(cudaStream_t stream, third_rule rule, dim3 grid, tally *tallies) {
    unsigned count = grid.x * grid.y;
    if (count == 1)
        return cudaSuccess;
    return LAUNCH(combine_tallies, 1, BLOCK_THREADS, 0, stream, rule, tallies + 1, count, tallies);
}

static cudaError_t summarize_down_columns(cudaStream_t stream, double factor, device_view left,
                                          device_view A, device_view right, tally *tallies) {
    dim3 threads = threads_for(A);
    dim3 grid = tally_grid(A, threads);
    tally *totals = block_totals(grid, tallies);
    cudaError_t status =
        LAUNCH(tally_entries, grid, threads, 0, stream, factor, left, A, right, totals);
    return status == cudaSuccess ? combine_blocks(stream, THIRD_IS_MAXIMUM, grid, tallies) : status;
}

cudaError_t launch_summarize(cudaStream_t stream, double factor, device_view left, device_view A,
                             device_view right, tally *tallies) {
    if (is_better_flipped(A))
        return summarize_down_columns(stream, factor, right, flipped(A), left, tallies);
    return summarize_down_columns(stream, factor, left, A, right, tallies);
}

cudaError_t launch_sum_above(cudaStream_t stream, device_view heights, double level,
                             tally *tallies) {
    dim3 threads = threads_for(heights);
    dim3 grid = tally_grid(heights, threads);
    tally *totals = block_totals(grid, tallies);
    cudaError_t status = LAUNCH(tally_heights, grid, threads, 0, stream, heights, level, totals);
    return status == cudaSuccess ? combine_blocks(stream, THIRD_IS_SUM, grid, tallies) : status;
}
