/* Blocks of long vectors, whose rows may be spread over the parts of a job. */
#ifndef C3L_LINALG_TALL_H
#define C3L_LINALG_TALL_H

#include "core/collective.h"
#include "linalg/algebra.h"

/* This part's share of the rows. */
typedef struct row_space {
    backend *be;
    collective *parts;
    int64_t rows, first_row, total_rows;
} row_space;

/* Whether every part is still well. Each asks before it does anything that the others wait for. */
bool all_well(const row_space *space);

/* Replace a number, or a small matrix, by its sum over the parts. */
double sum_over_parts(const row_space *space, double value);
void sum_matrix_over_parts(const row_space *space, matrix X);

/* C = A'B, and the square of the Frobenius norm. */
void tall_product(const row_space *space, matrix A, matrix B, matrix C);
double tall_squares(const row_space *space, matrix A);

/* The draws depend on `stream` and on each row's place in the whole. Normal ones, for a
 * column-major X, miss no direction; signs miss a few, and have the least variance. */
void draw_normals(const row_space *space, int64_t stream, matrix X);
void draw_signs(const row_space *space, int64_t stream, matrix X);

/* Gives each column that is not zero the norm 1, and returns the norms in scratch. */
matrix normalize_columns(const row_space *space, matrix X);

/* Overwrites a column-major X with an orthonormal basis of what it adds to the orthonormal columns
 * of `basis`, and returns how many columns that takes. */
int64_t orthonormalize(const row_space *space, matrix basis, matrix X);

#endif
