/* The entry points of <c3l/batch.h>. */
#include "batch/inputs.h"
#include "batch/solve.h"

#include <c3l/batch.h>
#include <string.h>

static const char *const OUTPUT_NAMES[BATCH_OUTPUTS] = {
    [OUT_X] = "X", [OUT_P] = "P", [OUT_M] = "M",
    [OUT_K] = "K", [OUT_L] = "L", [OUT_RESIDUAL] = "residual"};

static bool check_outputs(c3l_context *context, batch *work, c3l_array status) {
    for (batch_output output = OUT_X; output <= OUT_L; output++)
        if (!require_output_stack(context, OUTPUT_NAMES[output], work->count, work->states,
                                  output == OUT_L ? work->outputs : work->states,
                                  work->out[output]))
            return false;
    return vector_as_output_stack(context, "residual", work->count, &work->out[OUT_RESIDUAL]) &&
           (is_none(status) || clear_statuses(context, work->count, status));
}

static void note_status(void *statuses, int64_t item, const error *why) {
    set_status(*(const c3l_array *)statuses, item, why->status);
}

static c3l_status solve_equations(c3l_context *context, batch work, const c3l_options *options,
                                  c3l_array status) {
    if (call_open(context) != C3L_OK)
        return call_end(context);
    if (work.kind != BATCH_KALMAN && is_none(work.out[OUT_X]))
        return fail(&context->error, C3L_INVALID_ARGUMENT, "X is missing: its data is NULL");
    if (!measure_batch(context, &work) || !check_outputs(context, &work, status))
        return call_end(context);
    c3l_array arrays[BATCH_INPUTS + BATCH_OUTPUTS];
    memcpy(arrays, work.in, sizeof work.in);
    memcpy(arrays + BATCH_INPUTS, work.out, sizeof work.out);
    backend *be =
        call_enter(context, with_arrays(batch_job(&work), arrays, BATCH_INPUTS + BATCH_OUTPUTS));
    if (!be)
        return call_end(context);
    for (int output = 0; output < BATCH_OUTPUTS; output++)
        if (work.out[output].data)
            within_reach(be, OUTPUT_NAMES[output], work.out[output]);
    load_shared_inputs(be, &work);
    batch_solve(be, work, options,
                (failure_policy){is_none(status) ? NULL : note_status, &status, NAN});
    return call_end(context);
}

c3l_status c3l_lyapunov_solve_batch(c3l_context *context, c3l_array A, c3l_array Q,
                                    const c3l_options *options, c3l_array X, c3l_array residual,
                                    c3l_array status) {
    batch work = {.kind = BATCH_LYAPUNOV,
                  .in = {[IN_A] = A, [IN_Q] = Q},
                  .out = {[OUT_X] = X, [OUT_RESIDUAL] = residual}};
    return solve_equations(context, work, options, status);
}

c3l_status c3l_dare_solve_batch(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q,
                                c3l_array R, c3l_array S, const c3l_options *options, c3l_array X,
                                c3l_array residual, c3l_array status) {
    batch work = {
        .kind = BATCH_DARE, .in = {A, B, Q, R, S}, .out = {[OUT_X] = X, [OUT_RESIDUAL] = residual}};
    return solve_equations(context, work, options, status);
}

c3l_status c3l_kalman_solve_batch(c3l_context *context, c3l_array A, c3l_array C, c3l_array Q,
                                  c3l_array R, const c3l_options *options, c3l_array P, c3l_array M,
                                  c3l_array K, c3l_array L, c3l_array residual, c3l_array status) {
    batch work = {.kind = BATCH_KALMAN,
                  .in = {A, C, Q, R},
                  .out = {[OUT_P] = P, M, K, L, [OUT_RESIDUAL] = residual}};
    return solve_equations(context, work, options, status);
}
