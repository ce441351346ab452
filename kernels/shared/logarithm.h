/* A logarithm without branches or tables, which a compiler can vectorise as it cannot libm's. */
#ifndef C3L_KERNELS_SHARED_LOGARITHM_H
#define C3L_KERNELS_SHARED_LOGARITHM_H

#include "kernels/shared/portable.h"

#include <stdint.h>
#include <string.h>

PORTABLE uint64_t bits_of(double x) {
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

PORTABLE double from_bits(uint64_t bits) {
    double x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* x = fraction 2^exponent, with the fraction between sqrt(1/2) and sqrt(2). */
typedef struct binary_form {
    double fraction, exponent;
} binary_form;

PORTABLE binary_form binary_form_of(double x) {
    const uint64_t root_half = 0x3fe6a09e667f3bcdU;
    double lift = x < 0x1p-1000 ? 0x1p100 : 1.0;
    uint64_t bits = bits_of(x * lift);
    uint64_t biased = (bits - root_half + bits_of(1.0)) >> 52;
    /* The integer becomes a double by way of the low bits of 2^52. */
    double exponent = from_bits(bits_of(0x1p52) | biased) - (0x1p52 + 1023);
    binary_form form = {from_bits(bits - (biased << 52) + bits_of(1.0)),
                        exponent - (lift > 1 ? 100.0 : 0.0)};
    return form;
}

/* log(a / b) / 2 for positive finite a and b, whose quotient need not be in range. The series is
 * that of atanh s, for s = (f - 1) / (f + 1) under 0.172. */
PORTABLE double half_log_ratio(double a, double b) {
    binary_form above = binary_form_of(a);
    binary_form below = binary_form_of(b);
    double high = above.fraction > 1.4142135623730951 * below.fraction ? 1.0 : 0.0;
    double low = below.fraction > 1.4142135623730951 * above.fraction ? 1.0 : 0.0;
    double top = above.fraction * (1 + low);
    double bottom = below.fraction * (1 + high);
    double s = (top - bottom) / (top + bottom);
    double z = s * s;
    double tail = 1.0 / 13 + z * (1.0 / 15 + z * (1.0 / 17 + z * (1.0 / 19 + z * (1.0 / 21))));
    double series =
        1.0 / 3 + z * (1.0 / 5 + z * (1.0 / 7 + z * (1.0 / 9 + z * (1.0 / 11 + z * tail))));
    double exponent = above.exponent - below.exponent + high - low;
    return exponent * 0.34657359027997265471 + (s + s * z * series);
}

#endif
