/* c3l_stein_solve, the one equation that is no model's: check, load, solve, store. */
#include "core/options.h"
#include "equations/dense/stein.h"
#include "linalg/loading.h"
#include "model/jobs.h"

#include <c3l/equations.h>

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
    store(be, "X", solution, X);
    if (residual && !failed(be))
        *residual = result.residual;
    return call_end(context);
}
