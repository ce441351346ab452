/* Sharing a capacity: within a fleet, over its parts, and among the blocks of one system. */
#include "support/fleets.h"

#include <omp.h>

FLEET_SUITE(allocation);
FLEET_SUITE(blocks);

enum { KINDS = 3, EACH_KIND = 5, MIXED = KINDS * EACH_KIND };
static plant mixed[MIXED];

static c3l_fleet *mixed_fleet(uint64_t seed) {
    c3l_fleet *fleet = empty_fleet();
    for (int64_t i = 0; i < MIXED; i++) {
        int64_t kind = i / EACH_KIND;
        mixed[i] = random_plant(1 + 2 * kind, 1 + kind, &seed);
        mixed[i].Q = dense_scaled(exp(4 * random_uniform(&seed)), mixed[i].Q);
    }
    for (int64_t kind = 0; kind < KINDS; kind++)
        assert_done(try_adding(fleet, mixed + kind * EACH_KIND, EACH_KIND, NULL));
    return fleet;
}

Test(allocation, is_optimal) {
    c3l_fleet *fleet = mixed_fleet(1);
    c3l_steady *alone[MIXED];
    for (int i = 0; i < MIXED; i++)
        alone[i] = whole_steady_of(mixed[i]);
    const double capacities[] = {1e-9, 3, 200};
    for (int k = 0; k < 3; k++) {
        c3l_allocation *allocation = shared(fleet, capacities[k]);
        dense nats = allocation_array(allocation, "nats");
        double total = 0;
        double loss = 0;
        double active = 0;
        double most_gained = 0;
        double least_lost = INFINITY;
        for (int i = 0; i < MIXED; i++) {
            c3l_bound *bound = bound_of(alone[i], nats.at[i]);
            double own = bound_number(bound, "loss_bound");
            total += nats.at[i];
            loss += own;
            active += nats.at[i] > 0;
            most_gained = fmax(most_gained, own - loss_at(alone[i], nats.at[i] + 0.01));
            if (nats.at[i] > 0.01)
                least_lost = fmin(least_lost, loss_at(alone[i], nats.at[i] - 0.01) - own);
            if (nats.at[i] > 0)
                expect_near(bound_number(bound, "water_level"),
                            allocation_number(allocation, "water_level"), 1e-10);
        }
        expect_near(total, capacities[k], 1e-13);
        expect_near(allocation_number(allocation, "loss_bound"), loss, 1e-12);
        cr_expect_eq(allocation_number(allocation, "active_subsystems"), active);
        cr_expect_leq(most_gained, least_lost);
    }
}

Test(allocation, a_target_loss_inverts_the_capacity) {
    c3l_fleet *fleet = mixed_fleet(2);
    c3l_allocation *forward = shared(fleet, 11);
    c3l_allocation *back = for_loss(fleet, allocation_number(forward, "loss_bound"));
    expect_near(allocation_number(back, "capacity_nats"), 11, 1e-12);
    expect_close(allocation_array(back, "nats"), allocation_array(forward, "nats"), 1e-12);

    double prior = allocation_number(forward, "loss_prior");
    double kalman = allocation_number(forward, "loss_kalman");
    cr_expect_eq(allocation_number(shared(fleet, 0), "loss_bound"), prior);
    cr_expect_eq(allocation_number(shared(fleet, INFINITY), "loss_bound"), kalman);
    cr_expect_eq(allocation_number(for_loss(fleet, 2 * prior), "capacity_nats"), 0);
    cr_expect_eq(allocation_number(for_loss(fleet, kalman), "capacity_nats"), INFINITY);
    c3l_allocation *none = NULL;
    expect_refusal(c3l_allocation_solve_for_loss(fleet, kalman / 2, &none), C3L_NO_SOLUTION,
                   "Kalman");
    expect_refusal(c3l_allocation_solve(fleet, -1, &none), C3L_INVALID_ARGUMENT, "nats is -1");
}

