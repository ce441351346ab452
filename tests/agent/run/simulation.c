#include "support/agents.h"

DEVICE_SUITE(simulation);

static uint64_t seed = 3;

static c3l_simulation *simulated(const c3l_agent *agent, const c3l_system *system, int64_t steps,
                                 int64_t runs, uint64_t key) {
    c3l_simulation *simulation = simulation_of(agent, steps, runs, key);
    assert_done(c3l_simulation_add_system(simulation, system));
    return simulation;
}

/* A standard error that was too wide would pass anything, so it is bounded too. */
static void expect_loss(const c3l_simulation *simulation, double expected, double widest) {
    double loss = simulation_number(simulation, "loss");
    double error = simulation_number(simulation, "loss_stderr");
    cr_expect(fabs(loss - expected) <= 4 * error && error <= widest * expected, "%g +- %g, not %g",
              loss, error, expected);
}

static dense plotted(const c3l_simulation *simulation, const char *name, int64_t cols) {
    dense out = dense_zeros((int64_t)simulation_number(simulation, "points"), cols);
    assert_done(c3l_simulation_get_array(simulation, name, dense_view(out)));
    return out;
}

Test(simulation, measures_the_exact_loss_of_any_stable_agent_under_a_weight) {
    const int64_t sizes[][3] = {{4, 2, 3}, {1, 1, 1}, {3, 2, 0}, {40, 3, 30}};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        plant p = random_plant(sizes[k][0], sizes[k][1], &seed);
        terms item = random_terms(sizes[k][2], sizes[k][1], sizes[k][0], &seed);
        dense weight = dense_covariance(p.A.rows, &seed);
        c3l_system *system = system_of(p);
        assert_done(c3l_system_set_weight(system, dense_view(weight)));
        c3l_simulation *simulation = simulated(agent_of(C3L_AGENT_STEADY, &item, 1), system,
                                               sized(500, 12), k < 3 ? 40 : 4, k);
        double exact = joint_loss(item, steady_joint(p, item), weight);
        expect_near(simulation_number(simulation, "loss_expected"), exact, 1e-10);
        expect_loss(simulation, exact, (double)sized(3, 20) / 100);
    }
}

/* The variance of the mean of n losses, from each lag's covariance in turn. */
static double exact_variance(plant p, terms item, int64_t n) {
    dense E = error_map(item);
    dense F = joint_transition(p, item);
    dense lagged = dense_product(steady_joint(p, item), dense_transpose(E));
    double total = 0;
    for (int64_t k = 0; k < n; k++, lagged = dense_product(F, lagged))
        total += (k ? 2 : 1) * (double)(n - k) * 2 * pow(dense_norm(dense_product(E, lagged)), 2);
    return total / (double)(n * n);
}

Test(simulation, the_standard_error_allows_for_modes_of_any_speed) {
    const double poles[] = {0, -0.5, 0.9, 0.95, 0.99, 1 - 1e-9};
    terms item = {dense_of(1, 1, (double[]){0.3}), dense_of(1, 1, (double[]){0.1}),
                  dense_identity(1), dense_identity(1)};
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &item, 1);
    for (size_t k = 0; k < sizeof poles / sizeof *poles; k++) {
        plant p = scalar_plant(poles[k], 1, 1, 1);
        c3l_simulation *simulation = simulated(agent, system_of(p), 30, 50, k);
        double ratio =
            simulation_number(simulation, "loss_stderr") / sqrt(exact_variance(p, item, 30) / 50);
        cr_expect(ratio > 0.93 && ratio < 1 + 1e-6, "%g at the pole %g", ratio, poles[k]);
        expect_loss(simulation, joint_loss(item, steady_joint(p, item), dense_identity(1)), 0.21);
    }
}

