/* The team of small_matrix.h on a GPU: a row of a block, of a power of two threads. Teams smaller
 * than a warp fill one between them, and keep in step as the lanes of a CPU's vector do. */
#ifndef C3L_KERNELS_CUDA_TEAM_H
#define C3L_KERNELS_CUDA_TEAM_H

#include "kernels/cuda/single_lane.h"

#define TEAM_SIZE ((int)blockDim.x)
#define TEAM_SIZE_VARIES
#define SMALLEST_TEAM 4
#define LARGEST_TEAM 128
#define MOST_TEAMS (WARP / SMALLEST_TEAM)

#define TILE_ROWS 2
#define TILE_COLS 2
#define SIZES_ARE_FIXED false
#define UNROLLED
/* Inlined, the solvers would be over a megabyte of code. */
#define SMALL NOT_INLINED

SMALL_INLINE int64_t team_number() {
    return (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
}

SMALL_INLINE int team_rank() {
    return (int)threadIdx.x;
}

SMALL_INLINE void team_sync() {
    __syncthreads();
}

SMALL_INLINE bool any_lane(lane_mask mask) {
    return blockDim.y > 1 ? (bool)__any_sync(WHOLE_WARP, mask) : mask;
}

/* Branches depend on the result, so the whole team takes it from the same threads. */
template <class joiner> SMALL_INLINE double across_team(double own, joiner join) {
    static_assert(LARGEST_TEAM / WARP <= MOST_TEAMS,
                  "`parts` has a number for each warp, or each team");
    __shared__ double parts[MOST_TEAMS];
    int width = TEAM_SIZE < WARP ? TEAM_SIZE : WARP;
    for (int distance = width / 2; distance > 0; distance /= 2)
        own = join(own, __shfl_down_sync(WHOLE_WARP, own, distance, width));
    if (team_rank() % WARP == 0)
        parts[threadIdx.y + team_rank() / WARP] = own;
    team_sync();
    double all = parts[threadIdx.y];
    for (int warp = 1; warp < TEAM_SIZE / WARP; warp++)
        all = join(all, parts[warp]);
    team_sync();
    return all;
}

SMALL lanes team_sum(lanes a) {
    return across_team(
        a, [](double x, double y) { return x + y; });
}

SMALL lanes team_max(lanes a) {
    return across_team(
        a, [](double x, double y) { return fmax(x, y); });
}

#endif
