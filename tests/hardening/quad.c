#include "quad.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

quads quads_of(dense A) {
    quads B = {.rows = A.rows, .cols = A.cols};
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        B.at[i] = A.at[i];
    return B;
}

quads quads_identity(int64_t n) {
    quads identity = {.rows = n, .cols = n};
    for (int64_t i = 0; i < n; i++)
        AT(identity, i, i) = 1;
    return identity;
}

quads quads_transpose(quads A) {
    quads B = {.rows = A.cols, .cols = A.rows};
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        AT(B, i % A.cols, i / A.cols) = A.at[i];
    return B;
}

quads quads_sum(quads A, quad factor, quads B) {
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        A.at[i] += factor * B.at[i];
    return A;
}

quads quads_product(quads A, quads B) {
    quads C = {.rows = A.rows, .cols = B.cols};
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t k = 0; k < A.cols; k++)
            for (int64_t j = 0; j < B.cols; j++)
                AT(C, i, j) += AT(A, i, k) * AT(B, k, j);
    return C;
}

quads quads_congruence(quads A, quads X) {
    quads AX = quads_product(A, X);
    quads C = {.rows = A.rows, .cols = A.rows};
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t j = 0; j <= i; j++) {
            for (int64_t k = 0; k < A.cols; k++)
                AT(C, i, j) += AT(AX, i, k) * AT(A, j, k);
            AT(C, j, i) = AT(C, i, j);
        }
    return C;
}

/* A definite or triangular matrix needs no pivoting. */
quads quads_solve(quads definite, quads B) {
    for (int64_t k = 0; k < B.rows; k++)
        for (int64_t i = 0; i < B.rows; i++) {
            quad factor = i == k ? 0 : AT(definite, i, k) / AT(definite, k, k);
            for (int64_t j = k; j < B.rows; j++)
                AT(definite, i, j) -= factor * AT(definite, k, j);
            for (int64_t j = 0; j < B.cols; j++)
                AT(B, i, j) -= factor * AT(B, k, j);
        }
    for (int64_t i = 0; i < B.rows * B.cols; i++)
        B.at[i] /= AT(definite, i / B.cols, i / B.cols);
    return B;
}

static quad root(quad x) {
    quad guess = sqrtl((long double)x);
    return (guess + x / guess) / 2;
}

quads quads_root(quads definite) {
    quads L = {.rows = definite.rows, .cols = definite.rows};
    for (int64_t i = 0; i < L.rows; i++)
        for (int64_t j = 0; j <= i; j++) {
            quad rest = AT(definite, i, j);
            for (int64_t k = 0; k < j; k++)
                rest -= AT(L, i, k) * AT(L, j, k);
            AT(L, i, j) = i == j ? root(rest) : rest / AT(L, j, j);
        }
    return L;
}

static void turn(quad cosine, quad sine, quad *x, quad *y) {
    quad old_x = *x;
    *x = cosine * old_x - sine * *y;
    *y = sine * old_x + cosine * *y;
}

/* One of Jacobi's rotations, unless the entry is already nothing beside its diagonal. */
static bool decouple(quads *A, int64_t p, int64_t q) {
    quad twice = 2 * AT(*A, p, q);
    if (!(fabsl((long double)(twice * twice)) >
          1e-40L * fabsl((long double)(AT(*A, p, p) * AT(*A, q, q)))))
        return false;
    quad gap = AT(*A, q, q) - AT(*A, p, p);
    quad span = root(gap * gap + twice * twice);
    quad tangent = twice / (gap < 0 ? gap - span : gap + span);
    quad cosine = 1 / root(1 + tangent * tangent);
    for (int64_t k = 0; k < A->rows; k++)
        turn(cosine, tangent * cosine, &AT(*A, k, p), &AT(*A, k, q));
    for (int64_t k = 0; k < A->rows; k++)
        turn(cosine, tangent * cosine, &AT(*A, p, k), &AT(*A, q, k));
    AT(*A, p, q) = AT(*A, q, p) = 0;
    return true;
}

static int descending(const void *left, const void *right) {
    const quad *x = left, *y = right;
    return (*x < *y) - (*x > *y);
}

quads quads_eigenvalues(quads symmetric) {
    for (bool moving = true; moving;) {
        moving = false;
        for (int64_t q = 0; q < symmetric.rows; q++)
            for (int64_t p = 0; p < q; p++)
                moving |= decouple(&symmetric, p, q);
    }
    quads values = {.rows = symmetric.rows, .cols = 1};
    for (int64_t i = 0; i < values.rows; i++)
        values.at[i] = AT(symmetric, i, i);
    qsort(values.at, (size_t)values.rows, sizeof(quad), descending);
    return values;
}

quad quads_trace(quads A) {
    quad total = 0;
    for (int64_t i = 0; i < A.rows; i++)
        total += AT(A, i, i);
    return total;
}

long double quads_norm(quads A) {
    long double total = 0;
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        total += (long double)A.at[i] * (long double)A.at[i];
    return sqrtl(total);
}
