/* What a steady state tells of itself, in the user's states. */
#include "capacity/steady.h"
#include "core/results.h"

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

#define STEADY_RESULTS(NUMBER, TEXT, ARRAY)                                                        \
    NUMBER(states, integer, self->model.states, "d, the length of theta.")                         \
    NUMBER(outputs, integer, self->model.C.rows, "m, the length of Y.")                            \
    NUMBER(blocks, integer, self->blocks.count ? self->blocks.count : 1,                           \
           "How many unconnected parts it was solved in.")                                         \
    NUMBER(loss_prior, real, self->loss_prior, "The loss with no capacity, tr Sigma.")             \
    NUMBER(loss_kalman, real, self->loss_kalman, "The loss with unlimited capacity, tr M.")        \
    NUMBER(residual_riccati, real, self->residual_riccati,                                         \
           "The relative residual of the filter's equation, in the Frobenius norm.")               \
    NUMBER(residual_lyapunov, real, self->residual_lyapunov,                                       \
           "The same for the equation of the estimate's covariance.")                              \
    ARRAY(Sigma, real, "states states", GIVE(state_covariance(be, self)),                          \
          "The state's covariance.")                                                               \
    FILTER_RESULTS(ARRAY, of_users_states(self, self->filter.P),                                   \
                   of_users_states(self, self->filter.M), users_filter(be, self).filter.K,         \
                   top_rows(self->filter.L, self->model.states), users_filter(be, self).J)         \
    ARRAY(eigenvalues, real, "states", GIVE(self->variances),                                      \
          "The variances of the Kalman estimate's modes, descending.")                             \
    ARRAY(U, real, "states states", GIVE(top_rows(self->U, self->model.states)),                   \
          "Those modes, one a column.")                                                            \
    ARRAY(state_blocks, integer, "states", GIVE(state_labels(be, self, false)),                    \
          "Each state's block, numbered from 0.")                                                  \
    ARRAY(state_groups, integer, "states", GIVE(state_labels(be, self, true)),                     \
          "Each state's set of blocks with equal matrices, numbered from 0.")
DEFINE_RESULTS(steady, STEADY_RESULTS);

c3l_status c3l_steady_get_number(const c3l_steady *steady, const char *name, double *value) {
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    return get_result(steady->be, &steady_results, NUMBER_RESULT, steady, name, value);
}

c3l_status c3l_steady_get_array(const c3l_steady *steady, const char *name, c3l_array out) {
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    return get_result(call_enter_on(steady->be, steady->X.rows), &steady_results, ARRAY_RESULT,
                      steady, name, &out);
}
