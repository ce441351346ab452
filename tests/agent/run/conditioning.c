/* Simulations of autoregressive models with one repeated pole, whose covariances are as
 * ill-conditioned as float64 allows, in units from 2^-30 to 2^30. */
#include "support/agents.h"

DEVICE_SUITE(conditioning);

enum { MOST_ORDER = 8, MOST_STEPS = 300 };

/* The pole is 1 - 2^-bits, so the coefficients are exact. */
typedef struct autoregression {
    int order, bits;
} autoregression;

static const autoregression MODELS[] = {{5, 5}, {3, 10}, {4, 10}, {7, 5}, {8, 3}, {5, 8}};

/* Its agent takes the latest reading for every state. The weight undoes the units. */
typedef struct example {
    plant system;
    terms agent;
    dense weight;
} example;

static example example_of(autoregression model, bool in_wild_units) {
    int p = model.order;
    double pole = 1 - ldexp(1, -model.bits), output = in_wild_units ? 0x1p-30 : 1;
    double units[MOST_ORDER] = {0};
    example made = {{dense_zeros(p, p), dense_zeros(1, p), dense_zeros(p, p), dense_zeros(1, 1)},
                    {dense_zeros(1, 1), dense_zeros(1, 1), dense_zeros(1, 1), dense_zeros(p, 1)},
                    dense_zeros(p, p)};
    double coefficient = -1;
    for (int j = 0; j < p; j++) {
        units[j] = in_wild_units ? ldexp(1, 30 - 20 * (j * 3 % 4)) : 1;
        coefficient = -coefficient * (p - j) / (j + 1);
        AT(made.system.A, 0, j) = coefficient * pow(pole, j + 1) * units[0] / units[j];
        if (j > 0)
            AT(made.system.A, j, j - 1) = units[j] / units[j - 1];
        made.agent.D.at[j] = units[j];
        AT(made.weight, j, j) = 1 / (units[j] * units[j]);
    }
    *made.system.C.at = output / units[0];
    *made.system.Q.at = units[0] * units[0];
    *made.system.R.at = output * output;
    *made.agent.H.at = 1 / output;
    return made;
}

/* From the impulse response of a cascade of first-order filters, which is well-conditioned. */
static double exact_loss(autoregression model) {
    long double stages[MOST_ORDER] = {0}, lags[MOST_ORDER] = {0}, loss = model.order;
    for (int k = 0; k < 60 << model.bits; k++) {
        long double response = k == 0;
        for (int i = 0; i < model.order; i++)
            response = stages[i] = response + (1 - ldexpl(1, -model.bits)) * stages[i];
        for (int j = model.order - 1; j >= 0; j--) {
            lags[j] = j ? lags[j - 1] : response;
            loss += (lags[j] - response) * (lags[j] - response);
        }
    }
    return (double)loss;
}

/* n independent runs have a standard error of at most sqrt(2 / n) of the loss. */
static void expect_measured(const c3l_simulation *simulation, double exact) {
    double loss = simulation_number(simulation, "loss");
    double error = simulation_number(simulation, "loss_stderr");
    double widest = 2 * exact / sqrt(simulation_number(simulation, "runs"));
    cr_expect(fabs(loss - exact) <= 4 * error && error <= widest, "%g +- %g, not %g", loss, error,
              exact);
}

static c3l_simulation *simulated(example given, c3l_agent_kind kind, int64_t steps) {
    terms items[MOST_STEPS];
    for (int i = 0; i < MOST_STEPS; i++)
        items[i] = given.agent;
    bool varies = kind == C3L_AGENT_TIME_VARYING;
    c3l_system *system = system_of(given.system);
    assert_done(c3l_system_set_weight(system, dense_view(given.weight)));
    c3l_simulation *simulation = simulation_of(agent_of(kind, items, varies ? steps : 1),
                                               varies ? 0 : steps, sized(400, 40), 1);
    assert_done(c3l_simulation_add_system(simulation, system));
    return simulation;
}

Test(conditioning, runs_start_stationary_however_clustered_the_poles_and_whatever_the_units) {
    int64_t steps = sized(MOST_STEPS, 3);
    for (int64_t k = 0; k < sized(2 * sizeof MODELS / sizeof *MODELS, 1); k++) {
        example given = example_of(MODELS[k / 2], k % 2);
        double exact = exact_loss(MODELS[k / 2]);
        c3l_simulation *steady = simulated(given, C3L_AGENT_STEADY, steps);
        expect_near(simulation_number(steady, "loss_expected"), exact, 1e-7);
        expect_measured(steady, exact);
        expect_measured(simulated(given, C3L_AGENT_TIME_VARYING, steps), (double)steps * exact);
    }
}

