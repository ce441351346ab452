/* The scans of kernels/shared/replay/scans.h, for a team that is one block. Each decision waits for
 * the one before, and a block's barrier is the cheapest wait there is. */
#include "kernels/cuda/replay_launchers.h"
#include "kernels/cuda/warp.h"

/* With more, a thread would have too few registers for the scan's scalars. */
#define MOST_SCAN_WARPS 12
#define MOST_SCAN_THREADS (MOST_SCAN_WARPS * WARP)

#define TEAM static __device__ __forceinline__
#define FOR_EACH(i, count)                                                                         \
    for (int64_t i = after_sync(threadIdx.x); (i) < (count); (i) += blockDim.x)
#define FOR_EACH_BY_GROUP(j, count)                                                                \
    for (int64_t j = after_sync(threadIdx.x / WARP); (j) < (count); (j) += blockDim.x / WARP)
#define GROUP_SUM(total, i, count, term)                                                           \
    do {                                                                                           \
        double part = 0;                                                                           \
        for (int64_t i = LANE; (i) < (count); (i) += WARP)                                         \
            part += (term);                                                                        \
        (total) = sum_over_warp(part);                                                             \
    } while (0)

/* These are called from many places, and are one copy each so that the kernel stays small. */
#define TEAM_ROUTINE static __device__ __attribute__((noinline))

TEAM void team_sync() {
    __syncthreads();
}

TEAM int64_t after_sync(unsigned first) {
    team_sync();
    return first;
}

TEAM void group_set(double *place, double value) {
    if (LANE == 0)
        *place = value;
}

TEAM_ROUTINE double team_dot(const double *a, const double *b, int64_t length) {
    __shared__ double of_warp[MOST_SCAN_WARPS];
    double own = 0;
    FOR_EACH(i, length) {
        own += a[i] * b[i];
    }
    group_set(of_warp + threadIdx.x / WARP, sum_over_warp(own));
    team_sync();
    double total = 0;
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
        total += of_warp[warp];
    return total;
}

/* A warp takes a column, unless that would leave most of its lanes idle. */
TEAM_ROUTINE void team_dots(panel A, int64_t rows, int64_t cols, const double *x, double *y) {
    if (rows < WARP) {
        FOR_EACH(j, cols) {
            double total = 0;
            for (int64_t i = 0; i < rows; i++)
                total += column_of(A, j)[i] * x[i];
            y[j] = total;
        }
    } else {
        FOR_EACH_BY_GROUP(j, cols) {
            double total = 0;
            GROUP_SUM(total, i, rows, column_of(A, j)[i] * x[i]);
            group_set(y + j, total);
        }
    }
    team_sync();
}

TEAM_ROUTINE void team_combine(double alpha, panel A, int64_t rows, int64_t cols, const double *x,
                               double *y) {
    FOR_EACH(i, rows) {
        double total = 0;
        for (int64_t j = 0; j < cols; j++)
            total += column_of(A, j)[i] * x[j];
        y[i] += alpha * total;
    }
    team_sync();
}

/* One block has few warps to hide the memory's delay behind, so each lane loads ahead of its
 * stores. */
TEAM void add_multiple(double factor, const double *x, int64_t length, double *y) {
    const int64_t ahead = 4;
    int64_t i = LANE;
    for (; i + (ahead - 1) * WARP < length; i += ahead * WARP) {
        double sums[ahead];
        for (int64_t step = 0; step < ahead; step++)
            sums[step] = y[i + step * WARP] + factor * x[i + step * WARP];
        for (int64_t step = 0; step < ahead; step++)
            y[i + step * WARP] = sums[step];
    }
    for (; i < length; i += WARP)
        y[i] += factor * x[i];
}

TEAM_ROUTINE void team_rank_one(double alpha, const double *x, const double *y, panel A,
                                int64_t rows, int64_t cols) {
    FOR_EACH_BY_GROUP(j, cols) {
        add_multiple(alpha * y[j], x, rows, column_of(A, j));
    }
    team_sync();
}

/* Of two indices, either of which may be -1, the one whose entry is less, or else the first. */
TEAM long long lesser_index(const double *x, long long i, long long j) {
    if (i < 0 || j < 0)
        return i < 0 ? j : i;
    return x[i] < x[j] || (x[i] == x[j] && i < j) ? i : j;
}

TEAM_ROUTINE int64_t team_least(const double *x, int64_t length) {
    __shared__ long long of_warp[MOST_SCAN_WARPS];
    long long own = -1;
    FOR_EACH(i, length) {
        own = x[i] < HUGE_VAL ? lesser_index(x, own, i) : own;
    }
    for (int bit = WARP / 2; bit > 0; bit /= 2)
        own = lesser_index(x, own, __shfl_xor_sync(WHOLE_WARP, own, bit));
    if (LANE == 0)
        of_warp[threadIdx.x / WARP] = own;
    team_sync();
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
        own = lesser_index(x, own, of_warp[warp]);
    return own;
}

#include "kernels/shared/replay/scans.h"

static __global__ void __launch_bounds__(MOST_SCAN_THREADS)
    scan_tile(scan_job work, scan_ledger *ledger) {
    run_scan(work, ledger);
}

/* About a thread for each entry of a point. */
cudaError_t launch_scan(cudaStream_t stream, const scan_job *work, scan_ledger *ledger) {
    int64_t length = work->model.outputs + work->model.dimension;
    unsigned threads = WARP * at_most(pieces_of(length, WARP), MOST_SCAN_WARPS);
    return LAUNCH(scan_tile, 1, threads, 0, stream, *work, ledger);
}
