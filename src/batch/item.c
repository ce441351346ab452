#include "batch/item.h"

#include "capacity/steady.h"
#include "equations/kalman.h"
#include "linalg/algebra.h"

#include <c3l/equations.h>

static void store_wanted(backend *be, const item_arrays *item, batch_output output, matrix value) {
    if (item->out[output].data)
        store(be, "an output", value, item->out[output]);
}

static void store_constant(backend *be, const item_arrays *item, batch_output output,
                           double value) {
    c3l_array to = item->out[output];
    if (to.data) {
        matrix constant = scratch(be, to.shape[0], to.shape[1]);
        fill(be, value, constant);
        store_wanted(be, item, output, constant);
        discard(be, constant);
    }
}

c3l_status fill_item(c3l_context *context, const item_arrays *item, double value) {
    backend *be = call_enter_on(context->latest, 1);
    for (batch_output output = OUT_X; output < BATCH_OUTPUTS; output++)
        store_constant(be, item, output, value);
    return call_end(context);
}

static c3l_status solve_equation(c3l_context *context, batch_kind kind, const item_arrays *item,
                                 const c3l_options *options) {
    const c3l_array *in = item->in;
    double residual = 0;
    c3l_status status =
        kind == BATCH_LYAPUNOV
            ? c3l_lyapunov_solve(context, in[IN_A], in[IN_Q], options, item->out[OUT_X], &residual)
            : c3l_dare_solve(context, in[IN_A], transposed_array(in[IN_C]), in[IN_Q], in[IN_R],
                             in[IN_S], options, item->out[OUT_X], &residual);
    if (status != C3L_OK)
        return status;
    store_constant(call_enter_on(context->latest, 1), item, OUT_RESIDUAL, residual);
    return call_end(context);
}

static void store_filter(backend *be, const item_arrays *item, filter solved, double residual) {
    store_wanted(be, item, OUT_P, solved.P);
    store_wanted(be, item, OUT_M, solved.M);
    store_wanted(be, item, OUT_K, solved.K);
    store_wanted(be, item, OUT_L, solved.L);
    store_constant(be, item, OUT_RESIDUAL, residual);
}

static void solve_kalman(const c3l_system *system, const item_arrays *item,
                         const c3l_options *options) {
    c3l_kalman *kalman = NULL;
    if (c3l_kalman_solve(system, options, &kalman) != C3L_OK)
        return;
    backend *be = call_enter_on(system->be, kalman->filter.P.rows);
    store_filter(be, item, kalman->filter, kalman->residual);
    call_end(be->context);
    c3l_kalman_destroy(kalman);
}

static double number_of(const item_arrays *item, batch_input input) {
    return item->in[input].data ? array_element(item->in[input], 0) : 1;
}

static void solve_steady(const c3l_system *system, const item_arrays *item,
                         const c3l_options *options) {
    c3l_steady *steady = NULL;
    if (c3l_steady_solve(system, options, &steady) != C3L_OK)
        return;
    backend *be = call_enter_on(system->be, steady->X.rows);
    double loss_weight = number_of(item, IN_LOSS_WEIGHT);
    if (!isfinite(loss_weight * steady->loss_prior))
        fail(be->error, C3L_INACCURATE, "the weighted loss overflows float64; rescale loss_weight");
    scale(be, loss_weight, steady->variances);
    store_filter(be, item, steady->filter, steady->residual_riccati);
    store_wanted(be, item, OUT_X, steady->X);
    store_wanted(be, item, OUT_U, steady->U);
    store_wanted(be, item, OUT_VARIANCES, steady->variances);
    store_wanted(be, item, OUT_WEIGHT_ROOT, steady->weight_root);
    store_constant(be, item, OUT_LOSS_KALMAN, loss_weight * steady->loss_kalman);
    store_constant(be, item, OUT_RESIDUAL_LYAPUNOV, steady->residual_lyapunov);
    call_end(be->context);
    c3l_steady_destroy(steady);
}

static void require_number(error *sink, const char *name, double value, const char *if_negative) {
    if (!isfinite(value))
        fail(sink, C3L_INVALID_DATA, "%s is %s; it must be finite", name,
             isnan(value) ? "NaN" : "infinite");
    else if (value < 0 && if_negative)
        fail(sink, C3L_INVALID_DATA, "%s is %g; %s must be 0 or more", name, value, if_negative);
}

/* A fleet may hold a million such faults, and they need no solve. */
static void require_valid_scalars(error *sink, const item_arrays *item) {
    double a = number_of(item, IN_A);
    require_number(sink, "a", a, NULL);
    require_number(sink, "c", number_of(item, IN_C), NULL);
    require_number(sink, "q", number_of(item, IN_Q), "a variance");
    require_number(sink, "r", number_of(item, IN_R), "a variance");
    if (fabs(a) >= 1)
        fail(sink, C3L_UNSTABLE,
             "a is %.15g, which is not stable: a steady state needs one between -1 and 1", a);
}

c3l_status solve_item(c3l_context *context, batch_kind kind, const item_arrays *item,
                      const c3l_options *options) {
    if (kind == BATCH_LYAPUNOV || kind == BATCH_DARE)
        return solve_equation(context, kind, item, options);
    call_open(context);
    require_number(&context->error, "loss_weight", number_of(item, IN_LOSS_WEIGHT), "a weight");
    if (kind == BATCH_SCALARS)
        require_valid_scalars(&context->error, item);
    const c3l_array *in = item->in;
    c3l_system *system = NULL;
    if (context->error.status == C3L_OK &&
        c3l_system_create(context, in[IN_A], in[IN_C], in[IN_Q], in[IN_R], &system) == C3L_OK &&
        c3l_system_set_weight(system, in[IN_WEIGHT]) == C3L_OK)
        (kind == BATCH_KALMAN ? solve_kalman : solve_steady)(system, item, options);
    c3l_system_destroy(system);
    return context->error.status;
}
