#include "designs.h"

#include "core/stacks.h"

DEVICE_SUITE(fleets);

static c3l_array vector_of(dense row) {
    return c3l_array_vector(row.at, row.rows * row.cols);
}

static c3l_array stack_of(dense tall, int64_t count) {
    int64_t rows = tall.rows / count;
    return c3l_array_stack(c3l_array_row_major(tall.at, rows, tall.cols, tall.cols), count,
                           rows * tall.cols);
}

/* A fleet's item without its padding. */
static terms item_of(const c3l_agent *agent, int64_t item, plant p) {
    dense states = dense_zeros((int64_t)agent_number(agent, "items"), 1);
    assert_done(c3l_agent_get_array(agent, "states", vector_of(states)));
    int64_t r = (int64_t)states.at[item];
    terms padded = agent_item(agent, item);
    return (terms){dense_block(padded.G, 0, 0, r, r), dense_block(padded.H, 0, 0, r, p.C.rows),
                   dense_block(padded.W, 0, 0, r, r), dense_block(padded.D, 0, 0, p.A.rows, r)};
}

static void expect_item(const c3l_agent *agent, int64_t item, plant p, double loss_weight,
                        double nats, double loss) {
    audit found = audit_of(p, dense_identity(p.A.rows), item_of(agent, item, p));
    cr_expect_leq(found.information, nats * (1 + 1e-5), "item %d", (int)item);
    expect_near(loss_weight * found.loss, loss, 1e-9);
}

static c3l_options *skipping(void) {
    c3l_options *options = NULL;
    assert_done(c3l_options_create(context, &options));
    assert_done(c3l_options_set_number(options, "skip_invalid", 1));
    return options;
}

enum { SCALARS = 9 };
static const double SCALAR[6][SCALARS] = {
    /* a */ {0.9, -0.5, 0, 0.999, 0.5, 0.5, 0.7, 0.2, 0.6},
    /* c */ {1, -2, 1, 1e-3, 0, 1, 3, 1, 1},
    /* q */ {1, 2, 3, 1, 1, 1, 0.5, 1, 2},
    /* r */ {2, 0, 1, 1, 1, 1, 1, 1, 1},
    /* loss weight */ {1, 2, 3, 1, 1, 0, 1, 5, 1},
    /* nats */ {1, 2, 1e-9, 3, 1, 1, INFINITY, 1e4, 0}};

static plant scalar_at(int i) {
    return scalar_plant(SCALAR[0][i], SCALAR[1][i], SCALAR[2][i], SCALAR[3][i]);
}

static c3l_status try_scalars(const double *a, const double *nats, const c3l_options *options,
                              dense loss, dense theorem6, c3l_agent **agent) {
    c3l_array in[5];
    for (int i = 0; i < 5; i++)
        in[i] = c3l_array_vector(i ? SCALAR[i] : a, SCALARS);
    return c3l_agent_design_scalars(context, in[0], in[1], in[2], in[3], in[4],
                                    c3l_array_vector(nats, SCALARS), options, vector_of(loss),
                                    vector_of(theorem6), agent);
}

Test(fleets, scalars_reach_their_bounds) {
    dense loss = dense_zeros(SCALARS, 1);
    dense theorem6 = dense_zeros(SCALARS, 1);
    c3l_agent *agent = NULL;
    assert_done(try_scalars(SCALAR[0], SCALAR[5], NULL, loss, theorem6, &agent));
    kept(agent);
    double total = 0;
    for (int i = 0; i < SCALARS; i++) {
        expect_item(agent, i, scalar_at(i), SCALAR[4][i], SCALAR[5][i], loss.at[i]);
        if (sized(1, i < 2))
            expect_near(loss.at[i], SCALAR[4][i] * loss_at(steady_of(scalar_at(i)), SCALAR[5][i]),
                        1e-12);
        cr_expect_eq(theorem6.at[i], 1);
        total += loss.at[i];
    }
    expect_near(agent_number(agent, "loss"), total, 1e-14);
    cr_expect_leq(agent_number(agent, "gap"), 1e-9);
    cr_expect_eq(agent_number(agent, "total_states"), SCALARS - 3);
}

Test(fleets, an_invalid_scalar_fails_the_call_or_is_left_out) {
    dense a = dense_of(SCALARS, 1, SCALAR[0]);
    dense nats = dense_sum(dense_zeros(SCALARS, 1), 1, dense_of(SCALARS, 1, SCALAR[2]));
    dense loss = dense_zeros(SCALARS, 1);
    dense theorem6 = dense_zeros(SCALARS, 1);
    c3l_agent *agent = NULL;
    a.at[3] = 1.5;
    expect_refusal(try_scalars(a.at, nats.at, NULL, loss, theorem6, &agent), C3L_UNSTABLE, "1.5");
    cr_expect(c3l_context_failed_item(context) == 3 && !agent && dense_norm(loss) == 0);

    c3l_options *options = skipping();
    assert_done(try_scalars(a.at, nats.at, options, loss, theorem6, &agent));
    cr_expect(isnan(loss.at[3]) && isnan(theorem6.at[3]) && isfinite(loss.at[4]));
    cr_expect_eq(item_of(kept(agent), 3, scalar_at(3)).G.rows, 0);
    cr_expect(isfinite(agent_number(agent, "loss")));
    expect_near(agent_number(agent, "capacity_nats"), 11.5, 1e-15);

    nats.at[5] = -2;
    expect_refusal(try_scalars(a.at, nats.at, options, loss, theorem6, NULL), C3L_INVALID_ARGUMENT,
                   "nats is -2");
    cr_expect_eq(c3l_context_failed_item(context), 5);
    c3l_options_destroy(options);
}