Test(simulation, the_standard_error_is_the_spread_over_seeds) {
    int64_t trials = sized(400, 10);
    terms item = random_terms(0, 1, 1, &seed);
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &item, 1);
    c3l_system *system = system_of(scalar_plant(0.99, 1, 1 - 0.99 * 0.99, 1));
    double squares = 0;
    for (int64_t k = 0; k < trials; k++) {
        c3l_simulation *simulation = simulated(agent, system, sized(500, 4), 4, (uint64_t)k);
        squares += pow((simulation_number(simulation, "loss") - 1) /
                           simulation_number(simulation, "loss_stderr"),
                       2);
    }
    expect_near(sqrt(squares / (double)trials), 1, 3 / sqrt((double)trials));
}

Test(simulation, resolves_an_error_far_under_the_round_off_of_the_covariance) {
    terms item = {dense_zeros(1, 1), dense_identity(1), dense_zeros(1, 1), dense_identity(1)};
    c3l_simulation *simulation = simulated(agent_of(C3L_AGENT_STEADY, &item, 1),
                                           system_of(scalar_plant(0.9, 1, 1, 1e-22)), 10, 100, 0);
    expect_near(simulation_number(simulation, "loss_stderr"), 1e-22 * sqrt(2e-3), 1e-6);
    expect_loss(simulation, 1e-22, 0.05);
}

Test(simulation, a_run_is_the_same_whatever_runs_with_it) {
    plant p = random_plant(5, 2, &seed);
    terms item = random_terms(3, 2, 5, &seed);
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &item, 1);
    c3l_simulation *alone = simulated(agent, system_of(p), 9, 1, 5);
    assert_done(c3l_context_set_threads(context, 3));
    c3l_simulation *among_many = simulated(agent, system_of(p), 9, sized(4000, 30), 5);
    cr_assert_eq(simulation_number(alone, "traced"), 4);
    expect_close(plotted(among_many, "state", 4), plotted(alone, "state", 4), 1e-13);
    expect_close(plotted(among_many, "prediction", 4), plotted(alone, "prediction", 4), 1e-13);
}

Test(simulation, the_plot_shows_the_losses_that_were_measured) {
    int64_t steps = sized(2500, 20);
    terms item = random_terms(1, 1, 2, &seed);
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &item, 1);
    c3l_system *system = system_of(random_plant(2, 1, &seed));
    c3l_simulation *simulation = simulated(agent, system, steps, 3, 0);
    dense ends = plotted(simulation, "step", 1);
    dense losses = plotted(simulation, "step_loss", 1);
    double total = 0;
    for (int64_t i = 0; i < ends.rows; i++)
        total += losses.at[i] * (ends.at[i] - (i ? ends.at[i - 1] : 0));
    expect_near(total / (double)steps, simulation_number(simulation, "loss"), 1e-13);

    simulation = simulated(agent, system, 20, 1, 0);
    double missed = dense_norm(
        dense_sum(plotted(simulation, "state", 2), -1, plotted(simulation, "prediction", 2)));
    expect_near(missed * missed / 20, simulation_number(simulation, "loss"), 1e-13);
}

enum { SCALARS = 41, BLOCKS = 9, LEFT_OUT = 7 };

typedef struct fleet {
    c3l_agent *agent;
    dense a, weights, A, C, variances;
    double loss;
} fleet;

