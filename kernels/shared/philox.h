/* Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3".
 *
 * A draw depends on its seed, stream and position alone, so no batch size, thread count or number
 * of ranks changes it. */
#ifndef C3L_KERNELS_SHARED_PHILOX_H
#define C3L_KERNELS_SHARED_PHILOX_H

#include "kernels/shared/portable.h"

#include <math.h>
#include <stdint.h>

typedef struct philox_block {
    uint32_t word[4];
} philox_block;

typedef struct normal_pair {
    double first, second;
} normal_pair;

PORTABLE philox_block philox_round(philox_block in, uint32_t key_low, uint32_t key_high) {
    uint64_t left = (uint64_t)0xD2511F53U * in.word[0];
    uint64_t right = (uint64_t)0xCD9E8D57U * in.word[2];
    philox_block out = {{(uint32_t)(right >> 32) ^ in.word[1] ^ key_low, (uint32_t)right,
                         (uint32_t)(left >> 32) ^ in.word[3] ^ key_high, (uint32_t)left}};
    return out;
}

/* 128 random bits. The seed is the key; the counter is the position, then the stream. */
PORTABLE philox_block philox_bits(uint64_t seed, uint64_t stream, uint64_t position) {
    philox_block bits = {{(uint32_t)position, (uint32_t)(position >> 32), (uint32_t)stream,
                          (uint32_t)(stream >> 32)}};
    for (uint32_t i = 0; i < 10; i++)
        bits = philox_round(bits, (uint32_t)seed + i * 0x9E3779B9U,
                            (uint32_t)(seed >> 32) + i * 0xBB67AE85U);
    return bits;
}

/* Strictly between 0 and 1: the middle of one of 2^52 equal parts. */
PORTABLE double philox_uniform(uint32_t low, uint32_t high) {
    uint64_t part = ((uint64_t)high << 32 | low) >> 12;
    return ((double)part + 0.5) * 0x1p-52;
}

/* Two independent standard normal numbers, by Box and Muller's method. */
PORTABLE normal_pair philox_normals(uint64_t seed, uint64_t stream, uint64_t position) {
    philox_block bits = philox_bits(seed, stream, position);
    double radius = sqrt(-2 * log(philox_uniform(bits.word[0], bits.word[1])));
    double angle = 6.283185307179586477 * philox_uniform(bits.word[2], bits.word[3]);
    normal_pair pair = {radius * cos(angle), radius * sin(angle)};
    return pair;
}

#endif