Test(fleets, scalars_past_one_slab_match_their_closed_form) {
    int64_t count = sized(70000, 300);
    dense a = dense_zeros(count, 1);
    dense loss = dense_zeros(count, 1);
    for (int64_t i = 0; i < count; i++)
        a.at[i] = 0.9 * (double)i / (double)count;
    c3l_array one = c3l_array_scalar(&(double){1});
    c3l_agent *agent = NULL;
    assert_done(c3l_agent_design_scalars(context, vector_of(a), one, one,
                                         c3l_array_scalar(&(double){0}), c3l_array_none(), one,
                                         NULL, vector_of(loss), c3l_array_none(), &agent));
    double worst = 0;
    for (int64_t i = 0; i < count; i++)
        worst = fmax(worst, fabs(loss.at[i] * (1 - a.at[i] * a.at[i]) * exp(2) - 1));
    cr_expect_leq(worst, 1e-14);
    expect_item(kept(agent), count - 1, scalar_plant(a.at[count - 1], 1, 1, 0), 1, 1,
                loss.at[count - 1]);
}

enum { BLOCKS = 5 };
static const double BLOCK_NATS[BLOCKS] = {0.5, 0.5, 15, 0, 1};
static const double BLOCK_WEIGHTS[BLOCKS] = {1, 2, 3, 4, 5};

/* They share all but A, and the first two are the same. */
typedef struct subsystems {
    plant shared;
    dense A;
} subsystems;

static subsystems some_subsystems(void) {
    uint64_t seed = 6;
    subsystems made = {random_plant(3, 2, &seed), dense_zeros(3L * BLOCKS, 3)};
    for (int64_t i = 0; i < BLOCKS; i++)
        put_block(i < 2 ? made.shared.A : dense_stable(3, &seed), made.A, 3 * i, 0);
    return made;
}

static plant subsystem_at(subsystems all, int64_t i) {
    all.shared.A = dense_block(all.A, 3 * i, 0, 3, 3);
    return all.shared;
}

static c3l_status try_subsystems(subsystems all, c3l_array A, const c3l_options *options,
                                 dense loss, dense theorem6, c3l_agent **agent) {
    return c3l_agent_design_fleet(context, A, dense_view(all.shared.C), dense_view(all.shared.Q),
                                  c3l_array_stack(dense_view(all.shared.R), BLOCKS, 0),
                                  c3l_array_vector(BLOCK_WEIGHTS, BLOCKS),
                                  c3l_array_vector(BLOCK_NATS, BLOCKS), options, vector_of(loss),
                                  vector_of(theorem6), agent);
}

Test(fleets, subsystems_on_the_device_get_the_agents_they_would_alone) {
    subsystems all = some_subsystems();
    backend *be = call_enter_on(context->latest, 1);
    matrix there = lasting(be, 9L * BLOCKS, 1);
    upload(be, column_major(all.A.at, there.rows, 1, there.rows), there);
    assert_done(call_end(context));
    c3l_array A = c3l_array_with_data(stack_of(all.A, BLOCKS), there.data, C3L_FLOAT64);
    A = be->gpu < 0 ? A : c3l_array_on_cuda(A, be->gpu);

    dense loss = dense_zeros(BLOCKS, 1);
    dense theorem6 = dense_zeros(BLOCKS, 1);
    c3l_agent *agent = NULL;
    assert_done(try_subsystems(all, A, NULL, loss, theorem6, &agent));
    discard(be, there);
    expect_close(theorem6, dense_of(BLOCKS, 1, (double[]){0, 0, 1, 1, 0}), 0);
    kept(agent);
    for (int64_t i = 0; i < BLOCKS; i++) {
        plant p = subsystem_at(all, i);
        expect_item(agent, i, p, BLOCK_WEIGHTS[i], BLOCK_NATS[i], loss.at[i]);
        if (sized(1, 0))
            expect_near(loss.at[i] / BLOCK_WEIGHTS[i],
                        agent_number(designed(steady_of(p), BLOCK_NATS[i], 0), "loss"), 1e-12);
    }
    expect_near(agent_number(agent, "information_nats"), 17, 1e-12);
}