/* Scalars, one of them invalid, and then blocks whose Q is given by its diagonal. */
static fleet mixed_fleet(void) {
    fleet made = {NULL,
                  dense_zeros(SCALARS, 1),
                  dense_zeros(SCALARS, 1),
                  dense_zeros(3 * (int64_t)BLOCKS, 3),
                  dense_zeros(2 * (int64_t)BLOCKS, 3),
                  dense_zeros(BLOCKS, 3),
                  0};
    terms items[SCALARS + BLOCKS];
    double losses[SCALARS + BLOCKS] = {[LEFT_OUT] = NAN};
    for (int64_t i = 0; i < SCALARS; i++) {
        items[i] = random_terms(i % 5 != 2, 1, 1, &seed);
        made.a.at[i] = i == LEFT_OUT ? NAN : 1.8 * random_uniform(&seed) - 0.9;
        made.weights.at[i] = random_uniform(&seed);
        if (i != LEFT_OUT)
            made.loss +=
                joint_loss(items[i], steady_joint(scalar_plant(made.a.at[i], 1, 1, 1), items[i]),
                           dense_of(1, 1, made.weights.at + i));
    }
    for (int64_t i = 0; i < BLOCKS; i++) {
        plant p = random_plant(3, 2, &seed);
        terms item = items[SCALARS + i] = random_terms(i % 3, 2, 3, &seed);
        p.Q = dense_zeros(3, 3);
        p.R = dense_identity(2);
        for (int64_t k = 0; k < 3; k++)
            AT(p.Q, k, k) = AT(made.variances, i, k) = random_uniform(&seed);
        put_block(p.A, made.A, 3 * i, 0);
        put_block(p.C, made.C, 2 * i, 0);
        made.loss += joint_loss(item, steady_joint(p, item), dense_identity(3));
    }
    assert_done(try_agent(C3L_AGENT_FLEET, items, SCALARS + BLOCKS, losses, &made.agent));
    return made;
}

static const double ONE = 1;

static c3l_status add_scalars(c3l_simulation *simulation, fleet given, int64_t first,
                              int64_t count) {
    c3l_array one = c3l_array_scalar(&ONE);
    return c3l_simulation_add_scalars(simulation, c3l_array_vector(given.a.at + first, count), one,
                                      one, one, c3l_array_vector(given.weights.at + first, count));
}

static c3l_status add_blocks(c3l_simulation *simulation, fleet given) {
    return c3l_simulation_add(
        simulation, c3l_array_stack(c3l_array_row_major(given.A.at, 3, 3, 3), BLOCKS, 9),
        c3l_array_stack(c3l_array_row_major(given.C.at, 2, 3, 3), BLOCKS, 6),
        c3l_array_stack(c3l_array_row_major(given.variances.at, 1, 3, 3), BLOCKS, 3),
        c3l_array_scalar(&ONE), c3l_array_none());
}

Test(simulation, a_fleet_has_its_exact_loss_however_it_is_cut_up) {
    fleet given = mixed_fleet();
    c3l_simulation *whole = simulation_of(given.agent, sized(700, 6), 3, 1);
    c3l_simulation *cut = simulation_of(given.agent, sized(700, 6), 3, 1);
    assert_done(add_scalars(whole, given, 0, SCALARS));
    assert_done(add_blocks(whole, given));
    expect_near(simulation_number(whole, "loss_expected"), given.loss, 1e-12);
    expect_loss(whole, given.loss, (double)sized(2, 20) / 100);

    assert_done(add_scalars(cut, given, 0, 1));
    expect_refusal(add_blocks(cut, given), C3L_INVALID_ARGUMENT, "the agent is for 1 and 1");
    double pole = given.a.at[30];
    given.a.at[30] = -1;
    expect_refusal(add_scalars(cut, given, 1, SCALARS - 1), C3L_UNSTABLE, "subsystem 31 ");
    given.a.at[30] = pole;
    given.weights.at[3] *= -1;
    expect_refusal(add_scalars(cut, given, 1, SCALARS - 1), C3L_INVALID_DATA,
                   "loss_weight is negative");
    cr_expect_eq(c3l_context_failed_item(context), 3);
    given.weights.at[3] *= -1;
    assert_done(add_scalars(cut, given, 1, SCALARS - 1));
    expect_refusal(c3l_simulation_get_number(cut, "loss", &pole), C3L_INVALID_ARGUMENT,
                   "41 subsystems, but the agent is for 50");
    assert_done(add_blocks(cut, given));
    expect_refusal(add_blocks(cut, given), C3L_INVALID_ARGUMENT, "59 subsystems");
    expect_near(simulation_number(cut, "loss"), simulation_number(whole, "loss"), 1e-12);
    expect_near(simulation_number(cut, "loss_stderr"), simulation_number(whole, "loss_stderr"),
                1e-7);
    cr_expect_eq(simulation_number(cut, "fingerprint"), simulation_number(whole, "fingerprint"));
}

