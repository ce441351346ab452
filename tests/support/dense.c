#include "support/dense.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

/* Keeps every matrix reachable, so that the leak checker reports only the library's memory. */
static struct kept {
    struct kept *next;
    double entries[];
} * all_matrices;

dense dense_zeros(int64_t rows, int64_t cols) {
    struct kept *memory = calloc(1, sizeof *memory + (size_t)(rows * cols) * sizeof(double));
    if (!memory)
        abort();
    memory->next = all_matrices;
    all_matrices = memory;
    return (dense){memory->entries, rows, cols};
}

dense dense_identity(int64_t n) {
    dense identity = dense_zeros(n, n);
    for (int64_t i = 0; i < n; i++)
        AT(identity, i, i) = 1;
    return identity;
}

dense dense_from_view(c3l_array view) {
    dense A = dense_zeros(view.rank > 0 ? view.shape[0] : 1, view.rank > 1 ? view.shape[1] : 1);
    const double *entries = view.data;
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t j = 0; j < A.cols; j++)
            AT(A, i, j) = entries[i * view.strides[0] + j * view.strides[1]];
    return A;
}

dense dense_of(int64_t rows, int64_t cols, const double *entries) {
    return dense_from_view(c3l_array_row_major(entries, rows, cols, cols));
}

c3l_array dense_view(dense A) {
    return c3l_array_row_major(A.at, A.rows, A.cols, A.cols);
}

double random_uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*seed ^ (*seed >> 29)) * 0xbf58476d1ce4e5b9U;
    return ((double)(mixed >> 12) + 0.5) * 0x1p-52;
}

dense dense_gaussian(int64_t rows, int64_t cols, uint64_t *seed) {
    dense A = dense_zeros(rows, cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        double radius = sqrt(-2 * log(random_uniform(seed)));
        A.at[i] = radius * cos(2 * M_PI * random_uniform(seed));
    }
    return A;
}

static long double row_product(dense A, int64_t i, dense B, int64_t j) {
    long double total = 0;
    for (int64_t k = 0; k < A.cols; k++)
        total += (long double)AT(A, i, k) * AT(B, j, k);
    return total;
}

/* Gram-Schmidt, twice over. */
dense dense_rotation(int64_t n, uint64_t *seed) {
    dense U = dense_gaussian(n, n, seed);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t visit = 0; visit < 2 * i; visit++) {
            double overlap = (double)row_product(U, i, U, visit % i);
            for (int64_t k = 0; k < n; k++)
                AT(U, i, k) -= overlap * AT(U, visit % i, k);
        }
        double length = sqrt((double)row_product(U, i, U, i));
        for (int64_t k = 0; k < n; k++)
            AT(U, i, k) /= length;
    }
    return U;
}

dense dense_covariance(int64_t n, uint64_t *seed) {
    dense G = dense_gaussian(n, n, seed);
    return dense_sum(dense_identity(n), 1.0 / (double)n, dense_product(G, dense_transpose(G)));
}

dense dense_stable(int64_t n, uint64_t *seed) {
    dense singular_values = dense_zeros(n, n);
    for (int64_t i = 0; i < n; i++)
        AT(singular_values, i, i) = 0.9 - 0.6 * (double)i / (double)n;
    dense left = dense_product(dense_rotation(n, seed), singular_values);
    return dense_product(left, dense_rotation(n, seed));
}

dense dense_transpose(dense A) {
    return dense_from_view(c3l_array_column_major(A.at, A.cols, A.rows, A.cols));
}

dense dense_scaled(double factor, dense A) {
    return dense_sum(dense_zeros(A.rows, A.cols), factor, A);
}

dense dense_sum(dense A, double factor, dense B) {
    cr_assert(A.rows == B.rows && A.cols == B.cols);
    dense C = dense_zeros(A.rows, A.cols);
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        C.at[i] = A.at[i] + factor * B.at[i];
    return C;
}

dense dense_product(dense A, dense B) {
    cr_assert(A.cols == B.rows);
    dense C = dense_zeros(A.rows, B.cols);
    dense B_columns = dense_transpose(B);
    for (int64_t i = 0; i < C.rows; i++)
        for (int64_t j = 0; j < C.cols; j++)
            AT(C, i, j) = (double)row_product(A, i, B_columns, j);
    return C;
}

dense dense_congruence(dense A, dense X) {
    return dense_product(dense_product(A, X), dense_transpose(A));
}

static void swap_rows(dense A, int64_t i, int64_t j) {
    for (int64_t k = 0; k < A.cols; k++) {
        double held = AT(A, i, k);
        AT(A, i, k) = AT(A, j, k);
        AT(A, j, k) = held;
    }
}

static void subtract_row(dense A, int64_t from, double factor, int64_t row) {
    for (int64_t k = 0; k < A.cols; k++)
        AT(A, from, k) -= factor * AT(A, row, k);
}

/* Gauss-Jordan elimination with row pivoting. */
dense dense_solve(dense A, dense B) {
    A = dense_scaled(1, A);
    B = dense_scaled(1, B);
    for (int64_t k = 0; k < A.rows; k++) {
        int64_t pivot = k;
        for (int64_t i = k; i < A.rows; i++)
            pivot = fabs(AT(A, i, k)) > fabs(AT(A, pivot, k)) ? i : pivot;
        swap_rows(A, k, pivot);
        swap_rows(B, k, pivot);
        for (int64_t i = 0; i < A.rows; i++) {
            double factor = i == k ? 0 : AT(A, i, k) / AT(A, k, k);
            subtract_row(A, i, factor, k);
            subtract_row(B, i, factor, k);
        }
    }
    for (int64_t i = 0; i < B.rows; i++)
        for (int64_t j = 0; j < B.cols; j++)
            AT(B, i, j) /= AT(A, i, i);
    return B;
}

double dense_trace(dense A) {
    long double total = 0;
    for (int64_t i = 0; i < A.rows; i++)
        total += AT(A, i, i);
    return (double)total;
}

double dense_norm(dense A) {
    long double total = 0;
    for (int64_t i = 0; i < A.rows; i++)
        total += row_product(A, i, A, i);
    return (double)sqrtl(total);
}

double dense_error(dense A, dense expected) {
    double size = dense_norm(expected);
    return dense_norm(dense_sum(A, -1, expected)) / (size > 0 ? size : 1);
}

void put_block(dense from, dense to, int64_t row, int64_t col) {
    for (int64_t i = 0; i < from.rows; i++)
        for (int64_t j = 0; j < from.cols; j++)
            AT(to, row + i, col + j) = AT(from, i, j);
}

dense dense_block(dense from, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    dense part = dense_zeros(rows, cols);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            AT(part, i, j) = AT(from, row + i, col + j);
    return part;
}
