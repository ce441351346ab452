/* Filters with modes on the unit circle, and answers that are 0. */
#include "problems.h"

CONTEXT_SUITE(marginal);

static dense number(double x) {
    return dense_of(1, 1, &x);
}

static dense gain_at(plant p, dense P) {
    dense V = dense_sum(p.R, 1, dense_congruence(p.C, P));
    return dense_transpose(dense_solve(V, dense_product(p.C, P)));
}

/* In the plant's own coordinates, in other units and rotated; alone, in a stack and in dual form.
 */
static void expect_filter(plant p, dense P, bool marginal) {
    uint64_t seed = (uint64_t)p.A.rows;
    for (int way = 0; way < 4; way++) {
        coordinates c = draw_coordinates(p.A.rows, way >= 2, way % 2 ? 6 : 0, &seed);
        problem posed = {.kind = KALMAN, .p = transformed_plant(p, c.V, c.inverse)};
        posed.p.Q = symmetric_part(posed.p.Q);
        problem dual = {.kind = DARE, .p = posed.p};
        dual.p.A = dense_transpose(posed.p.A);
        dual.p.C = dense_transpose(posed.p.C);
        for (int route = 0; route < (p.A.rows <= 16 ? 3 : 1); route++) {
            solution found =
                route == 0 ? solve_one(posed) : solve_stacked(route == 1 ? posed : dual);
            assert_done(found.status);
            expect_close(dense_congruence(c.inverse, found.X), P, 1e-8);
            if (route < 2)
                expect_close(dense_product(c.inverse, found.gain), gain_at(p, P), 1e-8);
            cr_expect_eq(found.marginal, marginal, "%d states, way %d", (int)p.A.rows, way);
        }
    }
}

/* The Riccati recursion for P - Q, doubled, so that R may be 0. The plant must drive all its modes.
 */
static dense limit_of_recursion(plant p) {
    dense AL = dense_product(p.A, gain_at(p, p.Q));
    dense V = dense_sum(p.R, 1, dense_congruence(p.C, p.Q));
    dense F = dense_sum(p.A, -1, dense_product(AL, p.C));
    dense G = dense_product(dense_transpose(p.C), dense_solve(V, p.C));
    dense H = dense_sum(dense_congruence(F, p.Q), 1, dense_congruence(AL, p.R));
    for (int step = 0; step < 60 && dense_norm(F) > 1e-12; step++) {
        dense W = dense_sum(dense_identity(F.rows), 1, dense_product(H, G));
        dense WF = dense_solve(W, F);
        H = dense_sum(H, 1, dense_congruence(F, dense_solve(W, H)));
        G = dense_sum(G, 1, dense_product(dense_transpose(F), dense_product(G, WF)));
        F = dense_product(F, WF);
    }
    return dense_sum(H, 1, p.Q);
}

/* Components whose sum is observed. */
static plant summed(plant first, plant second) {
    dense ones = dense_of(1, 2, (double[]){1, 1});
    return (plant){joined(first.A, second.A), dense_product(ones, joined(first.C, second.C)),
                   joined(first.Q, second.Q), first.R};
}

static plant trend(double level, double slope, double irregular) {
    return (plant){dense_of(2, 2, (double[]){1, 1, 0, 1}), dense_of(1, 2, (double[]){1, 0}),
                   dense_of(2, 2, (double[]){level, 0, 0, slope}), number(irregular)};
}

static plant seasonal(int period, bool trigonometric, double variance) {
    int d = period - 1;
    plant p = {dense_zeros(d, d), dense_zeros(1, d), dense_zeros(d, d), number(0)};
    for (int i = 0; i < d; i++) {
        int harmonic = i / 2 + 1;
        double angle = 2 * acos(-1) * harmonic / period;
        p.C.at[i] = trigonometric ? i % 2 == 0 : i == 0;
        AT(p.Q, i, i) = trigonometric || i == 0 ? variance : 0;
        AT(p.A, trigonometric ? i : 0, i) = trigonometric ? cos(angle) : -1;
        if (trigonometric && (i ^ 1) < d)
            AT(p.A, i, i ^ 1) = i % 2 ? -sin(angle) : sin(angle);
        if (!trigonometric && i > 0)
            AT(p.A, i, i - 1) = 1;
    }
    return p;
}

