/* The entry points of <c3l/equations.h>: check, load, solve, store. */
#include "core/options.h"
#include "equations/dense/riccati.h"
#include "equations/dense/stein.h"
#include "equations/jobs.h"
#include "model/covariance.h"

#include <c3l/equations.h>

static void deliver(backend *be, verdict result, matrix solution, c3l_array X, double *residual) {
    store(be, "X", solution, X);
    if (residual && !failed(be))
        *residual = result.residual;
}

static bool is_symmetric(backend *be, matrix Q) {
    int64_t start = mark(be);
    matrix gap = scratch_like(be, Q);
    combine(be, 1, Q, -1, transposed(Q), gap);
    bool symmetric = largest_magnitude(be, gap) == 0;
    release_to(be, start);
    return symmetric;
}

c3l_status c3l_lyapunov_solve(c3l_context *context, c3l_array A, c3l_array Q,
                              const c3l_options *options, c3l_array X, double *residual) {
    if (call_open(context) != C3L_OK || !array_as_square(context, "A", &A) ||
        !array_as_output(context, "X", A.shape[0], A.shape[0], &X))
        return call_end(context);
    int64_t d = A.shape[0];
    backend *be = call_enter(context, with_arrays(lyapunov_job(d, 0), (c3l_array[]){A, Q, X}, 3));
    if (!be)
        return call_end(context);
    stein equation = {.A = scratch_finite(be, "A", A), .Q = scratch(be, d, d), .phase = "lyapunov"};
    load_square(be, "Q", Q, &equation.Q);
    equation.B = is_symmetric(be, equation.Q) ? no_matrix() : equation.A;
    matrix solution = scratch(be, d, d);
    verdict result = stein_solve(be, equation, option_value(options, OPTION_TOLERANCE), solution);
    require_stein_solved(be, "A", result);
    deliver(be, result, solution, X, residual);
    return call_end(context);
}

c3l_status c3l_stein_solve(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q,
                           const c3l_options *options, c3l_array X, double *residual) {
    if (call_open(context) != C3L_OK || !array_as_square(context, "A", &A) ||
        !array_as_square(context, "B", &B))
        return call_end(context);
    int64_t n = A.shape[0];
    int64_t k = B.shape[0];
    if (!array_as_matrix(context, "Q", k == 1 ? VECTOR_IS_COLUMN : VECTOR_IS_ROW, &Q) ||
        !require_shape(context, "Q", Q, n, k, "to match A and B") ||
        !array_as_output(context, "X", n, k, &X))
        return call_end(context);
    backend *be =
        call_enter(context, with_arrays(lyapunov_job(n, k), (c3l_array[]){A, B, Q, X}, 4));
    if (!be)
        return call_end(context);
    stein equation = {.A = scratch_finite(be, "A", A), .phase = "lyapunov"};
    equation.B = scratch_finite(be, "B", B);
    equation.Q = scratch_finite(be, "Q", Q);
    matrix solution = scratch(be, n, k);
    verdict result = stein_solve(be, equation, option_value(options, OPTION_TOLERANCE), solution);
    require_stein_solved(be, "A or B", result);
    deliver(be, result, solution, X, residual);
    return call_end(context);
}

static bool check_dare_shapes(c3l_context *context, c3l_array *A, c3l_array *B, c3l_array *S,
                              c3l_array *X) {
    if (!array_as_square(context, "A", A))
        return false;
    int64_t d = A->shape[0];
    vector_reading reading = d == 1 ? VECTOR_IS_ROW : VECTOR_IS_COLUMN;
    return array_as_matrix(context, "B", reading, B) &&
           require_shape(context, "B", *B, d, B->shape[1], "to match A") &&
           (is_none(*S) || (array_as_matrix(context, "S", reading, S) &&
                            require_shape(context, "S", *S, d, B->shape[1], "to match B"))) &&
           array_as_output(context, "X", d, d, X);
}

c3l_status c3l_dare_solve(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q, c3l_array R,
                          c3l_array S, const c3l_options *options, c3l_array X, double *residual) {
    if (call_open(context) != C3L_OK || !check_dare_shapes(context, &A, &B, &S, &X))
        return call_end(context);
    int64_t d = B.shape[0];
    int64_t m = B.shape[1];
    backend *be =
        call_enter(context, with_arrays(dare_job(d, m), (c3l_array[]){A, B, Q, R, S, X}, 6));
    if (!be)
        return call_end(context);
    riccati equation = {.A = scratch_finite(be, "A", A), .Q = scratch(be, d, d)};
    equation.B = scratch_finite(be, "B", B);
    equation.R = scratch(be, m, m);
    equation.S = is_none(S) ? no_matrix() : scratch_finite(be, "S", S);
    load_symmetric(be, "Q", Q, rounding_of(Q), &equation.Q);
    load_symmetric(be, "R", R, rounding_of(R), &equation.R);
    matrix solution = scratch(be, d, d);
    verdict result =
        riccati_solve(be, &equation, option_value(options, OPTION_TOLERANCE), solution);
    require_dare_solved(be, result);
    deliver(be, result, solution, X, residual);
    return call_end(context);
}
