/* The paper's Theorem 4. */
#include "capacity/bound.h"

#include "capacity/theorem6.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

c3l_bound scratch_bound(backend *be, const c3l_steady *steady, double nats) {
    c3l_bound bound = {(c3l_steady *)steady, nats, .shares = scratch_like(be, steady->variances)};
    bound.water = water_fill(be, steady->variances, nats, bound.shares);
    return bound;
}

double least_nats(backend *be, const c3l_steady *steady, double loss) {
    require_reachable_loss(be, loss, steady->loss_kalman);
    if (!(loss < steady->loss_prior))
        return 0;
    double level = find_level(be, NULL, steady->variances, loss - steady->loss_kalman);
    return nats_at_level(be, steady->variances, level);
}

/* `amount` is a capacity, or else a loss. */
static c3l_status solve_bound(const c3l_steady *steady, double amount, bool is_loss,
                              c3l_bound **bound) {
    if (bound)
        *bound = NULL;
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(steady->be, 1);
    require_pointer(be->context, bound, "bound");
    double nats = is_loss ? least_nats(be, steady, amount) : amount;
    require_capacity(be, nats);
    c3l_bound *made = allocate_object(be->context, sizeof *made);
    if (made) {
        *made = scratch_bound(be, steady, nats);
        made->steady->references++;
        keep(be, made->shares);
    }
    c3l_status status = call_end(be->context);
    if (status == C3L_OK && bound)
        *bound = made;
    else
        c3l_bound_destroy(made);
    return status;
}

c3l_status c3l_bound_solve(const c3l_steady *steady, double nats, c3l_bound **bound) {
    return solve_bound(steady, nats, false, bound);
}

c3l_status c3l_bound_solve_for_loss(const c3l_steady *steady, double loss, c3l_bound **bound) {
    return solve_bound(steady, loss, true, bound);
}

void c3l_bound_destroy(c3l_bound *bound) {
    if (bound) {
        discard(bound->steady->be, bound->shares);
        c3l_steady_destroy(bound->steady);
        free(bound);
    }
}

double loss_of_bound(const c3l_bound *bound) {
    const c3l_steady *steady = bound->steady;
    double loss = steady->loss_kalman + bound->water.distortion;
    return bound->water.active == 0 ? steady->loss_prior : fmin(loss, steady->loss_prior);
}

c3l_status c3l_bound_get_number(const c3l_bound *bound, const char *name, double *value) {
    if (!bound)
        return C3L_INVALID_ARGUMENT;
    backend *be = bound->steady->be;
    bool holds = false;
    if (name && strcmp(name, "theorem6") == 0) {
        holds = theorem6_holds(call_enter_on(be, bound->shares.rows), bound);
        if (call_end(be->context) != C3L_OK)
            return be->error->status;
    }
    const named_number numbers[] = {{"capacity_nats", bound->nats},
                                    {"loss_bound", loss_of_bound(bound)},
                                    {"water_level", bound->water.level},
                                    {"active_modes", (double)bound->water.active},
                                    {"theorem6", holds},
                                    {NULL, 0}};
    return get_number(be->context, numbers, name, value);
}

static matrix active_modes(const c3l_bound *bound) {
    return block(bound->steady->U, 0, 0, bound->steady->model.states, bound->water.active);
}

static matrix active_shares(const c3l_bound *bound) {
    return block(bound->shares, 0, 0, bound->water.active, 1);
}

matrix kept_fractions(backend *be, const c3l_bound *bound) {
    matrix kept = scratch_like(be, active_shares(bound));
    shares_kept(be, active_shares(bound), kept);
    return kept;
}

/* The diagonal of U diag(shares) U', which does not depend on the basis of a repeated eigenvalue.
 * An infinite capacity goes to every state that has more than round-off in an active mode. */
static matrix state_shares(backend *be, const c3l_bound *bound) {
    matrix U = active_modes(bound);
    matrix squares = scratch_like(be, U);
    matrix states = scratch(be, U.rows, 1);
    bool infinite = isinf(bound->nats);
    multiply_entries(be, U, U, squares);
    gemm(be, 1, squares, infinite ? kept_fractions(be, bound) : active_shares(bound), 0, states);
    if (infinite)
        mark_above(be, states, DBL_EPSILON, INFINITY, states);
    return states;
}

/* Equation (23): F = U diag(kept) U', and Psi is the water level times F. */
static matrix scaled_gain(backend *be, const c3l_bound *bound, double factor) {
    matrix U = active_modes(bound);
    matrix roots = kept_fractions(be, bound);
    matrix half = scratch_like(be, U);
    matrix F = scratch(be, U.rows, U.rows);
    sqrt_entries(be, roots, roots);
    scale_columns(be, U, roots, half);
    gemm_symmetric(be, factor, half, transposed(half), 0, F);
    return F;
}

c3l_status c3l_bound_get_array(const c3l_bound *bound, const char *name, c3l_array out) {
    if (!bound)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(bound->steady->be, bound->shares.rows);
    if (!require_pointer(be->context, name, "name"))
        return call_end(be->context);
    if (strcmp(name, "mode_nats") == 0)
        store(be, name, bound->shares, out);
    else if (strcmp(name, "state_nats") == 0)
        store(be, name, state_shares(be, bound), out);
    else if (strcmp(name, "F") == 0)
        store(be, name, scaled_gain(be, bound, 1), out);
    else if (strcmp(name, "Psi") == 0)
        store(be, name, scaled_gain(be, bound, bound->water.level), out);
    else
        fail_unknown_name(be->context, name, "mode_nats, state_nats, F or Psi");
    return call_end(be->context);
}