/* States that no noise reaches end up known, and the others are a plant of their own. */
static void check_components(double level, double slope, plant season, double irregular) {
    plant p = summed(trend(level, slope, irregular), season);
    int64_t driven[] = {level > 0 || slope > 0, slope > 0, dense_norm(season.Q) > 0};
    dense pick = dense_zeros(p.A.rows, p.A.rows);
    pick.rows = 0;
    for (int64_t i = 0; i < p.A.rows; i++)
        if (driven[i < 2 ? i : 2])
            AT(pick, pick.rows++, i) = 1;
    dense back = dense_transpose(pick), P = dense_zeros(p.A.rows, p.A.rows);
    if (pick.rows > 0)
        P = dense_congruence(back, limit_of_recursion(transformed_plant(p, pick, back)));
    expect_filter(p, P, pick.rows < p.A.rows);
}

Test(marginal, trends_and_seasonals_with_each_variance_zero_or_not) {
    const int periods[] = {7, 12};
    for (int bits = 0; bits < 32; bits++) {
        plant season = seasonal(periods[bits % 3 == 0], bits & 16, bits & 4 ? 0.1 : 0);
        /* With no noise in the level, the season or the output, CQC' + R is 0. */
        if (bits & 13)
            check_components(bits & 1 ? 0.3 : 0, bits & 2 ? 0.01 : 0, season, bits & 8 ? 1.5 : 0);
    }
}

Test(marginal, a_season_of_52_weeks) {
    check_components(0.3, 0.01, seasonal(52, false, 0), 1.5);
    check_components(0.3, 0, seasonal(52, true, 0.1), 1.5);
}

/* The slope is seen one step late, and the season is known. */
Test(marginal, noise_may_reach_the_output_only_after_a_delay) {
    dense P = joined(dense_of(2, 2, (double[]){1, 1, 1, 2}), dense_zeros(3, 3));
    expect_filter(summed(trend(0, 1, 0), seasonal(4, false, 0)), P, true);
}

Test(marginal, a_tiny_variance_is_not_taken_for_none) {
    const double q = 1e-28;
    solution found = solve_one((problem){.p = summed(trend(0, q, 1), seasonal(7, false, 0))});
    assert_done(found.status);
    expect_near(found.X.at[0], sqrt(2 * sqrt(q)), 1e-6);
    cr_expect_eq(found.marginal, 1);
}

/* a = a (1 - root L^lag), for a column of coefficients. */
static dense with_root(dense a, double root, int lag) {
    dense longer = dense_zeros(a.rows + lag, 1);
    for (int64_t k = 0; k < a.rows; k++) {
        longer.at[k] += a.at[k];
        longer.at[k + lag] -= root * a.at[k];
    }
    return longer;
}

static dense padded(dense a, int64_t rows) {
    return joined(a, dense_zeros(rows - a.rows, 0));
}

/* Harvey's form, with no noise in the output. */
static plant arma(dense ar, dense ma) {
    int64_t d = ar.rows - 1 > ma.rows ? ar.rows - 1 : ma.rows;
    plant p = {dense_zeros(d, d), dense_zeros(1, d), dense_congruence(padded(ma, d), number(0.7)),
               number(0)};
    for (int64_t i = 0; i < d; i++) {
        AT(p.A, i, 0) = i + 1 < ar.rows ? -ar.at[i + 1] : 0;
        if (i > 0)
            AT(p.A, i - 1, i) = 1;
    }
    p.C.at[0] = 1;
    return p;
}

/* A state for the previous level comes first, as in SARIMAX. */
static plant integrated(plant p) {
    plant sum = summed((plant){number(1), number(1), number(0), p.R}, p);
    for (int64_t j = 0; j < sum.A.cols; j++)
        AT(sum.A, 0, j) = sum.C.at[j];
    return sum;
}

/* With no root outside the circle, each shock is known once it is seen, so P is Q. */
Test(marginal, unit_ma_roots_may_repeat_and_be_seasonal) {
    dense ar = with_root(number(1), 0.6, 1), ma = with_root(number(1), -0.3, 1);
    for (int repeats = 1; repeats <= 3; repeats++) {
        ma = with_root(ma, 1, repeats == 2 ? 12 : 1);
        plant p = arma(ar, ma);
        expect_filter(p, p.Q, true);
        p = integrated(integrated(p));
        expect_filter(p, p.Q, true);
    }
}

/* The root r outside the circle acts as 1 / r with r^2 times the variance. */
Test(marginal, a_root_outside_the_circle_is_reflected_beside_those_on_it) {
    dense ar = with_root(number(1), 0.6, 1), ma = with_root(number(1), 1.7, 1);
    for (int repeats = 0; repeats <= 3; repeats++, ma = with_root(ma, 1, 1)) {
        solution found = solve_one((problem){.p = arma(ar, ma)});
        assert_done(found.status);
        expect_near(found.X.at[0], 0.7 * 1.7 * 1.7, 1e-10);
        cr_expect_eq(found.marginal, repeats > 0);
    }
    solution found = solve_one((problem){.p = arma(ar, with_root(number(1), 1 + 1e-7, 1))});
    expect_near(found.X.at[0], 0.7 * (1 + 2e-7), 1e-10);
    cr_expect_eq(found.marginal, 0);
}

