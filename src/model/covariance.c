/* Every entry is judged against the deviations of its own row and column, so that a change of a
 * state's units never changes the verdict. */
#include "model/covariance.h"

#include "kernels/shared/accuracy.h"
#include "linalg/roots.h"

#include <float.h>

/* A covariance may come from such things as an inverse, whose round-off grows with its condition.
 * So this much is forgiven in its correlations, which still tells round-off from a mistake. */
static const double ROUND_OFF_FORGIVEN = 1e-10;

rounding rounding_of(c3l_array array) {
    /* A float32 covariance was probably computed in float32, which rounds more than once. */
    return (rounding){array.type == C3L_FLOAT32 ? 4 * FLT_EPSILON : 0, 0};
}

bool require_rounding(c3l_context *context, rounding stored) {
    const double errors[] = {stored.relative, stored.absolute};
    for (int i = 0; i < 2; i++)
        if (!isfinite(errors[i]) || errors[i] < 0)
            fail(&context->error, C3L_INVALID_ARGUMENT,
                 "%s_error is %g, but must be finite and at least 0", i ? "absolute" : "relative",
                 errors[i]);
    return context->error.status == C3L_OK;
}

/* The most by which an entry of X - X' passes relative (|X| + sqrt(x x')), for |X|'s diagonal x. */
static double unexplained_asymmetry(backend *be, matrix X, double relative) {
    int64_t start = mark(be);
    matrix gap = scratch_like(be, X);
    combine(be, 1, X, -1, transposed(X), gap);
    if (largest_magnitude(be, gap) > 0) {
        matrix allowed = scratch_like(be, X);
        matrix deviations = scratch(be, X.rows, 1);
        sqrt_magnitudes(be, diagonal(X), 0, deviations);
        abs_entries(be, X, allowed);
        gemm(be, relative, deviations, transposed(deviations), relative, allowed);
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
    double asymmetry = unexplained_asymmetry(be, *to, stored.relative + ROUND_OFF_FORGIVEN);
    if (asymmetry > 2 * stored.absolute)
        FAIL_ARGUMENT(
            be->error, name, C3L_INVALID_DATA,
            "%s is not symmetric: it differs from its transpose by %.3g; give the whole matrix, "
            "not a factor or one triangle",
            name, asymmetry);
    symmetrize(be, *to);
}

/* Whether X + relative diag(X) + absolute I is semidefinite. */
static bool semidefinite_within(backend *be, matrix X, double relative, double absolute) {
    int64_t start = mark(be);
    matrix shifted = scratch_copy(be, X.is_diagonal ? diagonal(X) : X);
    matrix variances = X.is_diagonal ? shifted : diagonal(shifted);
    affine(be, 1 + relative, variances, absolute + LEAST_VARIANCE, variances);
    bool is_so = X.is_diagonal ? sum_above(be, shifted, 0).count == X.rows
                               : cholesky(be, shifted) && isfinite(norm(be, variances));
    release_to(be, start);
    return is_so;
}

static void refuse_indefinite(backend *be, const char *name, matrix X) {
    matrix values = scratch_copy(be, diagonal(X));
    bool by_variance = sum_above(be, values, -DBL_TRUE_MIN).count < X.rows;
    if (!by_variance)
        eigen(be, scratch_copy(be, X), values);
    cap_entries(be, values, 0, values);
    double worst = largest_magnitude(be, values);
    char cause[64] = "in their own units, its states are correlated by more than 1";
    if (worst > 0)
        (void)snprintf(cause, sizeof cause, "it has the %s %.3g",
                       by_variance && !X.is_diagonal ? "variance" : "eigenvalue", -worst);
    FAIL_ARGUMENT(
        be->error, name, C3L_INVALID_DATA,
        "%s is not positive semidefinite: %s; check its signs and units, or save it with more "
        "digits",
        name, cause);
}

/* Rounding each entry by a share r of itself moves the eigenvalues of the correlations by at most r
 * times their norm; independent absolute errors e move X's by about e sqrt(n). */
void require_semidefinite(backend *be, const char *name, rounding stored, matrix X) {
    double n = (double)X.rows;
    if (semidefinite_within(be, X, ROUND_OFF_FORGIVEN, 0))
        return;
    int64_t start = mark(be);
    double absolute = stored.absolute * fmin(n, 3 * sqrt(n));
    matrix variances = scratch(be, X.rows, 1);
    matrix factors = scratch(be, X.rows, 1);
    affine(be, 1, diagonal(X), absolute, variances);
    sqrt_magnitudes(be, variances, LEAST_VARIANCE, factors);
    invert_entries(be, factors, factors);
    double relative =
        ROUND_OFF_FORGIVEN + stored.relative * fmin(n, scaled_norm(be, factors, X, factors));
    if (!X.is_diagonal && semidefinite_within(be, X, relative, absolute))
        keep_correlations_above(be, 0, variances, X);
    else
        refuse_indefinite(be, name, X);
    release_to(be, start);
}

void load_covariance(backend *be, const char *name, c3l_array from, rounding stored, matrix *to) {
    load_symmetric(be, name, from, stored, to);
    require_semidefinite(be, name, stored, *to);
}
