/* The equations and the making of models, against closed forms. */
#include "cli/commands/selftest/checks.h"

#include <math.h>

enum { ORDER = 5 };

static const double POLES[ORDER] = {0.95, -0.8, 0.5, 0.1, 0};
static const double NOISES[ORDER] = {1, 2, 3, 4, 5};
static const small ZERO = {1, 1, {{0}}};
static const small ONE = {1, 1, {{1}}};

static void check_lyapunov(probe *self) {
    double variances[ORDER];
    for (int i = 0; i < ORDER; i++)
        variances[i] = NOISES[i] / (1 - POLES[i] * POLES[i]);
    small A = small_reflected(ORDER, POLES);
    small Q = small_reflected(ORDER, NOISES);
    small expected = small_reflected(ORDER, variances);
    small X = small_zeros(ORDER, ORDER);
    probe_call(self, c3l_lyapunov_solve(self->context, small_view(&A), small_view(&Q), NULL,
                                        small_view(&X), NULL));
    probe_compare(self, &X, &expected);
}

/* The powers of this A grow to millions before they decay. */
static void check_lyapunov_with_peak(probe *self) {
    const double a = 0.9;
    const double b = 1e6;
    double x22 = 1 / (1 - a * a);
    double x12 = a * b * x22 * x22;
    double x11 = (1 + 2 * a * b * x12 + b * b * x22) * x22;
    small A = {2, 2, {{a, b}, {0, a}}};
    small expected = {2, 2, {{x11, x12}, {x12, x22}}};
    small X = small_zeros(2, 2);
    probe_call(self, c3l_lyapunov_solve(self->context, small_view(&A), small_view(&ONE), NULL,
                                        small_view(&X), NULL));
    probe_compare(self, &X, &expected);
}

static void check_stein(probe *self) {
    small A = {2, 2, {{0.5, 1}, {0, -0.5}}};
    small B = {3, 3, {{0.5, 0, 0}, {0.25, 0, 0}, {0, 0, -0.5}}};
    small Q = {2, 3, {{-1.25, 0.875, 6.75}, {5, 5.5, 4.5}}};
    small expected = {2, 3, {{1, 2, 3}, {4, 5, 6}}};
    small X = small_zeros(2, 3);
    probe_call(self, c3l_stein_solve(self->context, small_view(&A), small_view(&B), small_view(&Q),
                                     NULL, small_view(&X), NULL));
    probe_compare(self, &X, &expected);
}

/* With B = R = 1, a cross term s turns (a, q) into (a - s, q - s^2): here x^2 = x + 1. */
static void check_control_riccati(probe *self) {
    small A = {1, 1, {{1.5}}};
    small Q = {1, 1, {{1.25}}};
    small S = {1, 1, {{0.5}}};
    small X = ZERO;
    probe_call(self, c3l_dare_solve(self->context, small_view(&A), small_view(&ONE), small_view(&Q),
                                    small_view(&ONE), small_view(&S), NULL, small_view(&X), NULL));
    probe_compare_number(self, X.at[0][0], (1 + sqrt(5)) / 2);
}

/* R + X = -3 has no Cholesky factor. The other root, 8/3, is not stabilising. */
static void check_indefinite_riccati(probe *self) {
    small A = {1, 1, {{0.5}}};
    small Q = {1, 1, {{2.0 / 3}}};
    small R = {1, 1, {{-4}}};
    small X = ZERO;
    probe_call(self, c3l_dare_solve(self->context, small_view(&A), small_view(&ONE), small_view(&Q),
                                    small_view(&R), c3l_array_none(), NULL, small_view(&X), NULL));
    probe_compare_number(self, X.at[0][0], 1);
}

static void compare_filter(probe *self, const small_system *given, const small *expected) {
    c3l_system *system = probe_create(self, given);
    c3l_kalman *kalman = NULL;
    small P = small_zeros(expected->rows, expected->columns);
    probe_call(self, c3l_kalman_solve(system, NULL, &kalman));
    probe_call(self, c3l_kalman_get_array(kalman, "P", small_view(&P)));
    probe_compare(self, &P, expected);
    c3l_kalman_destroy(kalman);
    c3l_system_destroy(system);
}

static void check_unstable_filter(probe *self) {
    small_system given = {{1, 1, {{2}}}, ONE, ONE, ONE, NULL};
    compare_filter(self, &given, &(small){1, 1, {{2 + sqrt(5)}}});
}

/* A delay line, read without noise: R and C Q C' are both zero. */
static void check_singular_filter(probe *self) {
    small_system given = {{2, 2, {{0, 1}}}, {1, 2, {{1, 0}}}, {2, 2, {{0}, {0, 1}}}, ZERO, NULL};
    compare_filter(self, &given, &(small){2, 2, {{1, 0}, {0, 1}}});
}