Test(fleets, threads_change_nothing_and_an_invalid_subsystem_is_named) {
    subsystems all = some_subsystems();
    AT(all.A, 6, 0) = 5;
    c3l_array A = stack_of(all.A, BLOCKS);
    dense loss[2] = {dense_zeros(BLOCKS, 1), dense_zeros(BLOCKS, 1)};
    dense theorem6 = dense_zeros(BLOCKS, 1);
    expect_refusal(try_subsystems(all, A, NULL, loss[0], theorem6, NULL), C3L_UNSTABLE, "stable");
    cr_expect(c3l_context_failed_item(context) == 2 && dense_norm(loss[0]) == 0);
    c3l_options *options = skipping();
    for (int i = 0; i < 2; i++) {
        assert_done(c3l_context_set_threads(context, 1 + 2 * i));
        assert_done(try_subsystems(all, A, options, loss[i], theorem6, NULL));
        cr_expect(isnan(loss[i].at[2]) && isnan(theorem6.at[2]));
        loss[i].at[2] = 0;
    }
    expect_close(loss[1], loss[0], 0);
    c3l_options_destroy(options);
}

static c3l_model *model_of(subsystems all) {
    c3l_model *stack = NULL;
    assert_done(c3l_model_create(context, &stack));
    assert_done(c3l_model_set_array(stack, "A", stack_of(all.A, BLOCKS)));
    assert_done(c3l_model_set_array(stack, "C", dense_view(all.shared.C)));
    assert_done(c3l_model_set_array(stack, "Q", dense_view(all.shared.Q)));
    assert_done(c3l_model_set_array(stack, "R", dense_view(all.shared.R)));
    return stack;
}

/* Of the fleet that has the model's subsystems twice. */
static double agents_loss(const c3l_fleet *fleet, const c3l_model *stack, double nats) {
    c3l_allocation *shares = NULL;
    c3l_agent *agent = NULL;
    dense each = dense_zeros(2L * BLOCKS, 1);
    assert_done(c3l_allocation_solve(fleet, nats, &shares));
    assert_done(c3l_allocation_get_array(shares, "nats", vector_of(each)));
    c3l_allocation_destroy(shares);
    assert_done(c3l_agent_design_model(stack, c3l_array_vector(each.at, BLOCKS), NULL,
                                       c3l_array_none(), c3l_array_none(), &agent));
    return 2 * agent_number(kept(agent), "loss");
}

Test(fleets, a_target_takes_the_capacity_whose_agents_have_that_loss) {
    c3l_model *stack = model_of(some_subsystems()), *models[] = {stack, stack, NULL};
    c3l_fleet *fleet = NULL;
    c3l_allocation *shares = NULL;
    assert_done(c3l_fleet_create(context, &fleet));
    for (int i = 0; i < 2; i++)
        assert_done(c3l_fleet_add_model(fleet, stack, NULL));
    double target = agents_loss(fleet, stack, 6), nats = 0;
    assert_done(c3l_allocation_solve_for_agents(fleet, models, 2, target, NULL, &shares));
    assert_done(c3l_allocation_get_number(shares, "capacity_nats", &nats));
    c3l_allocation_destroy(shares);
    expect_near(nats, 6, 2e-3);
    cr_expect_leq(agents_loss(fleet, stack, nats), target * (1 + 1e-12));

    expect_refusal(c3l_allocation_solve_for_agents(fleet, models, 1, target, NULL, &shares),
                   C3L_INVALID_ARGUMENT, "the models have 5 subsystems, and the fleet has 10");
    expect_refusal(c3l_allocation_solve_for_agents(fleet, models, 3, target, NULL, &shares),
                   C3L_INVALID_ARGUMENT, "models[2]");
    expect_refusal(c3l_allocation_solve_for_agents(fleet, models, 2, 0, NULL, &shares),
                   C3L_NO_SOLUTION, "Kalman");
    cr_expect_null(shares);
    c3l_fleet_destroy(fleet);
    c3l_model_destroy(stack);
}

Test(fleets, sizes_join_in_order) {
    subsystems all = some_subsystems();
    dense loss = dense_zeros(SCALARS, 1);
    dense block_loss = dense_zeros(BLOCKS, 1);
    c3l_agent *parts[2];
    c3l_agent *joined = NULL;
    assert_done(try_scalars(SCALAR[0], SCALAR[2], NULL, loss, dense_zeros(SCALARS, 1), &parts[0]));
    assert_done(try_subsystems(all, stack_of(all.A, BLOCKS), NULL, block_loss,
                               dense_zeros(BLOCKS, 1), &parts[1]));
    assert_done(c3l_agent_join(parts, 2, &joined));
    expect_near(agent_number(kept(joined), "loss"),
                agent_number(kept(parts[0]), "loss") + agent_number(kept(parts[1]), "loss"), 1e-15);
    expect_item(joined, 1, scalar_at(1), SCALAR[4][1], SCALAR[2][1], loss.at[1]);
    expect_item(joined, SCALARS + 4, subsystem_at(all, 4), 5, 1, block_loss.at[4]);

    parts[1] = designed(steady_of(scalar_at(0)), 0, 0);
    expect_refusal(c3l_agent_join(parts, 2, &joined), C3L_INVALID_ARGUMENT, "parts[1]");
    cr_expect_null(joined);
}
