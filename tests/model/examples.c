#include "kernels/shared/philox.h"
#include "support/solves.h"

CONTEXT_SUITE(examples);

void dgeev_(const char *left, const char *right, const int *n, double *A, const int *leading,
            double *real, double *imaginary, double *U, const int *leading_U, double *V,
            const int *leading_V, double *work, const int *work_size, int *info, size_t left_length,
            size_t right_length);

static plant blank_example(int64_t states, int64_t outputs) {
    return (plant){dense_zeros(states, states), dense_zeros(outputs, states),
                   dense_zeros(states, states), dense_zeros(outputs, outputs)};
}

static c3l_status try_example(const char *name, uint64_t seed, plant system) {
    return c3l_example_generate(context, name, seed, dense_view(system.A), dense_view(system.C),
                                dense_view(system.Q), dense_view(system.R));
}

static plant make_example(const char *name, uint64_t seed, int64_t states, int64_t outputs) {
    plant system = blank_example(states, outputs);
    assert_done(try_example(name, seed, system));
    return system;
}

static double radius_by_lapack(dense A) {
    int n = (int)A.rows, work_size = 8 * n, info = 0;
    dense real = dense_zeros(n, 1), imaginary = dense_zeros(n, 1);
    dgeev_("N", "N", &n, dense_scaled(1, A).at, &n, real.at, imaginary.at, NULL, &n, NULL, &n,
           dense_zeros(work_size, 1).at, &work_size, &info, 1, 1);
    cr_assert_eq(info, 0);
    double radius = 0;
    for (int i = 0; i < n; i++)
        radius = fmax(radius, hypot(real.at[i], imaginary.at[i]));
    return radius;
}

static void expect_stationary(plant system, dense Sigma) {
    expect_close(dense_sum(dense_congruence(system.A, Sigma), 1, system.Q), Sigma, 1e-12);
}

static void expect_sensors_at(plant system, const int64_t *places) {
    dense C = dense_zeros(system.C.rows, system.C.cols);
    for (int64_t i = 0; i < C.rows; i++)
        AT(C, i, places[i]) = 1;
    expect_close(system.C, C, 0);
    expect_close(system.R, dense_scaled(0.01, dense_identity(C.rows)), 0);
}

Test(examples, dense_has_the_stated_radius) {
    const int64_t sizes[] = {1, 2, 3, 10, 47, 120};
    for (int i = 0; i < 6; i++)
        for (uint64_t seed = 0; seed < 4; seed++)
            cr_expect_float_eq(radius_by_lapack(make_example("dense", seed, sizes[i], 1).A), 0.95,
                               2e-6);
}

/* Users record seeds, so which draw goes where must never change. */
Test(examples, dense_takes_each_entry_from_its_position) {
    const int64_t d = 5, m = 3;
    plant system = make_example("dense", 9, d, m);
    dense A = dense_transpose(system.A), C = dense_transpose(system.C);
    double factor = A.at[0] / philox_normals(9, 0, 0).first;
    for (int64_t i = 0; i < m * d; i++) {
        normal_pair of_A = philox_normals(9, 0, i / 2), of_C = philox_normals(9, 1, i / 2);
        cr_expect_float_eq(A.at[i], factor * (i % 2 ? of_A.second : of_A.first), 1e-15);
        cr_expect_float_eq(C.at[i], (i % 2 ? of_C.second : of_C.first) / sqrt(5), 1e-15);
    }
    expect_close(system.Q, dense_identity(d), 0);
    expect_close(system.R, dense_identity(m), 0);
}

/* The rod's modes are sines, and the fastest decays at 4 d^2. */
Test(examples, heat_matches_its_fourier_series) {
    const int64_t sizes[] = {1, 2, 101};
    for (int i = 0; i < 3; i++) {
        int64_t d = sizes[i];
        double cells = (double)d;
        dense U = dense_zeros(d, d), decay = dense_zeros(d, d), variance = dense_zeros(d, d);
        for (int64_t k = 0; k < d; k++) {
            double wave = M_PI * (double)(k + 1) / cells, rate = pow(2 * cells * sin(wave / 2), 2);
            for (int64_t j = 0; j < d; j++)
                AT(U, j, k) = sin(wave * ((double)j + 0.5)) * sqrt((k + 1 < d ? 2 : 1) / cells);
            AT(decay, k, k) = exp(-0.005 * rate);
            AT(variance, k, k) = cells / (2 * rate);
        }
        plant rod = make_example("heat", 0, d, 1);
        expect_close(rod.A, dense_congruence(U, decay), 1e-12);
        expect_stationary(rod, dense_congruence(U, variance));
    }
    expect_sensors_at(make_example("heat", 0, 12, 3), (const int64_t[]){2, 6, 10});
}

/* With stiffness K and damping K / 10, velocities have covariance 5 K^-1 and positions 5 K^-2. */
Test(examples, chain_has_the_equilibrium_and_decay_of_its_springs) {
    const int64_t n = 9;
    dense K = dense_scaled(3, dense_identity(n)), Sigma = dense_zeros(2 * n, 2 * n);
    for (int64_t i = 1; i < n; i++)
        AT(K, i, i - 1) = AT(K, i - 1, i) = -1;
    dense velocities = dense_solve(K, dense_scaled(5, dense_identity(n)));
    dense positions = dense_solve(K, velocities);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) {
            AT(Sigma, i, j) = AT(positions, i, j);
            AT(Sigma, n + i, n + j) = AT(velocities, i, j);
        }
    plant chain = make_example("chain", 0, 2 * n, 2);
    expect_stationary(chain, Sigma);
    double softest = 3 - 2 * cos(M_PI / 10);
    cr_expect_float_eq(radius_by_lapack(chain.A), exp(-0.5 * softest / 20), 1e-13);
    expect_sensors_at(chain, (const int64_t[]){2, 6});
}

Test(examples, the_cases_shrink_to_three_states) {
    expect_close(make_example("case1", 0, 3, 3).A,
                 dense_of(3, 3, (const double[]){0.99, 0, 0, 0, 0.95, 0, 0, 0, 0.9}), 0);
    expect_close(make_example("case4", 0, 3, 3).A,
                 dense_of(3, 3, (const double[]){0.95, 0.05, 0, 0, 0.95, 0, 0, 0, 0.95}), 0);
}

Test(examples, bad_names_and_sizes_are_refused) {
    expect_refusal(try_example("case5", 0, blank_example(3, 3)), C3L_INVALID_ARGUMENT, "chain");
    expect_refusal(try_example(NULL, 0, blank_example(3, 3)), C3L_INVALID_ARGUMENT, "name");
    expect_refusal(try_example("case1", 0, blank_example(4, 4)), C3L_INVALID_ARGUMENT,
                   "multiple of 3");
    expect_refusal(try_example("case2", 0, blank_example(6, 3)), C3L_INVALID_ARGUMENT,
                   "as many outputs");
    expect_refusal(try_example("chain", 0, blank_example(5, 1)), C3L_INVALID_ARGUMENT,
                   "multiple of 2");
}

Test(examples, a_misshapen_output_leaves_the_others_unwritten) {
    plant system = blank_example(4, 2);
    system.R = dense_zeros(4, 4);
    expect_refusal(try_example("heat", 0, system), C3L_INVALID_ARGUMENT, "R");
    cr_expect_eq(dense_norm(system.A), 0);
}