static void check_refusals(probe *self) {
    small_system unseen = {{1, 1, {{2}}}, ZERO, ONE, ONE, NULL};
    c3l_system *system = probe_create(self, &unseen);
    c3l_steady *steady = NULL;
    c3l_kalman *kalman = NULL;
    probe_expect(self, c3l_steady_solve(system, NULL, &steady), C3L_UNSTABLE);
    probe_expect(self, c3l_kalman_solve(system, NULL, &kalman), C3L_NO_SOLUTION);
    probe_expect(self, c3l_system_set_weight(system, small_view(&(small){1, 1, {{-1}}})),
                 C3L_INVALID_DATA);
    probe_expect(self, c3l_system_set_weight(system, small_view(&(small){1, 1, {{NAN}}})),
                 C3L_INVALID_DATA);
    c3l_kalman_destroy(kalman);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
}

/* A double integrator whose velocity the noise drives, sampled every 3. */
static void check_sampling(probe *self) {
    small A = {2, 2, {{0, 1}}};
    small B = {2, 1, {{0}, {1}}};
    small Q = small_zeros(2, 2);
    probe_call(self, c3l_covariance_transform(self->context, small_view(&B), small_view(&ONE),
                                              small_view(&Q)));
    probe_call(self, c3l_dynamics_sample(self->context, small_view(&A), small_view(&Q), 3,
                                         small_view(&A), small_view(&Q)));
    probe_compare(self, &A, &(small){2, 2, {{1, 3}, {0, 1}}});
    probe_compare(self, &Q, &(small){2, 2, {{9, 4.5}, {4.5, 3}}});
}

/* A correlation of just over 1 is brought back to 1. */
static void check_repair(probe *self) {
    small rounded = {2, 2, {{1, 1 + 1e-7}, {1 + 1e-7, 1}}};
    probe_call(self, c3l_covariance_repair(self->context, "Q", small_view(&rounded), 0, 1e-6,
                                           small_view(&rounded)));
    probe_compare_number(self, rounded.at[0][1] / sqrt(rounded.at[0][0] * rounded.at[1][1]), 1);
}

/* A model of numbers: the terms `names`, which end with NULL. */
static c3l_model *create_model(probe *self, const char *const *names, const double *values) {
    c3l_model *model = NULL;
    probe_call(self, c3l_model_create(self->context, &model));
    for (int i = 0; names[i]; i++)
        probe_call(self, c3l_model_set_array(model, names[i], c3l_array_scalar(&values[i])));
    return model;
}

/* With y = e x, the equations are 2 y - (y + 1)^2 + 5 = 0 and -4 y + 8 = 0. */
static void check_continuous_equations(probe *self) {
    const c3l_array none = c3l_array_none();
    static const double CONTROL[] = {1, 1, 5, 1, 1, 4};
    static const double DECAY[] = {-2, 2, 2, 4};
    small X = ZERO;
    small K = ZERO;
    c3l_model *model = create_model(
        self, (const char *[]){"A", "B", "Q", "R", "cross_covariance", "descriptor", NULL},
        CONTROL);
    probe_call(self,
               c3l_model_solve_care(model, NULL, small_view(&X), small_view(&K), none, none, none));
    probe_compare_number(self, X.at[0][0], 0.5);
    probe_compare_number(self, K.at[0][0], 3);
    c3l_model_destroy(model);
    model =
        create_model(self, (const char *[]){"A", "Q", "noise_input", "descriptor", NULL}, DECAY);
    probe_call(self, c3l_model_solve_continuous_lyapunov(model, NULL, small_view(&X), none, none));
    probe_compare_number(self, X.at[0][0], 0.5);
    c3l_model_destroy(model);
}

/* Y = theta + w and theta' = 2 theta + w, so theta' = theta + Y: the filter has the pole 1,
 * and P = 0. */
static void check_marginal_filter(probe *self) {
    const c3l_array none = c3l_array_none();
    static const double VALUES[] = {2, 1, 1, 0, 1};
    small P = ONE;
    double marginal = 0;
    c3l_model *model =
        create_model(self, (const char *[]){"A", "C", "Q", "R", "feedthrough", NULL}, VALUES);
    probe_call(self, c3l_model_solve_kalman(model, NULL, small_view(&P), none, none, none, none,
                                            none, c3l_array_scalar(&marginal), none));
    probe_compare_number(self, P.at[0][0], 0);
    probe_compare_number(self, marginal, 1);
    c3l_model_destroy(model);
}

const check EQUATION_CHECKS[] = {
    {"Lyapunov equation", check_lyapunov},
    {"Lyapunov equation with a large transient", check_lyapunov_with_peak},
    {"Stein equation", check_stein},
    {"Riccati equation with a cross term", check_control_riccati},
    {"Riccati equation with a negative R", check_indefinite_riccati},
    {"Kalman filter of an unstable system", check_unstable_filter},
    {"Kalman filter with exact observations", check_singular_filter},
    {"Kalman filter with feedthrough and a unit root", check_marginal_filter},
    {"Continuous equations with a descriptor", check_continuous_equations},
    {"Refusal of unstable, undetectable and invalid systems", check_refusals},
    {"Noise input and sampling of continuous time", check_sampling},
    {"Repair of a rounded covariance", check_repair},
    {0},
};
