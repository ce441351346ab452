/* Running and simulating agents, and the finite horizon, against closed forms and the CPU. */
#include "cli/commands/selftest/checks.h"

#include <math.h>

enum { STEPS = 6 };

static const double POLES[] = {1.1, 0.9, -0.5};

/* Three scalar systems behind a reflection, one of them unstable, from Sigma0 = I. */
static c3l_system *create_system(probe *self, c3l_context *context) {
    small A = small_reflected(3, POLES);
    small identity = small_reflected(3, (double[]){1, 1, 1});
    c3l_array I = small_view(&identity);
    c3l_system *system = NULL;
    probe_call(self, c3l_system_create(context, small_view(&A), I, I, I, &system));
    probe_call(self, c3l_system_set_initial_covariance(system, I));
    return system;
}

/* With every mode active, the water level is the geometric mean of their variances, times
 * exp(-2 nats / 3). */
static double total_bound(double nats) {
    double M[] = {1, 1, 1};
    double X[] = {0, 0, 0};
    double total = 0;
    for (int t = 0; t < STEPS; t++) {
        for (int i = 0; i < 3; i++) {
            double P = POLES[i] * POLES[i] * M[i] + 1;
            M[i] = P / (P + 1);
            X[i] = POLES[i] * POLES[i] * X[i] + P * M[i];
        }
        total += M[0] + M[1] + M[2] + 3 * cbrt(X[0] * X[1] * X[2] * exp(-2 * nats));
    }
    return total;
}

static double simulated_loss(probe *self, const c3l_agent *agent, const c3l_system *system) {
    c3l_simulation *simulation = NULL;
    double loss = NAN;
    probe_call(self, c3l_simulation_create(agent, 0, 8, 1, &simulation));
    probe_call(self, c3l_simulation_add_system(simulation, system));
    probe_call(self, c3l_simulation_get_number(simulation, "loss", &loss));
    c3l_simulation_destroy(simulation);
    return loss;
}

/* The Kalman filter is the one agent whose coordinates no choice of eigenvectors changes. */
static double kalman_loss_on(probe *self, c3l_context *context) {
    c3l_system *system = create_system(self, context);
    c3l_agent *agent = NULL;
    probe_call(self, c3l_agent_design_horizon(system, INFINITY, STEPS, NULL, &agent));
    double loss = simulated_loss(self, agent, system);
    c3l_agent_destroy(agent);
    c3l_system_destroy(system);
    return loss;
}

static void check_horizon(probe *self) {
    c3l_system *system = create_system(self, self->context);
    c3l_agent *agent = NULL;
    double loss = NAN;
    probe_call(self, c3l_agent_design_horizon(system, 6, STEPS, NULL, &agent));
    probe_call(self, c3l_agent_get_number(agent, "loss", &loss));
    probe_compare_number(self, loss, total_bound(6));
    probe_compare_number(self, kalman_loss_on(self, self->context),
                         kalman_loss_on(self, self->cpu));
    c3l_agent_destroy(agent);
    c3l_system_destroy(system);
}

/* Two copies of S' = S / 2 + Y' + N(0, I) with D = I, for subsystems with three states. */
static c3l_agent *create_fleet(probe *self, c3l_context *context) {
    small half = small_reflected(3, (double[]){0.5, 0.5, 0.5});
    small identity = small_reflected(3, (double[]){1, 1, 1});
    c3l_array I = c3l_array_stack(small_view(&identity), 2, 0);
    c3l_array terms[] = {c3l_array_stack(small_view(&half), 2, 0), I, I, I};
    c3l_agent *agent = NULL;
    probe_call(self, c3l_agent_create(context, C3L_AGENT_FLEET, 4,
                                      (const char *[]){"G", "H", "W", "D"}, terms, &agent));
    return agent;
}

static small predictions_on(probe *self, c3l_context *context) {
    small Y = small_reflected(6, (double[]){1, 2, 3, 4, 5, 6});
    small predictions = small_zeros(6, 6);
    c3l_agent *agent = create_fleet(self, context);
    c3l_runner *runner = NULL;
    probe_call(self, c3l_runner_create(agent, 1, 7, &runner));
    probe_call(self, c3l_runner_run(runner, small_view(&Y), small_view(&predictions)));
    c3l_runner_destroy(runner);
    c3l_agent_destroy(agent);
    return predictions;
}

static void check_runner(probe *self) {
    small found = predictions_on(self, self->context);
    small expected = predictions_on(self, self->cpu);
    probe_compare(self, &found, &expected);
}

/* With A = 0 and C = Q = R = I, each of the six errors has the variance 3 / (1 - 1/4) - 1. */
static double fleet_loss_on(probe *self, c3l_context *context) {
    small zero = small_zeros(3, 3);
    small identity = small_reflected(3, (double[]){1, 1, 1});
    c3l_array I = small_view(&identity);
    c3l_agent *agent = create_fleet(self, context);
    c3l_simulation *simulation = NULL;
    double loss = NAN;
    probe_call(self, c3l_simulation_create(agent, STEPS, 2, 7, &simulation));
    probe_call(self, c3l_simulation_add(simulation, c3l_array_stack(small_view(&zero), 2, 0), I, I,
                                        I, c3l_array_none()));
    probe_call(self, c3l_simulation_get_number(simulation, "loss_expected", &loss));
    probe_compare_number(self, loss, 18);
    probe_call(self, c3l_simulation_get_number(simulation, "loss", &loss));
    c3l_simulation_destroy(simulation);
    c3l_agent_destroy(agent);
    return loss;
}

static void check_simulation(probe *self) {
    probe_compare_number(self, fleet_loss_on(self, self->context), fleet_loss_on(self, self->cpu));
}

const check AGENT_CHECKS[] = {{"Finite horizon and its agent", check_horizon},
                              {"Running a fleet of agents", check_runner},
                              {"Simulating a fleet of agents", check_simulation},
                              {0}};
