/* The bound and Theorem 6, against closed forms and the CPU. */
#include "cli/commands/selftest/checks.h"

#include <math.h>
#include <stdio.h>

static const small ONE = {1, 1, {{1}}};

/* The Kalman filter's loss on theta' = a theta + N(0, 1), Y = theta + N(0, 1). */
static double scalar_loss(double a) {
    double u = 2 - a * a;
    return 2 / (u + sqrt(u * u + 4 * a * a));
}

/* The variance of that filter's estimate. */
static double scalar_mode(double a) {
    return 1 / (1 - a * a) - scalar_loss(a);
}

static void check_scalar(probe *self) {
    const double a = 0.9;
    const double capacities[] = {0, 0.7, INFINITY};
    small_system given = {{1, 1, {{a}}}, ONE, ONE, ONE, NULL};
    for (int i = 0; i < 3; i++) {
        solved_system solved = probe_solve(self, &given, capacities[i]);
        probe_compare_number(self, probe_bound_number(self, solved, "loss_bound"),
                             scalar_loss(a) + exp(-2 * capacities[i]) * scalar_mode(a));
        solved_system_destroy(solved);
    }
}

static void compare_reflected(probe *self, solved_system solved, const char *name,
                              const double *diagonal) {
    small found = small_zeros(3, 3);
    small expected = small_reflected(3, diagonal);
    probe_call(self, c3l_bound_get_array(solved.bound, name, small_view(&found)));
    probe_compare(self, &found, &expected);
}

/* Three scalar systems behind a reflection, at the capacity that leaves the first two at `level`.
 */
static void check_water_filling(probe *self) {
    const double poles[] = {0.99, 0.9, 0.1};
    const double level = 2;
    double nats = 0;
    double loss = 0;
    double F[3];
    double Psi[3];
    for (int i = 0; i < 3; i++) {
        double left = fmin(scalar_mode(poles[i]), level);
        nats += log(scalar_mode(poles[i]) / left) / 2;
        loss += scalar_loss(poles[i]) + left;
        F[i] = 1 - left / scalar_mode(poles[i]);
        Psi[i] = F[i] * left;
    }
    small identity = small_reflected(3, (double[]){1, 1, 1});
    small_system given = {small_reflected(3, poles), identity, ONE, ONE, NULL};
    solved_system solved = probe_solve(self, &given, nats);
    probe_compare_number(self, probe_bound_number(self, solved, "loss_bound"), loss);
    probe_compare_number(self, probe_bound_number(self, solved, "water_level"), level);
    probe_compare_number(self, probe_bound_number(self, solved, "active_modes"), 2);
    compare_reflected(self, solved, "F", F);
    compare_reflected(self, solved, "Psi", Psi);
    solved_system_destroy(solved);
}

/* On one block of the paper's Case 4, Theorem 6 holds from 0.686366 nats up. */
static void check_theorem6(probe *self) {
    small_system given = {{3, 3, {{0.95, 0.05, 0}, {0, 0.95, 0}, {0, 0, 0.95}}},
                          {3, 3, {{1}, {0, 1}, {0, 0, 1}}},
                          ONE,
                          ONE,
                          NULL};
    for (int holds = 0; holds <= 1; holds++) {
        solved_system solved = probe_solve(self, &given, holds ? 0.69 : 0.68);
        probe_compare_number(self, probe_bound_number(self, solved, "theorem6"), holds);
        solved_system_destroy(solved);
    }
}

/* Arrays that no choice of eigenvectors changes. */
static void compare_solutions(probe *self, solved_system tested, solved_system reference,
                              int64_t d) {
    const char *of_steady[] = {"Sigma", "P", "M", "K"};
    const char *of_bound[] = {"F", "Psi"};
    small found = small_zeros(d, d);
    small expected = small_zeros(d, d);
    for (int i = 0; i < 4; i++) {
        probe_call(self, c3l_steady_get_array(tested.steady, of_steady[i], small_view(&found)));
        probe_call(self,
                   c3l_steady_get_array(reference.steady, of_steady[i], small_view(&expected)));
        probe_compare(self, &found, &expected);
    }
    for (int i = 0; i < 2; i++) {
        probe_call(self, c3l_bound_get_array(tested.bound, of_bound[i], small_view(&found)));
        probe_call(self, c3l_bound_get_array(reference.bound, of_bound[i], small_view(&expected)));
        probe_compare(self, &found, &expected);
    }
    probe_compare_number(self, probe_bound_number(self, tested, "loss_bound"),
                         probe_bound_number(self, reference, "loss_bound"));
}

/* What still tests something when the device is the CPU itself. */
static void check_identities(probe *self, solved_system solved, int64_t d, double nats) {
    double shares[MAX_ORDER] = {0};
    double total = 0;
    probe_call(self, c3l_bound_get_array(solved.bound, "state_nats", c3l_array_vector(shares, d)));
    for (int64_t i = 0; i < d; i++)
        total += shares[i];
    probe_compare_number(self, total, nats);
    const char *residuals[] = {"residual_riccati", "residual_lyapunov"};
    for (int i = 0; i < 2; i++) {
        double residual = NAN;
        probe_call(self, c3l_steady_get_number(solved.steady, residuals[i], &residual));
        probe_compare_number(self, residual, 0);
    }
}

static void compare_dense(probe *self, int64_t d, int64_t m, const small *weight) {
    const double nats = 4;
    small_system given = {small_zeros(d, d), small_zeros(m, d), small_zeros(d, d),
                          small_zeros(m, m), weight};
    probe on_cpu = {.context = self->cpu};
    probe_call(&on_cpu, c3l_example_generate(self->cpu, "dense", 1, small_view(&given.A),
                                             small_view(&given.C), small_view(&given.Q),
                                             small_view(&given.R)));
    solved_system reference = probe_solve(&on_cpu, &given, nats);
    (void)snprintf(self->message, sizeof self->message, "%s", on_cpu.message);
    solved_system tested = probe_solve(self, &given, nats);
    compare_solutions(self, tested, reference, d);
    check_identities(self, tested, d, nats);
    solved_system_destroy(tested);
    solved_system_destroy(reference);
}

static void check_few_outputs(probe *self) {
    compare_dense(self, MAX_ORDER, 2, NULL);
}

static void check_weighted(probe *self) {
    small weight = small_reflected(7, (double[]){5, 4, 3, 2, 1, 0.5, 0.25});
    compare_dense(self, 7, 9, &weight);
}

const check CAPACITY_CHECKS[] = {
    {"Bound of a scalar system (Corollary 9)", check_scalar},
    {"Water-filling, F and Psi of a rotated system", check_water_filling},
    {"Theorem 6 on both sides of Case 4's threshold", check_theorem6},
    {"Dense system with few outputs, against the CPU", check_few_outputs},
    {"Weighted system with many outputs, against the CPU", check_weighted},
    {0},
};