Test(allocation, a_capacity_each) {
    c3l_fleet *fleet = mixed_fleet(3);
    double nats[MIXED] = {0, INFINITY, 1e-9, 1, 2, 0, INFINITY, 1e-9, 1, 2, 0.5, 1e4, 3, 4, 5};
    c3l_allocation *allocation = each(fleet, c3l_array_vector(nats, MIXED));
    dense equal = allocation_array(each(fleet, c3l_array_scalar(nats + 3)), "loss_bound");
    assert_done(try_adding(fleet, mixed, 1, NULL));
    for (int i = 0; i < MIXED; i++) {
        c3l_steady *steady = whole_steady_of(mixed[i]);
        expect_near(allocation_array(allocation, "loss_bound").at[i], loss_at(steady, nats[i]),
                    1e-12);
        expect_near(equal.at[i], loss_at(steady, 1), 1e-12);
    }
    nats[7] = NAN;
    expect_refusal(
        c3l_allocation_solve_each(mixed_fleet(3), c3l_array_vector(nats, MIXED), &allocation),
        C3L_INVALID_ARGUMENT, "nats is nan");
    cr_expect_eq(c3l_context_failed_item(context), 7);
}

Test(allocation, an_empty_fleet_has_no_loss) {
    c3l_fleet *fleet = empty_fleet();
    c3l_array nothing = c3l_array_vector(NULL, 0);
    assert_done(c3l_fleet_add_scalars(fleet, nothing, nothing, nothing, nothing, nothing, NULL));
    cr_expect_eq(allocation_number(shared(fleet, 5), "loss_bound"), 0);
    cr_expect_eq(allocation_number(each(fleet, nothing), "capacity_nats"), 0);
    assert_done(c3l_allocation_get_array(for_loss(fleet, 1), "nats", nothing));
}

enum { PARTS = 3 };

/* Threads stand in for processes. */
static int reduce_over_threads(void *unused, c3l_reduction reduction, double *values, int count) {
    (void)unused;
    static const double *offered[PARTS];
    double result[16];
    offered[omp_get_thread_num()] = values;
#pragma omp barrier
    for (int i = 0; i < count; i++) {
        result[i] = offered[0][i];
        for (int part = 1; part < PARTS; part++)
            result[i] = reduction == C3L_SUM ? result[i] + offered[part][i]
                                             : fmax(result[i], offered[part][i]);
    }
#pragma omp barrier
    for (int i = 0; i < count; i++)
        values[i] = result[i];
    return 0;
}

Test(allocation, parts_agree_and_fail_together) {
    uint64_t seed = 4;
    plant plants[9];
    for (int i = 0; i < 9; i++)
        plants[i] = random_plant(2, 1, &seed);
    double expected = allocation_number(shared(fleet_of(plants, 9), 6), "loss_bound");
    stacks own[PARTS] = {stacks_of(plants, 2), stacks_of(plants + 2, 7)};
    double loss[PARTS] = {0};
    c3l_status one_bad[PARTS];
    c3l_status unequal[PARTS];
#pragma omp parallel num_threads(PARTS)
    {
        int part = omp_get_thread_num();
        c3l_context *separate = NULL;
        c3l_fleet *fleet = NULL;
        c3l_allocation *allocation = NULL;
        c3l_context_create("cpu", &separate);
        c3l_fleet_create(separate, &fleet);
        if (own[part].A.data)
            c3l_fleet_add(fleet, own[part].A, own[part].C, own[part].Q, own[part].R,
                          c3l_array_none(), NULL);
        c3l_fleet_set_reduce(fleet, reduce_over_threads, NULL);
        one_bad[part] = c3l_allocation_solve_each(
            fleet, c3l_array_scalar(&(double){part == 1 ? -1 : 1}), &allocation);
        unequal[part] = c3l_allocation_solve(fleet, part, &allocation);
        c3l_allocation_solve(fleet, 6, &allocation);
        c3l_allocation_get_number(allocation, "loss_bound", &loss[part]);
        c3l_allocation_destroy(allocation);
        c3l_fleet_destroy(fleet);
        c3l_context_destroy(separate);
    }
    for (int part = 0; part < PARTS; part++) {
        expect_near(loss[part], expected, 1e-14);
        cr_expect_eq(one_bad[part], C3L_INVALID_ARGUMENT);
        cr_expect_eq(unequal[part], C3L_INVALID_ARGUMENT);
    }
}

