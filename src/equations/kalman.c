#include "equations/kalman.h"

#include "core/options.h"
#include "core/results.h"
#include "linalg/roots.h"
#include "model/jobs.h"
#include "model/system.h"

#include <stdlib.h>

struct c3l_kalman {
    backend *be;
    kalman_filter solved;
};

filter scratch_filter(backend *be, model system) {
    int64_t d = system.C.cols, m = system.C.rows;
    return (filter){scratch(be, d, d), scratch(be, d, d), scratch(be, d, d), scratch(be, d, m),
                    scratch(be, d, m)};
}

void keep_filter(backend *be, filter solved) {
    keep(be, solved.P);
    keep(be, solved.M);
    keep(be, solved.K);
    keep(be, solved.L);
}

void discard_filter(backend *be, filter solved) {
    discard(be, solved.P);
    discard(be, solved.M);
    discard(be, solved.K);
    discard(be, solved.L);
}

/* J = (I - LC) S R^-1 and K = (I - LC) A - J C, since Y - C estimate is the estimate of v, and
 * S R^-1 v that of w. */
matrix past_gain(backend *be, model system, filter solved) {
    matrix J = scratch_like(be, solved.L);
    if (!system.S.data) {
        fill(be, 0, J);
        return J;
    }
    int64_t start = mark(be);
    matrix W = whitener(be, system.R);
    gemm(be, 1, product(be, system.S, transposed(W)), W, 0, J);
    gemm(be, -1, solved.L, product(be, system.C, J), 1, J);
    gemm(be, -1, J, system.C, 1, solved.K);
    release_to(be, start);
    return J;
}

kalman_filter solve_kalman(backend *be, model system, double tolerance) {
    kalman_filter solved = {.filter = scratch_filter(be, system)};
    if (!failed(be))
        solved.verdict = filter_solve(be, system, tolerance, solved.filter);
    require_filter_solved(be, solved.verdict);
    discard(be, solved.filter.innovation);
    solved.J = past_gain(be, system, solved.filter);
    return solved;
}

c3l_status c3l_kalman_solve(const c3l_system *system, const c3l_options *options,
                            c3l_kalman **kalman) {
    if (kalman)
        *kalman = NULL;
    if (!system)
        return C3L_INVALID_ARGUMENT;
    backend *be =
        call_enter_for(system->be, kalman_job(system->model.C.cols, system->model.C.rows));
    require_pointer(be->context, kalman, "kalman");
    c3l_kalman *made = allocate_object(be->context, sizeof *made);
    if (made) {
        context_retain(be->context);
        *made = (c3l_kalman){be, solve_kalman(be, standard_form(be, system),
                                              option_value(options, OPTION_TOLERANCE))};
        keep_filter(be, made->solved.filter);
        keep(be, made->solved.J);
    }
    c3l_status status = call_end(be->context);
    if (status == C3L_OK && kalman)
        *kalman = made;
    else
        c3l_kalman_destroy(made);
    return status;
}

void c3l_kalman_destroy(c3l_kalman *kalman) {
    if (kalman) {
        discard_filter(kalman->be, kalman->solved.filter);
        discard(kalman->be, kalman->solved.J);
        c3l_context_destroy(kalman->be->context);
        free(kalman);
    }
}

#define KALMAN_RESULTS(NUMBER, TEXT, ARRAY)                                                        \
    NUMBER(states, integer, self->solved.J.rows, "d, the length of theta.")                        \
    NUMBER(outputs, integer, self->solved.J.cols, "m, the length of Y.")                           \
    NUMBER(residual_riccati, real, self->solved.verdict.residual,                                  \
           "The equation's residual over the size of P, in the Frobenius norm.")                   \
    NUMBER(                                                                                        \
        marginal, boolean, self->solved.verdict.marginal,                                          \
        "Whether K has a mode on the unit circle, so that the filter is only marginally stable.")  \
    FILTER_RESULTS(ARRAY, self->solved.filter.P, self->solved.filter.M, self->solved.filter.K,     \
                   self->solved.filter.L, self->solved.J)
DEFINE_RESULTS(kalman, KALMAN_RESULTS);

c3l_status c3l_kalman_get_number(const c3l_kalman *kalman, const char *name, double *value) {
    if (!kalman)
        return C3L_INVALID_ARGUMENT;
    return get_result(kalman->be, &kalman_results, NUMBER_RESULT, kalman, name, value);
}

c3l_status c3l_kalman_get_array(const c3l_kalman *kalman, const char *name, c3l_array out) {
    if (!kalman)
        return C3L_INVALID_ARGUMENT;
    return get_result(call_enter_on(kalman->be, kalman->solved.J.rows), &kalman_results,
                      ARRAY_RESULT, kalman, name, &out);
}
