/* Published and hard problems, each placed among ordinary ones. */
#include "support/data.h"
#include "support/fleets.h"

#include <stdlib.h>
#include <string.h>

FLEET_SUITE(mixed_in);
FLEET_SUITE(paper);

enum { CROWD = 6, SEAT = 2 };

static c3l_array kalman_covariances(const plant *plants, dense status) {
    stacks in = stacks_of(plants, CROWD);
    c3l_array P = empty_stack(CROWD, plants->A.rows, plants->A.rows);
    c3l_array none = c3l_array_none();
    assert_done(c3l_kalman_solve_batch(context, in.A, in.C, in.Q, in.R, NULL, P, none, none, none,
                                       none, vector_view(status)));
    return P;
}

/* Leaves the crowd in `plants`, and returns whether the guest was solved. */
static bool check_among_others(const char *folder, const char *name, double tolerance,
                               plant *plants) {
    plant guest = stored_plant(folder, name);
    uint64_t seed = 1;
    for (int i = 0; i < CROWD; i++)
        plants[i] = random_plant(guest.C.cols, guest.C.rows, &seed);
    dense status = dense_zeros(CROWD, 1);
    c3l_array undisturbed = kalman_covariances(plants, status);
    plants[SEAT] = guest;
    c3l_array P = kalman_covariances(plants, status);
    for (int i = 0; i < CROWD; i++)
        if (i != SEAT)
            cr_expect_eq(dense_error(item_of(P, i), item_of(undisturbed, i)), 0, "%s", name);
    if (status.at[SEAT] == C3L_OK)
        cr_expect_leq(dense_error(item_of(P, SEAT), stored_answer(folder, name, "P")), tolerance,
                      "%s", name);
    return status.at[SEAT] == C3L_OK;
}

static void check_hard_case(char **cells) {
    if (strcmp(cells[0], "nan_entry") == 0)
        return;
    plant plants[CROWD];
    bool solved = check_among_others("hard", cells[0], strtod(cells[2], NULL), plants);
    cr_expect_str_neq(cells[1], solved ? "refuse" : "solve", "%s", cells[0]);
    if (solved && *cells[3] == '1')
        expect_near(fleet_array(fleet_of(plants, CROWD), "loss_prior").at[SEAT],
                    steady_number(whole_steady_of(plants[SEAT]), "loss_prior"), 1e-9);
}

Test(mixed_in, hard_cases) {
    cr_expect_eq(for_each_row("hard", "index", check_hard_case), 32);
}

static void check_plant(char **cells) {
    if (strtod(cells[1], NULL) > 33)
        return;
    plant plants[CROWD];
    cr_expect(check_among_others("plants", cells[0], 1e-10, plants), "%s", cells[0]);
    if (*cells[3] != '1')
        return;
    c3l_fleet *fleet = fleet_of(plants, CROWD);
    expect_near(fleet_array(fleet, "loss_prior").at[SEAT],
                dense_trace(stored_answer("plants", cells[0], "Sigma")), 1e-8);
    expect_near(
        allocation_array(each(fleet, c3l_array_scalar(&(double){16})), "loss_bound").at[SEAT],
        loss_at(whole_steady_of(plants[SEAT]), 16), 1e-9);
}

Test(mixed_in, small_plants) {
    cr_expect_eq(for_each_row("plants", "index", check_plant), 32);
}

static struct {
    c3l_fleet *fleet;
    c3l_steady *shuffled;
    int64_t place[300];
} cases[4];

/* `count` square blocks along the diagonal, from state `first` and `step` states apart. */
static c3l_array diagonal_blocks(dense A, int64_t first, int64_t size, int64_t step) {
    return c3l_array_stack(c3l_array_row_major(&AT(A, first, first), size, size, 300), 300 / step,
                           301 * step);
}

static void add_blocks(c3l_fleet *fleet, plant p, int64_t first, int64_t size, int64_t step) {
    assert_done(c3l_fleet_add(fleet, diagonal_blocks(p.A, first, size, step),
                              diagonal_blocks(p.C, first, size, step),
                              diagonal_blocks(p.Q, first, size, step),
                              diagonal_blocks(p.R, first, size, step), c3l_array_none(), NULL));
}

static void solve_case(int number) {
    plant p = stored_plant("paper", (char[]){'c', 'a', 's', 'e', (char)('1' + number), '\0'});
    cases[number].shuffled = steady_of(shuffled_sum(&p, 1, cases[number].place, &(uint64_t){7}));
    cr_expect_eq(steady_number(cases[number].shuffled, "blocks"), number == 3 ? 200 : 300);
    cases[number].fleet = empty_fleet();
    if (number == 3)
        add_blocks(cases[number].fleet, p, 0, 2, 3);
    add_blocks(cases[number].fleet, p, number == 3 ? 2 : 0, 1, number == 3 ? 3 : 1);
}

static void check_paper_row(char **cells) {
    int number = *cells[0] - '1';
    if (!cases[number].fleet)
        solve_case(number);
    c3l_allocation *allocation = shared(cases[number].fleet, strtod(cells[1], NULL));
    c3l_bound *bound = bound_of(cases[number].shuffled, strtod(cells[1], NULL));
    expect_near(allocation_number(allocation, "loss_bound"), strtod(cells[2], NULL), 1e-9);
    expect_near(bound_number(bound, "loss_bound"), strtod(cells[2], NULL), 1e-9);
    dense subsystems = allocation_array(allocation, "nats");
    dense states = bound_array(bound, "state_nats", 300, 1);
    double of_fleet[3] = {0};
    double of_states[3] = {0};
    for (int i = 0; i < 300; i++) {
        of_fleet[i / 100] += i < subsystems.rows ? subsystems.at[i] : 0;
        of_states[number == 3 ? i % 3 / 2 : i / 100] += states.at[cases[number].place[i]];
    }
    for (int g = 0; g < 3; g++) {
        double expected = strtod(cells[4 + g], NULL);
        cr_expect_float_eq(of_fleet[g], expected, 1e-7 * fmax(expected, 1));
        cr_expect_float_eq(of_states[g], expected, 1e-7 * fmax(expected, 1));
    }
}

Test(paper, groups_get_their_capacities) {
    cr_expect_eq(for_each_row("paper", "expected", check_paper_row), 32);
}
