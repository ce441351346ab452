/* Functions of matrices, entry by entry. The result C may be the same view as an operand. */
#ifndef C3L_LINALG_ENTRYWISE_H
#define C3L_LINALG_ENTRYWISE_H

#include "core/workspace.h"

void map(backend *be, map_function function, double p, double q, matrix A, matrix B, matrix C);

static inline void fill(backend *be, double value, matrix C) {
    map(be, MAP_CONSTANT, value, 0, no_matrix(), no_matrix(), C);
}

/* c = p a + q */
static inline void affine(backend *be, double p, matrix A, double q, matrix C) {
    map(be, MAP_AFFINE, p, q, A, no_matrix(), C);
}

/* c = p a + q b */
static inline void combine(backend *be, double p, matrix A, double q, matrix B, matrix C) {
    map(be, MAP_COMBINE, p, q, A, B, C);
}

static inline void multiply_entries(backend *be, matrix A, matrix B, matrix C) {
    map(be, MAP_PRODUCT, 1, 0, A, B, C);
}

static inline void divide_entries(backend *be, matrix A, matrix B, matrix C) {
    map(be, MAP_QUOTIENT, 0, 0, A, B, C);
}

static inline void abs_entries(backend *be, matrix A, matrix C) {
    map(be, MAP_MAGNITUDE, 0, 0, A, no_matrix(), C);
}

static inline void sqrt_entries(backend *be, matrix A, matrix C) {
    map(be, MAP_ROOT, 0, 0, A, no_matrix(), C);
}

static inline void invert_entries(backend *be, matrix A, matrix C) {
    map(be, MAP_RECIPROCAL, 0, 0, A, no_matrix(), C);
}

/* c = sqrt(|a| + floor) */
static inline void sqrt_magnitudes(backend *be, matrix A, double floor, matrix C) {
    map(be, MAP_DEVIATION, floor, 0, A, no_matrix(), C);
}

/* c = min(a, most) */
static inline void cap_entries(backend *be, matrix A, double most, matrix C) {
    map(be, MAP_AT_MOST, most, 0, A, no_matrix(), C);
}

/* c = max(a - level, 0), and 0 for NaN */
static inline void excess_over(backend *be, matrix A, double level, matrix C) {
    map(be, MAP_EXCESS, level, 0, A, no_matrix(), C);
}

/* c = a if a > limit, else value */
static inline void replace_up_to(backend *be, matrix A, double limit, double value, matrix C) {
    map(be, MAP_ABOVE_OR_ELSE, limit, value, A, no_matrix(), C);
}

/* c = value if a > limit, else 0 */
static inline void mark_above(backend *be, matrix A, double limit, double value, matrix C) {
    map(be, MAP_CHOOSE, limit, value, A, no_matrix(), C);
}

/* c = the next power of two, or 1 unless a > 0 */
static inline void powers_of_two_above(backend *be, matrix A, matrix C) {
    map(be, MAP_POWER_OF_TWO, 0, 0, A, no_matrix(), C);
}

/* c = a rounded to a multiple of b / levels, both being powers of two */
static inline void round_entries(backend *be, matrix A, matrix B, double levels, matrix C) {
    map(be, MAP_LEADING_BITS, levels, 0, A, B, C);
}

/* c = what rounding drops from a + b */
static inline void sum_errors(backend *be, matrix A, matrix B, matrix C) {
    map(be, MAP_SUM_ERROR, 0, 0, A, B, C);
}

/* c = log(a / unit) / 2, or -infinity unless a > 0 */
static inline void half_log_ratios(backend *be, matrix A, double unit, matrix C) {
    map(be, MAP_HEIGHT, unit, 0, A, no_matrix(), C);
}

/* c = 1 - exp(-2 a): the share of a variance that a nats keep */
static inline void shares_kept(backend *be, matrix A, matrix C) {
    map(be, MAP_SHARE_KEPT, 0, 0, A, no_matrix(), C);
}

static inline void positive_part(backend *be, matrix A, matrix C) {
    excess_over(be, A, 0, C);
}

static inline void scale_into(backend *be, double factor, matrix A, matrix C) {
    affine(be, factor, A, 0, C);
}

static inline void scale(backend *be, double factor, matrix A) {
    scale_into(be, factor, A, A);
}

static inline void copy(backend *be, matrix A, matrix C) {
    scale_into(be, 1, A, C);
}

/* Row i, or column i, of A times or over entry i of a vector. */
static inline void scale_rows(backend *be, matrix factors, matrix A, matrix C) {
    multiply_entries(be, A, repeated(factors, A.cols), C);
}

static inline void scale_columns(backend *be, matrix A, matrix factors, matrix C) {
    scale_rows(be, factors, transposed(A), transposed(C));
}

static inline void divide_rows(backend *be, matrix A, matrix divisors, matrix C) {
    divide_entries(be, A, repeated(divisors, A.cols), C);
}

static inline void divide_columns(backend *be, matrix A, matrix divisors, matrix C) {
    divide_rows(be, transposed(A), divisors, transposed(C));
}

#endif
