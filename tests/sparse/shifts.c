/* Models in continuous time, by the caller's solver or by factorisations. */
#include "sparse/models.h"

CONTEXT_SUITE(shifts);

/* (pE - A)^-1 as the real matrix [Re -Im; Im Re], with each state's two parts side by side. */
static int solve_shifted(void *model, double real, double imaginary, int transpose, int64_t count,
                         double *X) {
    const sample *given = model;
    dense E = transpose ? dense_transpose(given->E) : given->E;
    dense M =
        dense_sum(dense_scaled(real, E), -1, transpose ? dense_transpose(given->A) : given->A);
    int64_t width = imaginary == 0 ? 1 : 2, n = width * M.rows;
    dense whole = dense_zeros(n, n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            AT(whole, i, j) = i % width == j % width
                                  ? AT(M, i / width, j / width)
                                  : (i % 2 ? imaginary : -imaginary) * AT(E, i / 2, j / 2);
    dense rows = {X, count, n};
    put_block(dense_transpose(dense_solve(whole, dense_transpose(rows))), rows, 0, 0);
    return 0;
}

static int ignore_transpose(void *model, double real, double imaginary, int transpose,
                            int64_t count, double *X) {
    return solve_shifted(model, real, imaginary, 0 * transpose, count, X);
}

Test(shifts, a_caller_may_solve_with_real_and_complex_shifts) {
    sample given = heat_sample(5, 60);
    c3l_model *model = model_of(given, true);
    assert_done(c3l_model_set_solver(model, C3L_HOST, solve_shifted, &given));
    expect_agreement(solve_model(model, NULL), given);
}

Test(shifts, a_wrong_solver_is_caught) {
    sample given = heat_sample(5, 60);
    c3l_model *model = model_of(given, true);
    c3l_steady *steady = NULL;
    assert_done(c3l_model_set_solver(model, C3L_HOST, ignore_transpose, &given));
    expect_refusal(try_model(model, NULL, &steady), C3L_INACCURATE, "check the solver's signs");
}

#ifdef C3L_HAVE_MUMPS

Test(shifts, heat_agrees_with_the_dense_method) {
    expect_sparse_agreement(heat_sample(11, 0));
}

Test(shifts, so_does_strong_convection) {
    expect_sparse_agreement(heat_sample(10, 100));
}

Test(shifts, so_does_a_damped_structure) {
    expect_sparse_agreement(structure_sample(50));
}

/* Its outputs' spectrum spans seven decades, where doubling alone loses half its digits. */
Test(shifts, a_long_structure_settles) {
    sample given = structure_sample(300);
    given.G = (dense){0};
    given.Q = dense_zeros(600, 600);
    put_block(dense_identity(300), given.Q, 300, 300);
    c3l_steady *steady = solve_model(model_of(given, true), "sparse");
    cr_expect_lt(steady_number(steady, "residual_riccati"), 1e-13);
    c3l_steady_destroy(steady);
}

Test(shifts, so_does_a_descriptor_in_discrete_time) {
    sample given = network_sample(60);
    given.E = dense_identity(60);
    for (int64_t i = 1; i < 60; i++)
        AT(given.E, i, i - 1) = -0.05;
    expect_sparse_agreement(given);
}

/* A callback rules out balancing, and the basis then loses the states whose units are small. */
Test(shifts, units_that_differ_widely_are_balanced_or_refused) {
    for (int power = 2; power <= 8; power += 2) {
        sample given = structure_sample(20);
        dense S = dense_identity(40), inverse = dense_identity(40);
        for (int64_t i = 0; i < 20; i++)
            AT(inverse, i, i) = 1 / (AT(S, i, i) = pow(10, power));
        given.A = dense_product(S, dense_product(given.A, inverse));
        given.C = dense_product(given.C, inverse);
        given.weight = dense_product(inverse, inverse);
        expect_sparse_agreement(given);
        c3l_model *model = model_of(given, true);
        c3l_steady *steady = NULL;
        assert_done(c3l_model_set_solver(model, C3L_HOST, solve_shifted, &given));
        if (power <= 4 && try_model(model, NULL, &steady) == C3L_OK)
            expect_agreement(steady, given);
        else if (power > 4)
            c3l_model_destroy(model);
    }
}

/* Through the caller's solver, so that no dense check at creation comes first. */
static void expect_refused(sample given, c3l_status status, const char *words) {
    c3l_model *model = model_of(given, true);
    c3l_steady *steady = NULL;
    assert_done(c3l_model_set_solver(model, C3L_HOST, solve_shifted, &given));
    expect_refusal(try_model(model, NULL, &steady), status, words);
}

Test(shifts, a_singular_mass_matrix_is_refused) {
    sample given = structure_sample(5);
    AT(given.E, 7, 7) = 0;
    expect_refused(given, C3L_INVALID_DATA, "descriptor E is singular");
    AT(given.E, 7, 7) = AT(given.E, 7, 8) = AT(given.E, 8, 7) = AT(given.E, 8, 8) = 0.3;
    expect_refused(given, C3L_INVALID_DATA, "descriptor E is singular");
}

Test(shifts, a_mode_that_grows_or_never_decays_is_refused) {
    sample growing = heat_sample(8, 0), insulated = heat_sample(8, 0);
    growing.A = dense_sum(growing.A, 21, growing.E);
    for (int64_t k = 0; k < insulated.A.rows * insulated.A.cols; k++)
        if (k / 64 != k % 64)
            AT(insulated.A, k / 64, k / 64) =
                (k % 64 == (k < 64) ? 0 : AT(insulated.A, k / 64, k / 64)) - insulated.A.at[k];
    c3l_steady *steady = NULL;
    expect_refusal(try_model(model_of(growing, true), "sparse", &steady), C3L_UNSTABLE,
                   "not stable");
    expect_refusal(try_model(model_of(insulated, true), "sparse", &steady), C3L_UNSTABLE,
                   "not stable");
}

#endif
