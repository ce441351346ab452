/* A view of float64 numbers in a back end's memory. Host code never reads through it. */
#ifndef C3L_CORE_MATRIX_H
#define C3L_CORE_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Entry (i, j) is data[i * row_step + j * col_step]. A vector is a matrix with one column, and a
 * matrix that is absent has no data. */
typedef struct matrix {
    double *data;
    int64_t rows, cols;
    int64_t row_step, col_step;
    bool is_diagonal; /* a promise that lets products skip the zeros */
} matrix;

static inline matrix no_matrix(void) {
    matrix none = {NULL, 0, 0, 0, 0, false};
    return none;
}

static inline matrix column_major(double *data, int64_t rows, int64_t cols, int64_t leading) {
    matrix A = {data, rows, cols, 1, leading, false};
    return A;
}

static inline matrix transposed(matrix A) {
    matrix flipped = {A.data, A.cols, A.rows, A.col_step, A.row_step, A.is_diagonal};
    return flipped;
}

static inline matrix block(matrix A, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    double *start = A.data ? A.data + row * A.row_step + col * A.col_step : NULL;
    matrix part = {start, rows, cols, A.row_step, A.col_step, false};
    return part;
}

static inline matrix columns(matrix A, int64_t first, int64_t count) {
    return block(A, 0, first, A.rows, count);
}

static inline matrix top_rows(matrix A, int64_t count) {
    return block(A, 0, 0, count, A.cols);
}

static inline matrix diagonal(matrix A) {
    matrix entries = {A.data, A.rows, 1, A.row_step + A.col_step, 1, false};
    return entries;
}

/* The vector v as every one of `count` columns; for reading only. */
static inline matrix repeated(matrix v, int64_t count) {
    matrix copies = {v.data, v.rows, count, v.row_step, 0, false};
    return copies;
}

static inline void swap(matrix *A, matrix *B) {
    matrix held = *A;
    *A = *B;
    *B = held;
}

static inline bool is_empty(matrix A) {
    return A.rows == 0 || A.cols == 0;
}

static inline bool same_view(matrix A, matrix B) {
    return A.data == B.data && A.rows == B.rows && A.cols == B.cols && A.row_step == B.row_step &&
           A.col_step == B.col_step;
}

/* BLAS takes a matrix that is column-major or the transpose of one. */
static inline bool is_column_major(matrix A) {
    return A.row_step == 1 && A.col_step >= A.rows;
}

static inline int leading_dimension(matrix A) {
    return (int)(is_column_major(A) ? A.col_step : A.row_step);
}

#endif