Test(simulation, a_fleet_of_large_subsystems_may_share_their_matrices) {
    plant p = random_plant(60, 2, &seed);
    terms items[] = {random_terms(6, 2, 60, &seed), random_terms(3, 2, 60, &seed)};
    c3l_simulation *simulation =
        simulation_of(agent_of(C3L_AGENT_FLEET, items, 2), sized(200, 3), 2, 0);
    assert_done(c3l_simulation_add(simulation, dense_view(p.A), dense_view(p.C), dense_view(p.Q),
                                   dense_view(p.R), c3l_array_vector((double[]){1, 3}, 2)));
    double exact = 0;
    for (int i = 0; i < 2; i++)
        exact += (1 + 2 * i) * joint_loss(items[i], steady_joint(p, items[i]), dense_identity(60));
    expect_near(simulation_number(simulation, "loss_expected"), exact, 1e-10);
    expect_loss(simulation, exact, (double)sized(3, 20) / 100);
}

Test(simulation, a_time_varying_agent_has_its_designed_total_on_an_unstable_system) {
    c3l_system *system = system_of(scalar_plant(1.1, 1, 1, 2));
    assert_done(c3l_system_set_initial_covariance(system, c3l_array_scalar(&(double){3})));
    c3l_agent *agent = NULL;
    assert_done(c3l_agent_design_horizon(system, 1, sized(20, 6), NULL, &agent));
    c3l_simulation *simulation = simulated(kept(agent), system, 0, sized(30000, 200), 0);
    expect_loss(simulation, agent_number(agent, "loss"), (double)sized(1, 10) / 100);
    cr_expect_eq(simulation_number(simulation, "fingerprint"), agent_number(agent, "fingerprint"));

    assert_done(c3l_system_set_initial_covariance(system, c3l_array_scalar(&ONE)));
    simulation = simulated(agent, system, 0, 1, 0);
    cr_expect(isnan(simulation_number(simulation, "loss_stderr")));
    cr_expect_neq(simulation_number(simulation, "fingerprint"), agent_number(agent, "fingerprint"));
    expect_refusal(c3l_simulation_create(agent, 5, 1, 0, &simulation), C3L_INVALID_ARGUMENT,
                   "give no steps");

    system = system_of(scalar_plant(1e5, 1, 1, 2));
    assert_done(c3l_system_set_initial_covariance(system, c3l_array_scalar(&ONE)));
    assert_done(c3l_agent_design_horizon(system, INFINITY, 4, NULL, &agent));
    expect_refusal(c3l_simulation_add_system(simulation_of(kept(agent), 0, 9, 0), system),
                   C3L_INACCURATE, "use fewer steps");
}

static void expect_design_borne_out(const c3l_simulation *simulation, const c3l_agent *agent) {
    expect_loss(simulation, agent_number(agent, "loss"), (double)sized(2, 20) / 100);
    expect_near(simulation_number(simulation, "loss_expected"), agent_number(agent, "loss"), 1e-9);
    cr_expect_eq(simulation_number(simulation, "fingerprint"), agent_number(agent, "fingerprint"));
}

Test(simulation, designed_steady_agents_have_their_predicted_loss) {
    const double capacities[] = {0, INFINITY, 1e4, 1e-9, 2};
    plant p = random_plant(3, 2, &seed);
    c3l_steady *steady = steady_of(p);
    for (int64_t k = 0; k < sized(5, 2); k++) {
        c3l_agent *agent = NULL;
        assert_done(c3l_agent_design(steady, capacities[k], NULL, &agent));
        expect_design_borne_out(simulated(kept(agent), system_of(p), sized(1000, 10), 30, 0),
                                agent);
    }
}

