/* Small host matrices and textbook algorithms, independent of the library.
 * Their memory lasts until the test's process ends. */
#ifndef C3L_TESTS_DENSE_H
#define C3L_TESTS_DENSE_H

#include <c3l/array.h>

/* Row-major. */
typedef struct dense {
    double *at;
    int64_t rows, cols;
} dense;

#define AT(A, i, j) ((A).at[(i) * (A).cols + (j)])

dense dense_zeros(int64_t rows, int64_t cols);
dense dense_identity(int64_t n);
dense dense_of(int64_t rows, int64_t cols, const double *entries);
dense dense_from_view(c3l_array view); /* float64 on the host, of rank 0 to 2 */
c3l_array dense_view(dense A);

/* `seed` is the generator's state, and advances. */
double random_uniform(uint64_t *seed);
dense dense_gaussian(int64_t rows, int64_t cols, uint64_t *seed);
dense dense_rotation(int64_t n, uint64_t *seed);
dense dense_covariance(int64_t n, uint64_t *seed); /* well conditioned */
dense dense_stable(int64_t n, uint64_t *seed);     /* not normal, with a 2-norm of 0.9 */

void put_block(dense from, dense to, int64_t row, int64_t col);
dense dense_block(dense from, int64_t row, int64_t col, int64_t rows, int64_t cols);
dense dense_transpose(dense A);
dense dense_scaled(double factor, dense A);
dense dense_sum(dense A, double factor, dense B); /* A + factor B */
dense dense_product(dense A, dense B);
dense dense_congruence(dense A, dense X); /* A X A' */
dense dense_solve(dense A, dense B);
double dense_trace(dense A);
double dense_norm(dense A);
/* |A - expected| / |expected| in the Frobenius norm; absolute if `expected` is zero. */
double dense_error(dense A, dense expected);

#endif
