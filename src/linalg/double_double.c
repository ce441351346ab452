/* A product is Ozaki's error-free splitting: the leading bits of two matrices multiply without
 * rounding in any GEMM, and the rest is 2^20 times smaller. It costs three GEMMs. */
#include "linalg/double_double.h"

double_double dd_zeros(backend *be, int64_t rows, int64_t cols) {
    double_double C = {scratch(be, rows, cols), scratch(be, rows, cols)};
    fill(be, 0, C.high);
    fill(be, 0, C.low);
    return C;
}

void dd_assign(backend *be, double_double from, double_double to) {
    copy(be, from.high, to.high);
    copy(be, from.low, to.low);
}

double_double dd_copy(backend *be, matrix A) {
    double_double C = {scratch_copy(be, A), scratch_like(be, A)};
    fill(be, 0, C.low);
    return C;
}

/* Moves all of C.low that fits into C.high. */
static void normalize(backend *be, double_double C, matrix spare) {
    sum_errors(be, C.high, C.low, spare);
    add(be, 1, C.low, C.high);
    copy(be, spare, C.low);
}

void dd_add(backend *be, double sign, matrix A, double_double C) {
    int64_t start = mark(be);
    matrix term = scratch_like(be, A);
    scale_into(be, sign, A, term);
    sum_errors(be, C.high, term, term);
    add(be, sign, A, C.high);
    add(be, 1, term, C.low);
    normalize(be, C, term);
    release_to(be, start);
}

/* Powers of two s that give column k of A diag(s) and row k of diag(s)^-1 B the same size. Without
 * them, states in small units would have no leading bits. */
static matrix inner_balance(backend *be, matrix A, matrix B) {
    matrix factors = scratch(be, A.cols, 1);
    matrix A_sizes = scratch(be, A.cols, 1);
    column_maxima(be, A, A_sizes);
    column_maxima(be, transposed(B), factors);
    divide_entries(be, factors, A_sizes, factors);
    sqrt_entries(be, factors, factors);
    powers_of_two_above(be, factors, factors);
    return factors;
}

/* diag(factors) B as `high`, with few enough bits in each column that a sum of B.rows products of
 * two such numbers is exact, plus `low`. */
static double_double split_columns(backend *be, matrix factors, double_double B) {
    double_double parts = {scratch_like(be, B.high), scratch_like(be, B.high)};
    int64_t start = mark(be);
    matrix ranges = scratch(be, B.high.cols, 1);
    double levels = exp2(floor((53 - log2((double)B.high.rows)) / 2));
    scale_rows(be, factors, B.high, parts.low);
    column_maxima(be, parts.low, ranges);
    powers_of_two_above(be, ranges, ranges);
    round_entries(be, parts.low, transposed(repeated(ranges, B.high.rows)), levels, parts.high);
    add(be, -1, parts.high, parts.low);
    if (B.low.data) {
        matrix tail = scratch_like(be, B.low);
        scale_rows(be, factors, B.low, tail);
        add(be, 1, tail, parts.low);
    }
    release_to(be, start);
    return parts;
}

void dd_add_product(backend *be, double sign, double_double A, double_double B, double_double C) {
    int64_t start = mark(be);
    matrix factors = inner_balance(be, A.high, B.high);
    double_double left = dd_transposed(split_columns(be, factors, dd_transposed(A)));
    invert_entries(be, factors, factors);
    double_double right = split_columns(be, factors, B);

    matrix leading = scratch_like(be, C.high);
    gemm(be, 1, left.high, right.high, 0, leading);
    gemm(be, sign, left.high, right.low, 1, C.low);
    add(be, 1, right.low, right.high);
    gemm(be, sign, left.low, right.high, 1, C.low);
    dd_add(be, sign, leading, C);
    release_to(be, start);
}

double_double dd_product(backend *be, double_double A, double_double B) {
    double_double C = dd_zeros(be, A.high.rows, B.high.cols);
    dd_add_product(be, 1, A, B, C);
    return C;
}

/* The two products that the first splitting leaves are split again. */
void dd_add_fine_product(backend *be, double sign, double_double A, double_double B,
                         double_double C) {
    int64_t start = mark(be);
    matrix factors = inner_balance(be, A.high, B.high);
    double_double left = dd_transposed(split_columns(be, factors, exactly(transposed(A.high))));
    invert_entries(be, factors, factors);
    double_double right = split_columns(be, factors, exactly(B.high));

    dd_add(be, sign, product(be, left.high, right.high), C);
    dd_add_product(be, sign, exactly(left.high), exactly(right.low), C);
    add(be, 1, right.low, right.high);
    dd_add_product(be, sign, exactly(left.low), exactly(right.high), C);
    if (A.low.data)
        dd_add(be, sign, product(be, A.low, B.high), C);
    if (B.low.data)
        dd_add(be, sign, product(be, A.high, B.low), C);
    release_to(be, start);
}

double_double dd_fine_product(backend *be, double_double A, double_double B) {
    double_double C = dd_zeros(be, A.high.rows, B.high.cols);
    dd_add_fine_product(be, 1, A, B, C);
    return C;
}

void dd_divide(backend *be, matrix L, matrix inverse, double_double B) {
    enum { CORRECTIONS = 2 };
    int64_t start = mark(be);
    double_double Y = dd_copy(be, product(be, inverse, B.high));
    double_double E = dd_copy(be, B.high);
    for (int pass = 0; pass < CORRECTIONS; pass++) {
        dd_assign(be, B, E);
        dd_add_fine_product(be, -1, exactly(L), Y, E);
        dd_add(be, 1, product(be, inverse, E.high), Y);
    }
    dd_assign(be, Y, B);
    release_to(be, start);
}
