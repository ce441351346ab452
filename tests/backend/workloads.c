#include "backend/workload_run.h"

#include <stdbool.h>

typedef struct plant {
    dense A, C, Q, R;
    dense weight; /* may have no entries */
} plant;

static plant dense_plant(running_workload_run *run) {
    int64_t d = run->record.states;
    int64_t m = run->record.outputs;
    plant system = {.A = dense_stable(d, &run->seed)};
    system.C = dense_gaussian(m, d, &run->seed);
    system.Q = dense_covariance(d, &run->seed);
    system.R = dense_covariance(m, &run->seed);
    return system;
}

/* A diagonal that falls evenly from `first` towards `last`. */
static dense ramp(int64_t rows, int64_t cols, double first, double last) {
    dense D = dense_zeros(rows, cols);
    for (int64_t i = 0; i < rows && i < cols; i++)
        AT(D, i, i) = first + (last - first) * (double)i / (double)cols;
    return D;
}

static plant rotated_plant(running_workload_run *run, bool is_weighted) {
    int64_t d = run->record.states;
    int64_t m = run->record.outputs;
    dense U = dense_rotation(d, &run->seed);
    plant system = {.A = dense_congruence(U, ramp(d, d, 0.9, 0.1)),
                    .C = dense_product(ramp(m, d, 2, 1), dense_transpose(U)),
                    .Q = dense_identity(d),
                    .R = dense_identity(m)};
    if (is_weighted)
        system.weight = dense_congruence(U, ramp(d, d, 3, 1));
    return system;
}

static c3l_system *create_system(running_workload_run *run, plant given) {
    c3l_system *system = NULL;
    STEP(run, c3l_system_create(run->context, input(run, given.A), input(run, given.C),
                                input(run, given.Q), input(run, given.R), &system));
    if (given.weight.at)
        STEP(run, c3l_system_set_weight(system, input(run, given.weight)));
    return system;
}

/* U is left out because its signs are free; F and Psi depend on it. */
static void read_steady(running_workload_run *run, const c3l_steady *steady) {
    int64_t d = run->record.states;
    for (const char *const *name = (const char *[]){"P", "M", "K", "Sigma", NULL}; *name; name++)
        STEP(run, c3l_steady_get_array(steady, *name, result(run, *name, d, d)));
    STEP(run, c3l_steady_get_array(steady, "L", result(run, "L", d, run->record.outputs)));
    STEP(run, c3l_steady_get_array(steady, "eigenvalues", result(run, "eigenvalues", d, 1)));
    STEP(run, c3l_steady_get_number(steady, "loss_prior", number_result(run, "loss_prior")));
    STEP(run, c3l_steady_get_number(steady, "loss_kalman", number_result(run, "loss_kalman")));
}

static void read_bound(running_workload_run *run, const c3l_bound *bound) {
    int64_t d = run->record.states;
    const char *numbers[] = {"loss_bound", "water_level", "active_modes", "theorem6", NULL};
    for (const char **name = numbers; *name; name++)
        STEP(run, c3l_bound_get_number(bound, *name, number_result(run, *name)));
    STEP(run, c3l_bound_get_array(bound, "mode_nats", result(run, "mode_nats", d, 1)));
    STEP(run, c3l_bound_get_array(bound, "state_nats", result(run, "state_nats", d, 1)));
    STEP(run, c3l_bound_get_array(bound, "F", result(run, "F", d, d)));
    STEP(run, c3l_bound_get_array(bound, "Psi", result(run, "Psi", d, d)));
}

static void solve_bound(running_workload_run *run, plant given) {
    c3l_system *system = create_system(run, given);
    c3l_steady *steady = NULL;
    c3l_bound *bound = NULL;
    STEP(run, c3l_steady_solve(system, NULL, &steady));
    STEP(run, c3l_bound_solve(steady, 0.1 * (double)run->record.states, &bound));
    read_steady(run, steady);
    read_bound(run, bound);
    c3l_system_destroy(system);
    c3l_steady_destroy(steady);
    c3l_bound_destroy(bound);
}

void dense_bound(running_workload_run *run) {
    solve_bound(run, dense_plant(run));
}

void weighted_dense_bound(running_workload_run *run) {
    plant system = dense_plant(run);
    system.weight = dense_covariance(run->record.states, &run->seed);
    solve_bound(run, system);
}

void rotated_bound(running_workload_run *run) {
    solve_bound(run, rotated_plant(run, false));
}

void weighted_rotated_bound(running_workload_run *run) {
    solve_bound(run, rotated_plant(run, true));
}

void kalman_filter(running_workload_run *run) {
    int64_t d = run->record.states;
    plant unstable = dense_plant(run);
    unstable.A = dense_scaled(1.8, unstable.A);
    c3l_system *system = create_system(run, unstable);
    c3l_kalman *kalman = NULL;
    STEP(run, c3l_kalman_solve(system, NULL, &kalman));
    for (const char *const *name = (const char *[]){"P", "M", "K", NULL}; *name; name++)
        STEP(run, c3l_kalman_get_array(kalman, *name, result(run, *name, d, d)));
    STEP(run, c3l_kalman_get_array(kalman, "L", result(run, "L", d, run->record.outputs)));
    c3l_kalman_destroy(kalman);
    c3l_system_destroy(system);
}

void dare_with_cross_term(running_workload_run *run) {
    int64_t d = run->record.states;
    plant dual = dense_plant(run);
    dense S = dense_scaled(0.02, dense_gaussian(d, run->record.outputs, &run->seed));
    STEP(run, c3l_dare_solve(run->context, input(run, dual.A), input(run, dense_transpose(dual.C)),
                             input(run, dual.Q), input(run, dual.R), input(run, S), NULL,
                             result(run, "X", d, d), NULL));
}

static void solve_lyapunov(running_workload_run *run, dense A) {
    dense Q = dense_covariance(A.rows, &run->seed);
    STEP(run, c3l_lyapunov_solve(run->context, input(run, A), input(run, Q), NULL,
                                 result(run, "X", A.rows, A.rows), NULL));
}

void lyapunov_equation(running_workload_run *run) {
    solve_lyapunov(run, dense_stable(run->record.states, &run->seed));
}

void stein_equation(running_workload_run *run) {
    dense A = dense_stable(run->record.states, &run->seed);
    dense B = dense_stable(run->record.outputs, &run->seed);
    dense Q = dense_gaussian(A.rows, B.rows, &run->seed);
    STEP(run, c3l_stein_solve(run->context, input(run, A), input(run, B), input(run, Q), NULL,
                              result(run, "X", A.rows, B.rows), NULL));
}

void nearly_unstable(running_workload_run *run) {
    solve_lyapunov(run, dense_scaled(1 - 1e-8, dense_rotation(run->record.states, &run->seed)));
}

/* A Jordan block of five states, whose powers swell before they vanish, hidden by a rotation. */
void far_from_normal(running_workload_run *run) {
    int64_t d = run->record.states;
    dense T = ramp(d, d, 0.5, 0.1);
    for (int64_t i = 0; i < 5 && i + 1 < d; i++) {
        AT(T, i, i) = 0.95;
        AT(T, i, i + 1) = 2;
    }
    solve_lyapunov(run, dense_congruence(dense_rotation(d, &run->seed), T));
}
