/* Loading a caller's arrays, with a check of their values. A failure names the entry. */
#ifndef C3L_LINALG_LOADING_H
#define C3L_LINALG_LOADING_H

#include "linalg/algebra.h"

/* For an array of rank 2, with the shape of `to`. */
void load_finite(backend *be, const char *name, c3l_array from, matrix to);
matrix scratch_finite(backend *be, const char *name, c3l_array from);
/* The same for a square `to`, where one number is a multiple of I and a vector is a diagonal. */
void load_square(backend *be, const char *name, c3l_array from, matrix *to);

/* By bisection, in a matrix that is not sound as a whole. */
int64_t first_faulty_row(backend *be, matrix A, bool (*is_sound)(backend *be, matrix rows));

#endif