static c3l_array stack_of(const dense *items, int64_t count) {
    int64_t rows = items->rows, cols = items->cols;
    dense all = dense_zeros(count * rows, cols);
    for (int64_t i = 0; i < count; i++)
        put_block(items[i], all, i * rows, 0);
    return c3l_array_stack(c3l_array_row_major(all.at, rows, cols, cols), count, rows * cols);
}

Test(conditioning, a_fleet_mixes_items_that_are_summed_together_with_those_solved_alone) {
    enum { COUNT = 4 };
    const autoregression models[COUNT] = {{4, 1}, {4, 10}, {4, 2}, {4, 6}};
    dense A[COUNT], C[COUNT], Q[COUNT], R[COUNT], weights[COUNT];
    terms agents[COUNT];
    for (int i = 0; i < COUNT; i++) {
        example given = example_of(models[i], i / 2);
        A[i] = given.system.A, C[i] = given.system.C, Q[i] = given.system.Q, R[i] = given.system.R;
        weights[i] = dense_sum(dense_zeros(4, 4), 1 / exact_loss(models[i]), given.weight);
        agents[i] = given.agent;
    }
    c3l_model *fleet = NULL;
    assert_done(c3l_model_create(context, &fleet));
    const char *names[] = {"A", "C", "Q", "R", "weight"};
    const dense *stacks[] = {A, C, Q, R, weights};
    for (int i = 0; i < 5; i++)
        assert_done(c3l_model_set_array(fleet, names[i], stack_of(stacks[i], COUNT)));
    c3l_simulation *simulation =
        simulation_of(agent_of(C3L_AGENT_FLEET, agents, COUNT), sized(1000, 3), sized(100, 40), 0);
    assert_done(c3l_simulation_add_model(simulation, fleet));
    c3l_model_destroy(fleet);
    expect_near(simulation_number(simulation, "loss_expected"), COUNT, 1e-7);
    expect_measured(simulation, COUNT);
}

static c3l_status add_subsystems(c3l_simulation *simulation, dense A, dense Q) {
    c3l_array one = c3l_array_scalar(&(double){1});
    return c3l_simulation_add(simulation, dense_view(A),
                              dense_view(dense_of(1, 2, (double[]){1, 0})),
                              stack_of((dense[]){Q, Q}, 2), one, c3l_array_none());
}

Test(conditioning, a_subsystem_is_judged_in_the_units_of_each_state) {
    terms none = {dense_zeros(0, 0), dense_zeros(0, 1), dense_zeros(0, 0), dense_zeros(2, 0)};
    c3l_simulation *simulation =
        simulation_of(agent_of(C3L_AGENT_FLEET, (terms[]){none, none}, 2), 2, 2, 0);
    dense A = dense_zeros(2, 2);
    expect_refusal(add_subsystems(simulation, A, dense_of(2, 2, (double[]){1e18, 0, 0, -1})),
                   C3L_INVALID_DATA, "Q is negative");
    expect_refusal(add_subsystems(simulation, A, dense_of(2, 2, (double[]){1e18, 2e9, 2e9, 1})),
                   C3L_INVALID_DATA, "not a covariance");
    dense Q = dense_of(2, 2, (double[]){1, 0, 0, 0});
    expect_refusal(add_subsystems(simulation, dense_of(2, 2, (double[]){0, 0, 0, 1}), Q),
                   C3L_UNSTABLE, "subsystem 1 ");
    /* The second state is the first, a step later and in units of 1e18. */
    assert_done(add_subsystems(simulation, dense_of(2, 2, (double[]){0, 0, 1e-18, 0}), Q));
    dense states = dense_zeros(2, 2);
    assert_done(c3l_simulation_get_array(simulation, "state", dense_view(states)));
    cr_expect(fabs(AT(states, 0, 1)) > 1e-22 && fabs(AT(states, 0, 1)) < 1e-17);
}

Test(conditioning, a_loss_under_the_round_off_of_the_state_is_refused) {
    example given = example_of((autoregression){5, 10}, false);
    *given.system.R.at = 1e-12;
    given.weight = dense_zeros(5, 5);
    *given.weight.at = 1;
    c3l_system *system = system_of(given.system);
    assert_done(c3l_system_set_weight(system, dense_view(given.weight)));
    c3l_agent *agent = agent_of(C3L_AGENT_STEADY, &given.agent, 1);
    expect_refusal(c3l_simulation_add_system(simulation_of(agent, 10, 1, 0), system),
                   C3L_INACCURATE, "round-off would change the loss");
    agent = agent_of(C3L_AGENT_TIME_VARYING, &given.agent, 1);
    expect_refusal(c3l_simulation_add_system(simulation_of(agent, 0, 9, 0), system), C3L_INACCURATE,
                   "float64 cannot show the agent's error");
}
