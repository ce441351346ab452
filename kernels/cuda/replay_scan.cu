/* The scans of kernels/shared/replay/scans.h, for a team that is one block. Each decision waits for
 * the one before, and a block's barrier is the cheapest wait there is. */
#include "kernels/cuda/replay_launchers.h"
#include "kernels/cuda/warp.h"

/* With more, a thread would have too few registers for the scan's scalars. */
#define MOST_SCAN_WARPS 12
#define MOST_HERDING_WARPS 8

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

TEAM double group_distance(const double *a, const double *b, int64_t length) {
    double total = 0;
    GROUP_SUM(total, i, length, (a[i] - b[i]) * (a[i] - b[i]));
    return total;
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

/* The least of the entries that come after entry `last` in that order, or of all if it is -1. */
TEAM_ROUTINE int64_t least_after(const double *x, int64_t length, int64_t last) {
    __shared__ long long of_warp[MOST_SCAN_WARPS];
    long long own = -1;
    FOR_EACH(i, length) {
        if (x[i] < HUGE_VAL && (last < 0 || (i != last && lesser_index(x, last, i) == last)))
            own = lesser_index(x, own, i);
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

TEAM int64_t team_least(const double *x, int64_t length) {
    return least_after(x, length, -1);
}

TEAM_ROUTINE int64_t team_least_few(const double *x, int64_t length, int64_t most,
                                    double *indices) {
    int64_t count = 0;
    for (int64_t last = -1; count < most && (last = least_after(x, length, last)) >= 0; count++)
        if (threadIdx.x == 0)
            indices[count] = (double)last;
    team_sync();
    return count;
}

/* Each warp counts its own stretch, and then lists it after those of the warps before. */
TEAM_ROUTINE int64_t team_list(const double *x, int64_t length, double value, double *indices) {
    __shared__ int of_warp[MOST_SCAN_WARPS];
    int64_t warps = blockDim.x / WARP, warp = after_sync(threadIdx.x / WARP);
    int64_t first = length * warp / warps, end = length * (warp + 1) / warps;
    double own = 0;
    GROUP_SUM(own, i, end - first, x[first + i] == value ? 1.0 : 0.0);
    if (LANE == 0)
        of_warp[warp] = (int)own;
    team_sync();
    int64_t place = 0, total = 0;
    for (int64_t other = 0; other < warps; total += of_warp[other++])
        place = other == warp ? total : place;
    for (int64_t i = first + LANE; i - LANE < end; i += WARP) {
        bool is_listed = i < end && x[i] == value;
        unsigned listed = __ballot_sync(WHOLE_WARP, is_listed);
        if (is_listed)
            indices[place + __popc(listed & ((1U << LANE) - 1))] = (double)i;
        place += __popc(listed);
    }
    team_sync();
    return total;
}

typedef struct member {
    double distance, slot;
} member;

TEAM member nearer_member(member a, member b) {
    return b.distance < a.distance || (b.distance == a.distance && b.slot < a.slot) ? b : a;
}

/* Lane n keeps the warp's nearest member to wanted point n. */
TEAM member measure_member(const member_search &search, int64_t count, int64_t slot,
                           member nearest) {
    const double *point = column_of(search.points, slot);
    int64_t k = search.outputs;
    for (int64_t n = 0; n < count; n++) {
        const double *wanted = column_of(search.wanted, n);
        member own = {group_distance(point + k, wanted + k, search.width), (double)slot};
        if (search.level > 0)
            own.distance += search.level * group_distance(point, wanted, k);
        nearest = LANE == n ? nearer_member(nearest, own) : nearest;
    }
    return nearest;
}

TEAM_ROUTINE void team_nearest(member_search search, int64_t count, double *slots) {
    __shared__ member of_warp[MOST_SCAN_WARPS][LOOKAHEAD];
    member nearest = {HUGE_VAL, NO_SLOT};
    FOR_EACH_BY_GROUP(j, search.count) {
        nearest = measure_member(search, count, (int64_t)search.members[j], nearest);
    }
    if (LANE < LOOKAHEAD)
        of_warp[threadIdx.x / WARP][LANE] = nearest;
    FOR_EACH(n, count) {
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
            nearest = nearer_member(nearest, of_warp[warp][n]);
        slots[n] = nearest.slot;
    }
    team_sync();
}

#include "kernels/shared/replay/scans.h"

template <bool has_herds>
static __global__ void __launch_bounds__(WARP *(has_herds ? MOST_HERDING_WARPS : MOST_SCAN_WARPS))
    scan_tile(scan_job work, scan_ledger *ledger) {
    run_scan(work, has_herds, ledger);
}

/* About a thread for each entry of a point. */
cudaError_t launch_scan(cudaStream_t stream, const scan_job *work, scan_ledger *ledger) {
    int64_t length = work->model.outputs + work->model.dimension;
    bool has_herds = is_herding(work->policy);
    unsigned threads =
        WARP * at_most(pieces_of(length, WARP), has_herds ? MOST_HERDING_WARPS : MOST_SCAN_WARPS);
    auto *scan_for_policy = has_herds ? scan_tile<true> : scan_tile<false>;
    return LAUNCH(scan_for_policy, 1, threads, 0, stream, *work, ledger);
}
