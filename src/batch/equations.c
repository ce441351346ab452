/* The entry points of <c3l/equations.h> and <c3l/batch.h>. */
#include "batch/solve.h"
#include "model/jobs.h"

#include <c3l/batch.h>
#include <c3l/equations.h>
#include <string.h>

/* The solvers give the gain of a control problem transposed, as a filter's L. */
static bool check_output(batch_task *task, batch_output output) {
    const c3l_model *given = &task->model;
    output_spec spec = BATCH_OUTPUT_SPECS[output];
    c3l_array *out = &task->out[output];
    bool is_gain = output == OUT_L && task->kind == BATCH_DARE;
    spec = is_gain ? (output_spec){"K", spec.cols, spec.rows} : spec;
    int64_t rows = given->size[spec.rows], cols = given->size[spec.cols];
    bool fits =
        !given->stacked ? array_as_output(given->context, spec.name, rows, cols, out)
        : spec.rows == AXIS_ONE
            ? vector_as_output_stack(given->context, spec.name, given->count, out)
            : require_output_stack(given->context, spec.name, given->count, rows, cols, *out);
    if (fits && is_gain)
        *out = transposed_array(*out);
    return fits;
}

static bool check_outputs(batch_task *task, c3l_array status) {
    c3l_context *context = task->model.context;
    if (task->kind != BATCH_KALMAN && is_none(task->out[OUT_X]))
        fail(&context->error, C3L_INVALID_ARGUMENT, "X is missing: its data is NULL");
    if (!task->model.stacked && !is_none(status))
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "status is for the items of a stack, and the model has none");
    for (batch_output output = 0; output < BATCH_OUTPUTS; output++)
        if (!is_none(task->out[output]) && !check_output(task, output))
            return false;
    return context->error.status == C3L_OK &&
           (is_none(status) || clear_statuses(context, task->model.count, status));
}

static backend *enter(const batch_task *task) {
    const c3l_model *given = &task->model;
    int64_t d = given->size[AXIS_STATES], m = given->size[AXIS_OUTPUTS];
    job work = given->stacked                 ? batch_job(given)
               : task->kind == BATCH_LYAPUNOV ? lyapunov_job(d, 0)
               : task->kind == BATCH_DARE     ? dare_job(d, m)
                                              : kalman_job(d, m);
    c3l_array arrays[TERM_COUNT + BATCH_OUTPUTS];
    memcpy(arrays, given->terms, sizeof given->terms);
    memcpy(arrays + TERM_COUNT, task->out, sizeof task->out);
    backend *be = call_enter(given->context, with_arrays(work, arrays, TERM_COUNT + BATCH_OUTPUTS));
    for (batch_output output = 0; be && output < BATCH_OUTPUTS; output++)
        if (task->out[output].data)
            within_reach(be, BATCH_OUTPUT_SPECS[output].name, task->out[output]);
    return be;
}

static void note_status(void *statuses, int64_t item, const error *why) {
    set_status(*(const c3l_array *)statuses, item, why->status);
}

static c3l_status solve_equations(batch_task task, const c3l_model *given,
                                  const c3l_options *options, c3l_array status) {
    static const problem PROBLEMS[] = {
        [BATCH_LYAPUNOV] = FOR_LYAPUNOV, [BATCH_DARE] = FOR_RICCATI, [BATCH_KALMAN] = FOR_KALMAN};
    if (!given)
        return C3L_INVALID_ARGUMENT;
    task.model = *given;
    task.options = options;
    task.policy = (failure_policy){!is_none(status), NAN, note_status, &status};
    bool is_sound = call_open(given->context) == C3L_OK &&
                    measure_model(&task.model, PROBLEMS[task.kind]) && check_outputs(&task, status);
    backend *be = is_sound ? enter(&task) : NULL;
    if (be && task.model.count > 0) {
        prepare_model(be, &task.model);
        if (task.model.stacked)
            batch_solve(be, &task);
        else
            solve_dense(be, &task, &task.model, task.out);
    }
    return call_end(given->context);
}

static batch_task equation_task(batch_kind kind, bool continuous, c3l_array X, c3l_array gain,
                                c3l_array residual, c3l_array marginal) {
    return (batch_task){
        kind, continuous,
        .out = {[OUT_X] = X, [OUT_L] = gain, [OUT_RESIDUAL] = residual, [OUT_MARGINAL] = marginal}};
}

