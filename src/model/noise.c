/* Covariances as users have them: rounded, or stated for an input rather than the state. */
#include "model/covariance.h"

#include <c3l/models.h>

static void repair(c3l_context *context, const char *name, c3l_array covariance, rounding stored,
                   c3l_array out) {
    int64_t n = out.shape[0];
    double entries = (double)n * (double)n;
    const c3l_array arrays[] = {covariance, out};
    backend *be = call_enter(context, (job){n, n, entries * (double)n, 5 * entries, arrays, 2});
    if (!be)
        return;
    matrix repaired = scratch(be, n, n);
    load_covariance(be, name, covariance, stored, &repaired);
    store(be, "out", repaired, out);
}

c3l_status c3l_covariance_repair(c3l_context *context, const char *name, c3l_array covariance,
                                 double relative_error, double absolute_error, c3l_array out) {
    c3l_status opened = call_open(context);
    if (opened != C3L_OK)
        return opened;
    if (require_pointer(context, name, "name") &&
        require_rounding(context, (rounding){relative_error, absolute_error}) &&
        array_as_square(context, "out", &out))
        repair(context, name, covariance, (rounding){relative_error, absolute_error}, out);
    return call_end(context);
}

static void transform(backend *be, c3l_array B_array, c3l_array Q_array, c3l_array out) {
    int64_t d = B_array.shape[0], p = B_array.shape[1];
    matrix B = scratch(be, d, p), Q = scratch(be, p, p), noise = scratch(be, d, d);
    load_finite(be, "B", B_array, B);
    load_covariance(be, "Q", Q_array, rounding_of(Q_array), &Q);
    congruence(be, B, Q, 0, noise);
    if (!isfinite(norm(be, noise)))
        fail(be->error, C3L_INVALID_DATA, "B Q B' overflows float64: rescale the states");
    store(be, "out", noise, out);
}

static job transform_job(const c3l_array arrays[3]) {
    int64_t states = arrays[0].shape[0], inputs = arrays[0].shape[1];
    double d = (double)states, p = (double)inputs;
    return (job){states, inputs, d * p * (2 * p + d), d * d + 2 * d * p + 5 * p * p, arrays, 3};
}

c3l_status c3l_covariance_transform(c3l_context *context, c3l_array B, c3l_array Q, c3l_array out) {
    c3l_status opened = call_open(context);
    if (opened != C3L_OK)
        return opened;
    if (array_as_matrix(context, "B", VECTOR_IS_COLUMN, &B) &&
        array_as_output(context, "out", B.shape[0], B.shape[0], &out)) {
        const c3l_array arrays[] = {B, Q, out};
        backend *be = call_enter(context, transform_job(arrays));
        if (be)
            transform(be, B, Q, out);
    }
    return call_end(context);
}
