/* Van Loan's integrals ("Computing Integrals Involving the Matrix Exponential", 1978): Taylor
 * series over a step so short that they converge at once, then doubling up to the whole step.
 * Exponentiating his block matrix over the whole step would overflow for a stiff A, since it holds
 * exp(-A step). */
#include "model/sampling.h"

#include "model/covariance.h"

#include <c3l/models.h>
#include <float.h>

/* With |A h| at most 2^-4, ten terms leave out less than round-off. */
enum { SHORT_STEP_BITS = 4, TAYLOR_TERMS = 10 };

static int count_doublings(backend *be, matrix A, double step) {
    double bits = log2(norm(be, A)) + log2(step) + SHORT_STEP_BITS;
    return bits > 0 ? (int)ceil(fmin(bits, 3 * DBL_MAX_EXP)) : 0;
}

/* Q = h (Q + L(Q) / 2! + L(L(Q)) / 3! + ...), where L(X) = Ah X + X Ah'. */
static void integrate_noise(backend *be, double h, matrix Ah, matrix Q) {
    int64_t start = mark(be);
    matrix series = scratch_copy(be, Q), next = scratch_like(be, Q);
    for (int k = TAYLOR_TERMS; k > 1; k--) {
        copy(be, Q, next);
        gemm(be, 2.0 / k, Ah, series, 1, next);
        symmetrize(be, next);
        swap(&series, &next);
    }
    scale_into(be, h, series, Q);
    release_to(be, start);
}

/* change = exp(Ah) - I. */
static void exponentiate(backend *be, matrix Ah, matrix change) {
    int64_t start = mark(be);
    matrix series = scratch_like(be, Ah);
    fill(be, 0, change);
    for (int k = TAYLOR_TERMS; k > 0; k--) {
        copy(be, change, series);
        add_identity(be, 1, series);
        gemm(be, 1.0 / k, Ah, series, 0, change);
    }
    release_to(be, start);
}

/* The powers of a banded A fade away from the band until their products are subnormal, which slows
 * a CPU threefold. No product of three entries that are kept is. */
static void drop_negligible(backend *be, matrix X) {
    int64_t start = mark(be);
    matrix kept = scratch_like(be, X);
    abs_entries(be, X, kept);
    mark_above(be, kept, 1e-100 * fmin(1, largest_magnitude(be, X)), 1, kept);
    multiply_entries(be, X, kept, X);
    release_to(be, start);
}

/* F = F F. While a mode may be near 1 this goes through change = F - I, which holds the digits of
 * a slow rate that F would round away; once all have decayed, F holds more. */
static void square(backend *be, matrix F, matrix change) {
    int64_t start = mark(be);
    matrix product = scratch_like(be, F);
    if (norm(be, F) > 0.5) {
        gemm(be, 1, change, change, 0, product);
        combine(be, 2, change, 1, product, change);
        drop_negligible(be, change);
        copy(be, change, F);
        add_identity(be, 1, F);
    } else {
        gemm(be, 1, F, F, 0, product);
        copy(be, product, F);
    }
    release_to(be, start);
}

static bool within_range(backend *be, double step, matrix F, matrix Q) {
    if (!isfinite(norm(be, F)) || !isfinite(norm(be, Q)))
        fail(be->error, C3L_INVALID_DATA,
             "sampling A and Q at a step of %g overflows float64: take a shorter step, or check "
             "that A is in continuous time",
             step);
    return !failed(be);
}

void require_step(backend *be, double step) {
    if (!(step > 0))
        FAIL_ARGUMENT(be->error, "sample_every", C3L_INVALID_DATA,
                      "sample_every is %g, but must be above 0", step);
}

void sample_dynamics(backend *be, double step, matrix A, matrix Q) {
    int64_t start = mark(be);
    int doublings = count_doublings(be, A, step);
    double h = ldexp(step, -doublings);
    matrix change = scratch_like(be, A);
    scale(be, h, A);
    if (Q.data)
        integrate_noise(be, h, A, Q);
    exponentiate(be, A, change);

    matrix F = A;
    copy(be, change, F);
    add_identity(be, 1, F);
    for (int done = 0; within_range(be, step, F, Q) && done < doublings; done++) {
        report_progress(be, "sampling", (double)done / doublings);
        if (Q.data)
            congruence(be, F, Q, 1, Q);
        drop_negligible(be, Q);
        square(be, F, change);
    }
    release_to(be, start);
}

static void sample_arrays(c3l_context *context, c3l_array A_in, c3l_array Q_in, double step,
                          c3l_array A_out, c3l_array Q_out) {
    int64_t d = A_in.shape[0];
    double entries = (double)d * (double)d;
    const c3l_array arrays[] = {A_in, Q_in, A_out, Q_out};
    backend *be =
        call_enter(context, (job){d, d, 90 * entries * (double)d, 6 * entries, arrays, 4});
    if (!be)
        return;
    matrix A = scratch(be, d, d), Q = scratch(be, d, d);
    load_finite(be, "A", A_in, A);
    load_covariance(be, "Q", Q_in, rounding_of(Q_in), &Q);
    Q.is_diagonal = false;
    sample_dynamics(be, step, A, Q);
    store(be, "sampled_A", A, A_out);
    store(be, "sampled_Q", Q, Q_out);
}

c3l_status c3l_dynamics_sample(c3l_context *context, c3l_array A, c3l_array Q, double step,
                               c3l_array sampled_A, c3l_array sampled_Q) {
    c3l_status opened = call_open(context);
    if (opened != C3L_OK)
        return opened;
    if (!isfinite(step) || step <= 0)
        fail(&context->error, C3L_INVALID_ARGUMENT, "step is %g, but must be finite and above 0",
             step);
    else if (array_as_square(context, "A", &A) &&
             array_as_output(context, "sampled_A", A.shape[0], A.shape[0], &sampled_A) &&
             array_as_output(context, "sampled_Q", A.shape[0], A.shape[0], &sampled_Q))
        sample_arrays(context, A, Q, step, sampled_A, sampled_Q);
    return call_end(context);
}
