/* A warp as the unit that takes one point. For .cu files alone. */
#ifndef C3L_KERNELS_CUDA_WARP_H
#define C3L_KERNELS_CUDA_WARP_H

#include "kernels/cuda/launch.h"

#define LANE (threadIdx.x % WARP)

/* Every lane gets the same bits, since a + b is b + a. */
static __device__ __forceinline__ double sum_over_warp(double own) {
    for (int bit = WARP / 2; bit > 0; bit /= 2)
        own += __shfl_xor_sync(WHOLE_WARP, own, bit);
    return own;
}

#endif