Test(simulation, a_designed_fleet_has_its_predicted_loss) {
    fleet given = mixed_fleet();
    c3l_array one = c3l_array_scalar(&ONE);
    c3l_array none = c3l_array_none();
    c3l_array A = c3l_array_stack(c3l_array_row_major(given.A.at, 3, 3, 3), sized(BLOCKS, 2), 9);
    c3l_array I = dense_view(dense_identity(3));
    c3l_options *options = NULL;
    c3l_agent *parts[2] = {NULL};
    c3l_agent *agent = NULL;
    assert_done(c3l_options_create(context, &options));
    assert_done(c3l_options_set_number(options, "skip_invalid", 1));
    assert_done(c3l_agent_design_scalars(context, c3l_array_vector(given.a.at, SCALARS), one, one,
                                         one, c3l_array_vector(given.weights.at, SCALARS), one,
                                         options, none, none, parts));
    assert_done(c3l_agent_design_fleet(context, A, I, one, I, none, c3l_array_scalar(&(double){6}),
                                       NULL, none, none, parts + 1));
    assert_done(c3l_agent_join((c3l_agent *[]){kept(parts[0]), kept(parts[1])}, 2, &agent));
    c3l_options_destroy(options);
    c3l_simulation *simulation = simulation_of(kept(agent), sized(1000, 6), 2, 0);
    assert_done(add_scalars(simulation, given, 0, SCALARS));
    assert_done(c3l_simulation_add(simulation, A, I, I, one, none));
    expect_design_borne_out(simulation, agent);
}

static double fingerprint_of(const c3l_agent *agent, const c3l_system *system) {
    return simulation_number(simulated(agent, system, 1, 1, 0), "fingerprint");
}

/* The constant holds every back end and release to one value. */
Test(simulation, the_fingerprint_depends_on_the_numbers_alone) {
    plant p = {dense_of(2, 2, (double[]){0.5, 0.25, 0, 0.1}), dense_of(1, 2, (double[]){1, 0.3}),
               dense_identity(2), dense_identity(1)};
    terms item = random_terms(1, 1, 2, &seed);
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &item, 1);
    double fingerprint = fingerprint_of(agent, system_of(p));
    cr_expect_eq(fingerprint, 271818618720588, "%.0f", fingerprint);

    c3l_system *system = NULL;
    assert_done(c3l_system_create(
        context, c3l_array_column_major((double[]){0.5, -1e-17, 0.25, 0.1}, 2, 2, 2),
        dense_view(p.C), c3l_array_scalar(&(double){1 - 1e-16}), dense_view(p.R), &system));
    cr_expect_eq(fingerprint_of(agent, system), fingerprint);
    c3l_system_destroy(system);
    p.A = dense_transpose(p.A);
    cr_expect_neq(fingerprint_of(agent, system_of(p)), fingerprint);
}

static int cancel(void *user_data, const char *phase, double fraction) {
    (void)user_data;
    (void)phase;
    return fraction >= 0;
}

Test(simulation, refuses_what_has_no_answer_and_can_be_cancelled) {
    terms item = random_terms(1, 1, 1, &seed);
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &item, 1);
    c3l_simulation *simulation = simulation_of(agent, 3, 0, 0);
    c3l_system *system = system_of(scalar_plant(0.5, 1, 1, 1));
    expect_refusal(c3l_simulation_add_system(simulation, system_of(scalar_plant(1.01, 1, 1, 1))),
                   C3L_UNSTABLE, "not stable");
    expect_refusal(c3l_simulation_add_system(simulation, system_of(random_plant(2, 1, &seed))),
                   C3L_INVALID_ARGUMENT, "the system has 2 states");
    assert_done(c3l_context_set_progress(context, cancel, NULL));
    expect_refusal(c3l_simulation_add_system(simulation, system), C3L_CANCELLED, "cancelled");
    assert_done(c3l_context_set_progress(context, NULL, NULL));
    assert_done(c3l_simulation_add_system(simulation, system));
    cr_expect_eq(simulation_number(simulation, "loss"),
                 simulation_number(simulated(agent, system, 3, 1, 0), "loss"));
    expect_refusal(c3l_simulation_add_system(simulation, system), C3L_INVALID_ARGUMENT, "already");
    expect_refusal(c3l_simulation_create(agent, 0, 1, 0, &simulation), C3L_INVALID_ARGUMENT,
                   "steps is 0");
}
