/* Systems with one state and one output, one a thread. */
#include "kernels/cuda/single_lane.h"

#include "kernels/shared/small/scalar_system.h"

static __global__ void solve_scalars(const __grid_constant__ batch work, bool *certain) {
    int64_t item = FIRST(x);
    if (item >= work.count)
        return;
    scalar_steady steady =
        solve_scalar_system(number_or_one(work.in[IN_A], item), number_or_one(work.in[IN_C], item),
                            number_or_one(work.in[IN_Q], item), number_or_one(work.in[IN_R], item),
                            number_or_one(work.in[IN_LOSS_WEIGHT], item));
    write_if_wanted(work.out[OUT_LOSS_KALMAN], item, steady.loss_kalman);
    write_if_wanted(work.out[OUT_VARIANCES], item, steady.variance);
    certain[item] = steady.certain;
}

cudaError_t launch_scalars(cudaStream_t stream, const batch *work, bool *certain) {
    return LAUNCH(solve_scalars, pieces_of(work->count, BLOCK_THREADS), BLOCK_THREADS, 0, stream,
                  *work, certain);
}
