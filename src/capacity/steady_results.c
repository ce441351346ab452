/* What a steady state tells of itself, in the user's states. */
#include "capacity/steady.h"

#include <string.h>

c3l_status c3l_steady_get_number(const c3l_steady *steady, const char *name, double *value) {
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    const named_number numbers[] = {{"states", (double)steady->model.states},
                                    {"outputs", (double)steady->filter.L.cols},
                                    {"blocks", fmax((double)steady->blocks.count, 1)},
                                    {"loss_prior", steady->loss_prior},
                                    {"loss_kalman", steady->loss_kalman},
                                    {"residual_riccati", steady->residual_riccati},
                                    {"residual_lyapunov", steady->residual_lyapunov},
                                    {NULL, 0}};
    return get_number(steady->be->context, numbers, name, value);
}

static matrix of_users_states(const c3l_steady *steady, matrix X) {
    return block(X, 0, 0, steady->model.states, steady->model.states);
}

static matrix state_covariance(backend *be, const c3l_steady *steady) {
    matrix Sigma = scratch_copy(be, of_users_states(steady, steady->X));
    add(be, 1, of_users_states(steady, steady->filter.M), Sigma);
    return Sigma;
}

static matrix state_labels(backend *be, const c3l_steady *steady, bool by_twins) {
    matrix labels = scratch_like(be, steady->variances);
    label_states(be, steady->blocks, by_twins, labels);
    return labels;
}

/* K and J as the system's own filter has them, in scratch. */
static kalman_filter users_filter(backend *be, const c3l_steady *steady) {
    kalman_filter f = {.filter = {.K = scratch_copy(be, of_users_states(steady, steady->filter.K)),
                                  .L = top_rows(steady->filter.L, steady->model.states)}};
    f.J = past_gain(be, steady->system->model, f.filter);
    return f;
}

c3l_status c3l_steady_get_array(const c3l_steady *steady, const char *name, c3l_array out) {
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(steady->be, steady->X.rows);
    const char *wanted = name ? name : "";
    int64_t d = steady->model.states;
    kalman_filter f = strcmp(wanted, "K") == 0 || strcmp(wanted, "J") == 0
                          ? users_filter(be, steady)
                          : (kalman_filter){0};
    const named_matrix arrays[] = {
        {"Sigma", strcmp(wanted, "Sigma") == 0 ? state_covariance(be, steady) : no_matrix()},
        {"P", of_users_states(steady, steady->filter.P)},
        {"M", of_users_states(steady, steady->filter.M)},
        {"K", f.filter.K},
        {"L", top_rows(steady->filter.L, d)},
        {"J", f.J},
        {"eigenvalues", steady->variances},
        {"U", top_rows(steady->U, d)},
        {"state_blocks",
         strcmp(wanted, "state_blocks") == 0 ? state_labels(be, steady, false) : no_matrix()},
        {"state_groups",
         strcmp(wanted, "state_groups") == 0 ? state_labels(be, steady, true) : no_matrix()},
        {0}};
    store_named(be, arrays, name, out);
    return call_end(be->context);
}