/* An equation in discrete time, for X and its residual alone. */
static batch_task plain_task(batch_kind kind, c3l_array X, c3l_array residual) {
    return equation_task(kind, false, X, c3l_array_none(), residual, c3l_array_none());
}

c3l_status c3l_model_solve_lyapunov(const c3l_model *given, const c3l_options *options, c3l_array X,
                                    c3l_array residual, c3l_array status) {
    return solve_equations(plain_task(BATCH_LYAPUNOV, X, residual), given, options, status);
}

c3l_status c3l_model_solve_continuous_lyapunov(const c3l_model *given, const c3l_options *options,
                                               c3l_array X, c3l_array residual, c3l_array status) {
    batch_task task = plain_task(BATCH_LYAPUNOV, X, residual);
    task.continuous = true;
    return solve_equations(task, given, options, status);
}

c3l_status c3l_model_solve_dare(const c3l_model *given, const c3l_options *options, c3l_array X,
                                c3l_array K, c3l_array residual, c3l_array marginal,
                                c3l_array status) {
    return solve_equations(equation_task(BATCH_DARE, false, X, K, residual, marginal), given,
                           options, status);
}

c3l_status c3l_model_solve_care(const c3l_model *given, const c3l_options *options, c3l_array X,
                                c3l_array K, c3l_array residual, c3l_array marginal,
                                c3l_array status) {
    return solve_equations(equation_task(BATCH_DARE, true, X, K, residual, marginal), given,
                           options, status);
}

c3l_status c3l_model_solve_kalman(const c3l_model *given, const c3l_options *options, c3l_array P,
                                  c3l_array M, c3l_array K, c3l_array L, c3l_array J,
                                  c3l_array residual, c3l_array marginal, c3l_array status) {
    batch_task task = {
        BATCH_KALMAN,
        .out = {[OUT_P] = P, M, K, L, J, [OUT_RESIDUAL] = residual, [OUT_MARGINAL] = marginal}};
    return solve_equations(task, given, options, status);
}

c3l_status c3l_lyapunov_solve(c3l_context *context, c3l_array A, c3l_array Q,
                              const c3l_options *options, c3l_array X, double *residual) {
    c3l_model given = {context, .terms = {[TERM_A] = A, [TERM_Q] = Q}, .is_single = true};
    return solve_equations(plain_task(BATCH_LYAPUNOV, X, c3l_array_scalar(residual)), &given,
                           options, c3l_array_none());
}

c3l_status c3l_lyapunov_solve_batch(c3l_context *context, c3l_array A, c3l_array Q,
                                    const c3l_options *options, c3l_array X, c3l_array residual,
                                    c3l_array status) {
    c3l_model given = {context, .terms = {[TERM_A] = A, [TERM_Q] = Q}, .stacked = true};
    return solve_equations(plain_task(BATCH_LYAPUNOV, X, residual), &given, options, status);
}

c3l_status c3l_dare_solve(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q, c3l_array R,
                          c3l_array S, const c3l_options *options, c3l_array X, double *residual) {
    c3l_model given = {
        context, .terms = {[TERM_A] = A, [TERM_B] = B, [TERM_Q] = Q, [TERM_R] = R, [TERM_S] = S},
        .is_single = true};
    return solve_equations(plain_task(BATCH_DARE, X, c3l_array_scalar(residual)), &given, options,
                           c3l_array_none());
}

c3l_status c3l_dare_solve_batch(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q,
                                c3l_array R, c3l_array S, const c3l_options *options, c3l_array X,
                                c3l_array residual, c3l_array status) {
    c3l_model given = {
        context, .terms = {[TERM_A] = A, [TERM_B] = B, [TERM_Q] = Q, [TERM_R] = R, [TERM_S] = S},
        .stacked = true};
    return solve_equations(plain_task(BATCH_DARE, X, residual), &given, options, status);
}

c3l_status c3l_kalman_solve_batch(c3l_context *context, c3l_array A, c3l_array C, c3l_array Q,
                                  c3l_array R, const c3l_options *options, c3l_array P, c3l_array M,
                                  c3l_array K, c3l_array L, c3l_array residual, c3l_array status) {
    c3l_model given = plain_model(context, A, C, Q, R, c3l_array_none());
    given.stacked = true;
    batch_task task = {BATCH_KALMAN, .out = {[OUT_P] = P, M, K, L, [OUT_RESIDUAL] = residual}};
    return solve_equations(task, &given, options, status);
}