static void expect_same_steady(const c3l_steady *split, const c3l_steady *whole) {
    const char *arrays[] = {"Sigma", "P", "M", "K", "L", "eigenvalues"};
    for (int i = 0; i < 6; i++)
        expect_close(steady_array(split, arrays[i]), steady_array(whole, arrays[i]), 1e-11);
    int64_t d = (int64_t)steady_number(whole, "states");
    c3l_bound *by_blocks = bound_of(split, 9);
    c3l_bound *at_once = bound_of(whole, 9);
    expect_near(bound_number(by_blocks, "loss_bound"), bound_number(at_once, "loss_bound"), 1e-12);
    expect_close(bound_array(by_blocks, "F", d, d), bound_array(at_once, "F", d, d), 1e-10);
}

Test(blocks, are_found_in_any_order) {
    uint64_t seed = 5;
    plant parts[] = {random_plant(3, 2, &seed), random_plant(1, 1, &seed),
                     random_plant(3, 2, &seed), random_plant(34, 3, &seed),
                     random_plant(2, 4, &seed), random_plant(2, 1, &seed)};
    parts[5].C = dense_zeros(1, 2);
    int64_t place[45];
    plant sum = shuffled_sum(parts, 6, place, &seed);
    c3l_steady *split = steady_of(sum);
    cr_expect_eq(steady_number(split, "blocks"), 6);
    cr_expect_eq(steady_number(whole_steady_of(sum), "blocks"), 1);
    expect_same_steady(split, whole_steady_of(sum));
    double labels[45];
    assert_done(c3l_steady_get_array(split, "state_blocks", c3l_array_vector(labels, 45)));
    cr_expect(labels[place[0]] == labels[place[2]] && labels[place[2]] != labels[place[4]]);
}

Test(blocks, are_joined_by_any_matrix) {
    uint64_t seed = 6;
    plant p = {dense_scaled(0.5, dense_identity(7)), dense_identity(7), dense_identity(7),
               dense_identity(7)};
    dense weight = dense_identity(7);
    AT(p.A, 0, 1) = 0.3;
    AT(p.C, 2, 1) = 1;
    AT(p.Q, 3, 4) = AT(p.Q, 4, 3) = 0.5;
    AT(p.R, 4, 5) = AT(p.R, 5, 4) = -0.5;
    cr_expect_eq(steady_number(steady_of(p), "blocks"), 3);
    AT(weight, 5, 6) = AT(weight, 6, 5) = 0.25;
    c3l_steady *split = weighted_steady_of(p, weight);
    cr_expect_eq(steady_number(split, "blocks"), 2);

    dense V = dense_rotation(7, &seed);
    c3l_steady *hidden = weighted_steady_of(transformed_plant(p, V, dense_transpose(V)),
                                            dense_congruence(V, weight));
    cr_expect_eq(steady_number(hidden, "blocks"), 1);
    expect_near(loss_at(split, 2), loss_at(hidden, 2), 1e-12);
    expect_close(dense_congruence(V, bound_array(bound_of(split, 2), "F", 7, 7)),
                 bound_array(bound_of(hidden, 2), "F", 7, 7), 1e-10);

    AT(p.A, 6, 6) = 1.5;
    expect_refusal(try_steady(p, &split), C3L_UNSTABLE, "block of state 7");
}

/* The library has a logarithm of its own, so that it can be vectorised. */
Test(allocation, shares_are_logarithms_over_the_whole_range) {
    enum { COUNT = 2000 };
    uint64_t seed = 7;
    dense q = dense_zeros(COUNT, 1);
    for (int i = 0; i < COUNT; i++)
        q.at[i] = exp(1200 * random_uniform(&seed) - 600);
    c3l_array zero = c3l_array_scalar(&(double){0});
    c3l_fleet *fleet = empty_fleet();
    assert_done(c3l_fleet_add_scalars(fleet, zero, c3l_array_scalar(&(double){1}), vector_view(q),
                                      zero, c3l_array_none(), NULL));
    dense nats = allocation_array(shared(fleet, 700 * COUNT), "nats");
    for (int i = 0; i < COUNT; i++)
        cr_expect_float_eq(nats.at[i] - nats.at[0], (log(q.at[i]) - log(q.at[0])) / 2, 5e-13);
}
