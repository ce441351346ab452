/* Bounds of autoregressive models in companion form, whose variances span up to 30 decades.
 * C3L_TEST_SYSTEMS sets how many to try. */
#include "exact.h"
#include "hard_plants.h"

#include <stdio.h>
#include <stdlib.h>

enum { QUICK_MODELS = 120, MOST_LAGS = 12 };
typedef enum family { REAL_ROOTS, COMPLEX_ROOTS, CLUSTERED_ROOTS, FAMILIES } family;

/* a = a (1 + b L + c L^2), for a polynomial in the lag L. */
static void multiply(double *a, double b, double c) {
    for (int k = MOST_LAGS; k > 0; k--)
        a[k] += b * a[k - 1] + (k > 1 ? c * a[k - 2] : 0);
}

static plant draw_model(int number) {
    uint64_t seed = (uint64_t)number * 0x9e3779b97f4a7c15U + 1;
    int64_t d = 2 + (int64_t)(random_uniform(&seed) * (MOST_LAGS - 1));
    double a[MOST_LAGS + 1] = {1}, size = 0;
    for (int64_t k = 0; k < d; k++) {
        if (number % FAMILIES != CLUSTERED_ROOTS || k % 4 == 0)
            size = (1 - log_uniform(1e-3, 1, &seed)) * (random_uniform(&seed) < 0.7 ? 1 : -1);
        if (number % FAMILIES == COMPLEX_ROOTS && k + 1 < d) {
            multiply(a, -2 * size * cos(log_uniform(0.01, 1.6, &seed)), size * size);
            k++;
        } else {
            multiply(a, -size, 0);
        }
    }
    plant p = {dense_zeros(d, d), dense_zeros(1, d), dense_zeros(d, d), dense_zeros(1, 1)};
    for (int64_t k = 0; k < d; k++) {
        AT(p.A, 0, k) = -a[k + 1];
        if (k > 0)
            AT(p.A, k, k - 1) = 1;
    }
    p.C.at[0] = p.Q.at[0] = 1;
    p.R.at[0] = number % 2 ? log_uniform(0.01, 100, &seed) : 0;
    return p;
}

/* Levinson's recursion backwards gives the variance of predicting from k lags, for each k. Sigma's
 * diagonal is the first, and its determinant their product. */
typedef struct moments {
    bool is_stable;
    long double variance, log_determinant;
} moments;

static moments moments_of(dense A) {
    quad a[MOST_LAGS] = {0}, lower[MOST_LAGS] = {0}, variance = 1;
    moments found = {.is_stable = true};
    for (int64_t k = 0; k < A.cols; k++)
        a[k] = A.at[k];
    for (int64_t k = A.cols - 1; k >= 0; k--) {
        quad kept = (1 - a[k]) * (1 + a[k]);
        found.is_stable &= kept > 0;
        variance /= kept;
        found.log_determinant += logl((long double)variance);
        for (int64_t j = 0; j < k; j++)
            lower[j] = (a[j] + a[k] * a[k - 1 - j]) / kept;
        for (int64_t j = 0; j < k; j++)
            a[j] = lower[j];
    }
    found.variance = (long double)variance;
    return found;
}

static void check_bounds(plant p, moments truth, const c3l_steady *steady) {
    double d = (double)p.A.rows;
    expect_near(loss_at(steady, 0), d * (double)truth.variance, 1e-8);
    /* With no noise the past is known, so X is Sigma; at 60 nats a state all its modes are active.
     */
    if (p.R.at[0] == 0)
        expect_near(loss_at(steady, 60 * d),
                    d * exp((double)truth.log_determinant / d - 120) +
                        steady_number(steady, "loss_kalman"),
                    1e-8);
    /* Beyond this, 113 bits do not hold the small modes of a Sigma that is formed. */
    if (truth.variance > 1e21L)
        return;
    quads guess = quads_of(steady_array(steady, "P"));
    exact_answer exact = solve_exactly(exact_plant_of(p), &guess);
    cr_assert(exact.has_bound);
    for (int nats = 1; nats <= 16; nats *= 4)
        expect_near(loss_at(steady, nats), (double)exact_bound(&exact, nats), 1e-8);
    if (p.R.at[0] > 0)
        expect_near(loss_at(steady, 30 * d), (double)exact_bound(&exact, 30 * d), 1e-8);
}

CONTEXT_SUITE(autoregressive);

Test(autoregressive, no_bound_is_wrong_and_under_one_in_fifty_is_refused) {
    const char *asked = getenv("C3L_TEST_SYSTEMS");
    int wanted = asked ? (int)strtol(asked, NULL, 10) : QUICK_MODELS, refused = 0;
    for (int number = 0, stable = 0; stable < wanted; number++) {
        plant p = draw_model(number);
        moments truth = moments_of(p.A);
        c3l_steady *steady = NULL;
        c3l_status status = try_steady(p, &steady);
        /* Rounding the coefficients can push a cluster of roots out of the circle. */
        if (!truth.is_stable) {
            cr_expect_neq(status, C3L_OK, "model %d is not stable", number);
            continue;
        }
        stable++;
        refused += status != C3L_OK;
        if (status == C3L_OK)
            check_bounds(p, truth, steady);
    }
    printf("autoregressive: of %d, refused %d\n", wanted, refused);
    (void)fflush(stdout);
    cr_expect_lt(refused, 0.02 * wanted);
}

Test(autoregressive, a_triple_root_at_0_999) {
    plant p = {dense_of(3, 3, (double[]){2.997, -2.994003, 0.997002999, 1, 0, 0, 0, 1, 0}),
               dense_of(1, 3, (double[]){1, 0, 0}), dense_zeros(3, 3), dense_identity(1)};
    p.Q.at[0] = 1;
    expect_near(loss_at(steady_of(p), log(2)), 1.40695428e14, 1e-8);
}

/* A cross-covariance adds states that have no weight, and leaves Sigma as it was. */
Test(autoregressive, a_cross_covariance_and_a_weight_keep_the_variance) {
    for (int number = 1; number < 60; number += 2) {
        plant p = draw_model(number);
        moments truth = moments_of(p.A);
        if (!truth.is_stable)
            continue;
        dense S = dense_scaled(0.5 * sqrt(p.R.at[0]), dense_transpose(p.C));
        const char *names[] = {"A", "C", "Q", "R", "cross_covariance", "weight"};
        const dense terms[] = {p.A, p.C, p.Q, p.R, S, dense_scaled(3, p.Q)};
        c3l_model *model = NULL;
        c3l_system *system = NULL;
        c3l_steady *steady = NULL;
        assert_done(c3l_model_create(context, &model));
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            assert_done(c3l_model_set_array(model, names[i], dense_view(terms[i])));
        assert_done(c3l_system_create_from_model(model, &system));
        assert_done(c3l_steady_solve(system, NULL, &steady));
        double kalman = steady_number(steady, "loss_kalman");
        expect_near(loss_at(steady, 2), kalman + (3 * (double)truth.variance - kalman) * exp(-4),
                    1e-8);
        c3l_steady_destroy(steady);
        c3l_system_destroy(system);
        c3l_model_destroy(model);
    }
}
