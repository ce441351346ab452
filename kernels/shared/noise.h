/* The normal draws of agents and simulated systems. */
#ifndef C3L_KERNELS_SHARED_NOISE_H
#define C3L_KERNELS_SHARED_NOISE_H

#include "kernels/shared/logarithm.h"
#include "kernels/shared/philox.h"

/* Part of an endless table of draws, which has `width` rows and a column for each step of each run.
 * Column j of the part is step first_step + j / runs of run first_run + j % runs. */
typedef struct noise {
    uint64_t seed;
    int64_t source; /* sources are independent */
    int64_t width, first_row;
    int64_t first_step, first_run, runs;
} noise;

/* Rows 2 k and 2 k + 1 of the table are a pair. These count the pairs that a part touches. */
PORTABLE int64_t noise_pairs(noise part, int64_t rows) {
    return (part.first_row % 2 + rows + 1) / 2;
}

PORTABLE uint64_t noise_stream(noise part, int64_t run) {
    return (uint64_t)part.source << 56 | (uint64_t)(part.first_run + run);
}

PORTABLE uint64_t noise_position(noise part, int64_t step, int64_t pair) {
    return (uint64_t)(part.first_step + step) * (uint64_t)((part.width + 1) / 2) +
           (uint64_t)(part.first_row / 2 + pair);
}

/* philox_uniform, without a conversion from a 64-bit integer, which AVX2 lacks. */
PORTABLE double uniform_of(uint32_t low, uint32_t high) {
    return from_bits(bits_of(1.0) | ((uint64_t)high << 32 | low) >> 12) - 1 + 0x1p-53;
}

/* The cosine and sine of 2 pi turns, for `turns` from 0 to 1: Taylor series within an eighth of a
 * turn of the nearest axis. */
PORTABLE normal_pair point_on_circle(double turns) {
    double quarters = 4 * turns + 0x1p52 - 0x1p52;
    double x = (4 * turns - quarters) * 1.57079632679489661923;
    double cosine = 1;
    double sine = 1;
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
    for (int k = 16; k > 0; k -= 2) {
        cosine = 1 - cosine * (x * x * (1.0 / (k * (k - 1))));
        sine = 1 - sine * (x * x * (1.0 / (k * (k + 1))));
    }
    sine *= x;
    double along = fabs(quarters - 2) - 1;
    double across = (2 - quarters) * (1 - fabs(along));
    normal_pair point = {along * cosine - across * sine, across * cosine + along * sine};
    return point;
}

/* philox_normals to round-off, with no call or branch, so that a loop of them vectorises. */
PORTABLE normal_pair normals_of(philox_block bits) {
    double radius = sqrt(-4 * half_log_ratio(uniform_of(bits.word[0], bits.word[1]), 1.0));
    normal_pair point = point_on_circle(uniform_of(bits.word[2], bits.word[3]));
    normal_pair pair = {radius * point.first, radius * point.second};
    return pair;
}

#endif
