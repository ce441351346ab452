/* C = function(A, B), entry by entry, between views of any type and layout. */
#include "kernels/cuda/elements.h"

#define LARGEST_GRID_SIDE 65535

typedef struct formula {
    map_function function;
    double p, q;
} formula;

static __device__ __forceinline__ double read_entry(device_view A, int64_t i, int64_t j) {
    return A.data ? read_element(A.data, A.type, i * A.row_step + j * A.col_step) : 0.0;
}

static __device__ __forceinline__ void write_entry(device_view A, int64_t i, int64_t j,
                                                   double value) {
    write_element(A.data, A.type, i * A.row_step + j * A.col_step, value);
}

/* For operands that all lie by columns. */
static __global__ void map_direct(formula f, device_view A, device_view B, device_view C) {
    for (int64_t j = FIRST(y); j < C.cols; j += STEP(y))
        for (int64_t i = FIRST(x); i < C.rows; i += STEP(x)) {
            double a = read_entry(A, i, j);
            double b = read_entry(B, i, j);
            write_entry(C, i, j, map_apply(f.function, a, b, f.p, f.q));
        }
}

/* Reads the block's tile of A in the direction that A lies, into staged[column][row]. */
static __device__ __forceinline__ void stage_tile(device_view A, int64_t top, int64_t left,
                                                  tile staged) {
    bool by_rows = lies_by_rows(A);
    for (unsigned k = 0; k < COLUMNS_A_THREAD; k++) {
        unsigned line = tile_line(k);
        unsigned row = by_rows ? line : threadIdx.x;
        unsigned col = by_rows ? threadIdx.x : line;
        int64_t i = top + row;
        int64_t j = left + col;
        if (i < A.rows && j < A.cols)
            staged[col][row] = read_entry(A, i, j);
    }
}

/* Turns operands that lie by rows in shared memory, so that every access is coalesced. */
static __global__ void map_tiled(formula f, device_view A, device_view B, device_view C) {
    __shared__ tile a, b;
    /* The grid is one line of tiles, since its other sides end at 65,535. */
    unsigned tiles_down = (unsigned)((C.rows + WARP - 1) / WARP);
    int64_t top = (int64_t)(blockIdx.x % tiles_down) * WARP;
    int64_t left = (int64_t)(blockIdx.x / tiles_down) * WARP;
    stage_tile(A, top, left, a);
    stage_tile(B, top, left, b);
    __syncthreads();

    unsigned row = threadIdx.x;
    for (unsigned k = 0; k < COLUMNS_A_THREAD; k++) {
        unsigned col = tile_line(k);
        int64_t i = top + row;
        int64_t j = left + col;
        if (i < C.rows && j < C.cols)
            write_entry(C, i, j, map_apply(f.function, a[col][row], b[col][row], f.p, f.q));
    }
}

/* The operand in C's shape, which one that is absent lacks. */
static device_view shaped_like(device_view operand, device_view C) {
    operand.rows = C.rows;
    operand.cols = C.cols;
    return operand;
}

static cudaError_t map_down_columns(cudaStream_t stream, formula f, device_view A, device_view B,
                                    device_view C) {
    if (lies_by_rows(A) || lies_by_rows(B)) {
        unsigned tiles = pieces_of(C.rows, WARP) * pieces_of(C.cols, WARP);
        return LAUNCH(map_tiled, tiles, threads_for_tiles(C), 0, stream, f, A, B, C);
    }
    dim3 threads = threads_for(C);
    dim3 grid = grid_for(C, threads, LARGEST_GRID_SIDE);
    return LAUNCH(map_direct, grid, threads, 0, stream, f, A, B, C);
}

cudaError_t launch_map(cudaStream_t stream, map_function function, double p, double q,
                       device_view A, device_view B, device_view C) {
    formula f = {function, p, q};
    A = shaped_like(A, C);
    B = shaped_like(B, C);
    if (is_better_flipped(C))
        return map_down_columns(stream, f, flipped(A), flipped(B), flipped(C));
    return map_down_columns(stream, f, A, B, C);
}

cudaError_t probe_kernels(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)map_direct);
}
