#include "model/covariance.h"

#include "kernels/shared/accuracy.h"
#include "linalg/roots.h"

#include <float.h>

/* Asymmetry comes from such things as an inverse, whose round-off grows with its condition. Taking
 * the symmetric part is harmless, so this only has to tell round-off from a mistake. */
static const double ASYMMETRY_FORGIVEN = 1e-10;

rounding rounding_of(c3l_array array) {
    /* A float32 covariance was probably computed in float32, which rounds more than once. */
    return (rounding){array.type == C3L_FLOAT32 ? 4 * FLT_EPSILON : 0, 0};
}

/* By how much each |X - X'| passes relative (|X| + sqrt(x x')), for the diagonal x of |X|. */
static double unexplained_asymmetry(backend *be, matrix X, double relative) {
    int64_t start = mark(be);
    matrix gap = scratch_like(be, X);
    combine(be, 1, X, -1, transposed(X), gap);
    if (relative > 0) {
        matrix allowed = scratch_like(be, X);
        matrix root = scratch(be, X.rows, 1);
        abs_entries(be, diagonal(X), root);
        sqrt_entries(be, root, root);
        abs_entries(be, X, allowed);
        gemm(be, relative, root, transposed(root), relative, allowed);
        add(be, -1, allowed, gap);
        positive_part(be, gap, gap);
    }
    double worst = largest_magnitude(be, gap);
    release_to(be, start);
    return worst;
}

static bool is_diagonal(backend *be, matrix X) {
    int64_t start = mark(be);
    matrix kept = scratch_copy(be, diagonal(X));
    fill(be, 0, diagonal(X));
    bool only_zeros = largest_magnitude(be, X) == 0;
    copy(be, kept, diagonal(X));
    release_to(be, start);
    return only_zeros;
}

void load_symmetric(backend *be, const char *name, c3l_array from, rounding stored, matrix *to) {
    load_square(be, name, from, to);
    to->is_diagonal = to->is_diagonal || is_diagonal(be, *to);
    if (to->is_diagonal)
        return;
    double forgiven = 2 * stored.absolute + ASYMMETRY_FORGIVEN * largest_magnitude(be, *to);
    double asymmetry = unexplained_asymmetry(be, *to, stored.relative);
    if (asymmetry > forgiven)
        fail(be->error, C3L_INVALID_DATA,
             "%s is not symmetric: it differs from its transpose by %.3g; give the whole matrix, "
             "not a factor or one triangle",
             name, asymmetry);
    symmetrize(be, *to);
}

/* Whether X + diag(margin) is positive definite. */
static bool definite_within(backend *be, matrix X, matrix margin) {
    int64_t start = mark(be);
    matrix shifted = scratch_copy(be, X.is_diagonal ? diagonal(X) : X);
    add(be, 1, margin, X.is_diagonal ? shifted : diagonal(shifted));
    bool definite =
        X.is_diagonal ? sum_above(be, shifted, 0).count == X.rows : cholesky(be, shifted);
    release_to(be, start);
    return definite;
}

/* 1 / sqrt(x + floor) for the diagonal x, or 1 where that is not positive. */
static matrix correlation_scale(backend *be, matrix X, double floor) {
    matrix factors = scratch(be, X.rows, 1);
    affine(be, 1, diagonal(X), floor, factors);
    replace_up_to(be, factors, 0, 1, factors);
    sqrt_entries(be, factors, factors);
    invert_entries(be, factors, factors);
    return factors;
}

/* Works on X's correlations, so that each entry moves by its own scale. */
static void remove_negative_part(backend *be, matrix X, matrix factors) {
    scale_rows(be, factors, X, X);
    scale_columns(be, X, factors, X);
    keep_eigenvalues_above(be, 0, X);
    divide_rows(be, X, factors, X);
    divide_columns(be, X, factors, X);
    symmetrize(be, X);
}

static void refuse_indefinite(backend *be, const char *name, matrix X) {
    matrix values = scratch(be, X.rows, 1);
    if (X.is_diagonal)
        copy(be, diagonal(X), values);
    else
        eigen(be, scratch_copy(be, X), values);
    cap_entries(be, values, 0, values);
    fail(be->error, C3L_INVALID_DATA,
         "%s is not positive semidefinite: it has the eigenvalue %.3g; check its signs and units, "
         "or save it with more digits",
         name, -largest_magnitude(be, values));
}

/* Rounding each entry by a share r of itself moves the eigenvalues of the correlations by at most r
 * times their norm; independent absolute errors e move X's by about e sqrt(n). */
static void repair_or_refuse(backend *be, const char *name, matrix X, rounding stored,
                             matrix margin, double floor) {
    double n = (double)X.rows;
    double absolute = stored.absolute * fmin(n, 3 * sqrt(n));
    matrix factors = correlation_scale(be, X, floor + absolute);
    double relative = stored.relative * fmin(n, scaled_norm(be, factors, X, factors));
    affine(be, relative, diagonal(X), floor + absolute, margin);
    if (!X.is_diagonal && definite_within(be, X, margin))
        remove_negative_part(be, X, factors);
    else
        refuse_indefinite(be, name, X);
}

void load_covariance(backend *be, const char *name, c3l_array from, rounding stored, matrix *to) {
    load_symmetric(be, name, from, stored, to);
    int64_t start = mark(be);
    double floor = COMPUTING_ERROR * (double)to->rows * largest_magnitude(be, *to);
    matrix margin = scratch(be, to->rows, 1);
    fill(be, floor, margin);
    if (floor > 0 && !definite_within(be, *to, margin))
        repair_or_refuse(be, name, *to, stored, margin, floor);
    if (to->is_diagonal)
        positive_part(be, diagonal(*to), diagonal(*to));
    release_to(be, start);
}
