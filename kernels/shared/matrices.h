/* Many matrices of one shape, and what one thread does with one of them. */
#ifndef C3L_KERNELS_SHARED_MATRICES_H
#define C3L_KERNELS_SHARED_MATRICES_H

#include "kernels/shared/accuracy.h"
#include "kernels/shared/portable.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* A view of float64 numbers in a back end's memory, with any steps. */
typedef struct matrices {
    double *data;
    int64_t count, rows, cols;
    int64_t item_step, row_step, col_step;
} matrices;

/* How far L L' may be from a covariance, relative to its variances: about float32's round-off. */
#define ROOT_MISFIT 4e-6

PORTABLE double *entry_of(matrices X, int64_t item, int64_t i, int64_t j) {
    return X.data + item * X.item_step + i * X.row_step + j * X.col_step;
}

/* fmax, which on the CPU is a library call. */
PORTABLE double larger_of(double a, double b) {
    return a > b ? a : b;
}

/* The first `count` terms of (L L')[i, j]. */
PORTABLE double row_product(matrices L, int64_t item, int64_t i, int64_t j, int64_t count) {
    double total = 0;
    for (int64_t k = 0; k < count; k++)
        total += *entry_of(L, item, i, k) * *entry_of(L, item, j, k);
    return total;
}

/* Cholesky's method for a matrix that may be singular. Each variance is multiplied by `inflation`
 * and raised by `shift`, and no row of L may pass its variance, whatever a tiny pivot asks. */
PORTABLE void clamped_cholesky(matrices X, matrices L, int64_t item, double inflation,
                               double shift) {
    for (int64_t i = 0; i < X.rows; i++) {
        double left = larger_of(*entry_of(X, item, i, i) * inflation + shift, 0.0);
        for (int64_t j = 0; j < i; j++) {
            double pivot = *entry_of(L, item, j, j);
            double rest = *entry_of(X, item, i, j) - row_product(L, item, i, j, j);
            double value = pivot > 0 ? rest / pivot : 0;
            value = value * value > left ? copysign(sqrt(left), value) : value;
            left = larger_of(left - value * value, 0.0);
            *entry_of(L, item, i, j) = value;
            *entry_of(L, item, j, i) = 0;
        }
        *entry_of(L, item, i, i) = sqrt(left);
    }
}

/* Whether |L L' - X| <= relative sqrt(X_ii X_jj) + absolute in every entry. Asymmetry counts only
 * past ROOT_MISFIT, since no inflation would mend it. */
PORTABLE bool root_fits(matrices X, matrices L, int64_t item, double relative, double absolute) {
    bool fits = true;
    for (int64_t i = 0; i < X.rows; i++)
        for (int64_t j = 0; j <= i; j++) {
            double unit = fabs(*entry_of(X, item, i, i));
            unit = j == i ? unit : sqrt(unit) * sqrt(fabs(*entry_of(X, item, j, j)));
            double product = row_product(L, item, i, j, j + 1);
            fits =
                fits && fabs(product - *entry_of(X, item, i, j)) <= relative * unit + absolute &&
                fabs(product - *entry_of(X, item, j, i)) <= larger_of(ROOT_MISFIT * unit, absolute);
        }
    return fits;
}

/* The `root` of core/batched_ops.h, for one item. It inflates the variances as little as round-off
 * demands, each in its own units. Only a matrix that is no covariance in those units is judged by
 * its largest variance, as a stored agent's W may need. */
PORTABLE void item_root(matrices X, matrices L, int64_t item) {
    if (X.rows == 1) {
        double variance = *entry_of(X, item, 0, 0);
        *entry_of(L, item, 0, 0) =
            variance >= 0 && isfinite(variance) ? sqrt(variance) : (double)NAN;
        return;
    }
    double round_off = COMPUTING_ERROR * (double)X.rows;
    double largest = 0;
    for (int64_t i = 0; i < X.rows; i++)
        largest = larger_of(*entry_of(X, item, i, i), largest);
    double allowed = ROOT_MISFIT * largest;
    double jitter = round_off;
    for (int attempt = 0; attempt < 6 && isfinite(allowed); attempt++) {
        clamped_cholesky(X, L, item, 1 + jitter, 0);
        if (root_fits(X, L, item, 1.5 * jitter + COMPUTING_ERROR, 0))
            return;
        jitter = fmin(100 * jitter, ROOT_MISFIT / 2);
    }
    for (int attempt = 0; attempt < 2 && isfinite(allowed); attempt++) {
        clamped_cholesky(X, L, item, 1 + round_off, attempt * allowed / 2);
        if (root_fits(X, L, item, 0, allowed))
            return;
    }
    for (int64_t i = 0; i < X.rows; i++)
        for (int64_t j = 0; j < X.rows; j++)
            *entry_of(L, item, i, j) = (double)NAN;
}

#endif