Test(marginal, the_bound_of_a_seasonal_model_has_no_kalman_loss) {
    dense ar = with_root(with_root(number(1), -0.7, 1), 0.5, 4);
    for (int decades = 1; decades <= 8; decades++) {
        double root = decades == 8 ? 1 : 1 - pow(10, -decades);
        plant p = arma(ar, with_root(with_root(number(1), root, 1), root, 4));
        dense Sigma = p.Q;
        for (int step = 0; step < 400; step++)
            Sigma = dense_sum(p.Q, 1, dense_congruence(p.A, Sigma));
        c3l_steady *steady = steady_of(p);
        expect_near(loss_at(steady, 0), dense_trace(Sigma), 1e-10);
        cr_expect_leq(steady_number(steady, "loss_kalman"), 1e-9);
    }
}

/* Q = KRK' and S = KR, and then the same through the state (theta, v). */
Test(marginal, an_innovations_model_has_the_answer_zero) {
    uint64_t seed = 4;
    for (int64_t d = 1; d <= 12; d++) {
        int64_t m = 1 + d % 3;
        dense K = dense_gaussian(d, m, &seed), C = dense_gaussian(m, d, &seed);
        dense A = dense_sum(dense_stable(d, &seed), 1, dense_product(K, C));
        dense R = dense_covariance(m, &seed), Q = symmetric_part(dense_congruence(K, R));
        problem posed = {DARE, {dense_transpose(A), dense_transpose(C), Q, R}, dense_product(K, R)};
        solution found = solve_one(posed);
        assert_done(found.status);
        cr_expect_leq(dense_norm(found.X), 1e-14 * dense_norm(Q));
        expect_close(found.gain, dense_transpose(K), 1e-12);
        cr_expect_eq(found.marginal, 0);

        dense state = joined(dense_identity(d), dense_zeros(0, m));
        dense noise = joined(dense_zeros(0, d), dense_identity(m));
        dense rows = dense_sum(dense_product(A, state), 1, dense_product(K, noise));
        plant wide = {dense_product(dense_transpose(state), rows),
                      dense_sum(dense_product(C, state), 1, noise), joined(dense_zeros(d, d), R),
                      dense_zeros(m, m)};
        expect_close(solve_one((problem){.p = wide}).X, wide.Q, 1e-13);
    }
}

Test(marginal, an_unseen_mode_on_the_circle_is_refused_in_any_coordinates) {
    uint64_t seed = 5;
    for (int bits = 0; bits < 8; bits++) {
        plant p = summed(trend(0.3, 0, 1), scalar_plant(bits & 4 ? 1 : -1, bits >= 4, bits & 1, 0));
        coordinates c = draw_coordinates(3, bits & 2, 3, &seed);
        problem posed = {.p = transformed_plant(p, c.V, c.inverse)};
        expect_refusal(solve_one(posed).status, C3L_NO_SOLUTION, "not detectable");
        expect_refusal(solve_stacked(posed).status, C3L_NO_SOLUTION, "not detectable");
    }
}

Test(marginal, more_outputs_than_noises_are_singular) {
    uint64_t seed = 6;
    for (int64_t noises = 1; noises <= 6; noises++) {
        plant p = random_plant(8, noises + 1, &seed);
        p.Q = dense_congruence(dense_gaussian(8, noises, &seed), dense_identity(noises));
        p.R = dense_scaled(0, p.R);
        expect_refusal(solve_one((problem){.p = p}).status, C3L_NO_SOLUTION,
                       "CPC' + R is singular");
    }
}

/* x^2 + (0.75 - q) x - q = 0 has a double root at q = -0.25, and none just under it. */
Test(marginal, an_indefinite_cost_is_solved_up_to_its_double_root) {
    solution found = solve_one((problem){.kind = DARE, .p = scalar_plant(0.5, 1, -0.25, 1)});
    assert_done(found.status);
    expect_near(found.X.at[0], -0.5, 1e-9);
    cr_expect_eq(found.marginal, 1);
    found = solve_one((problem){.kind = DARE, .p = scalar_plant(0.5, 1, -0.25 - 1e-12, 1)});
    expect_refusal(found.status, C3L_INACCURATE, "no stabilising solution");
}
