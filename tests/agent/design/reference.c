/* The paper's cases, and those of the real plants that are quick. bench/agent has all of them. */
#include "designs.h"

#include "support/data.h"

#include <stdlib.h>
#include <string.h>

DEVICE_SUITE(reference);

static bool is_quick(const char *plant_name, double nats) {
    static const char *const QUICK[] = {"ctdsx_distill8", "ctdsx_missile", "ctdsx_l1011",
                                        "dtdsx_papermachine", "dtdsx_rollingmill"};
    for (size_t i = 0; i < sizeof QUICK / sizeof *QUICK; i++)
        if (strcmp(plant_name, QUICK[i]) == 0)
            return true;
    return (strcmp(plant_name, "ctdsx_drumboiler") == 0 && nats == 4) ||
           (strcmp(plant_name, "mor_building") == 0 && nats == 1);
}

static void check_plant(char **cells) {
    double nats = strtod(cells[1], NULL);
    if (!is_quick(cells[0], nats))
        return;
    plant p = stored_plant("plants", cells[0]);
    c3l_steady *steady = steady_of(p);
    c3l_agent *agent = designed(steady, nats, 0);
    double gap = expect_sound(p, dense_identity(p.A.rows), steady, agent);
    cr_expect_leq(agent_number(agent, "loss"), 1.02 * strtod(cells[7], NULL), "%s at %g nats",
                  cells[0], nats);
    cr_expect(strcmp(cells[6], "0") == 0 || gap < 1e-9);
}

Test(reference, plants_are_within_two_percent_of_the_best_agents_known) {
    cr_expect_eq(for_each_row("plants", "expected", check_plant), 60);
}

static plant paper_case(const char *name, int64_t d) {
    plant p = {dense_zeros(d, d), dense_zeros(d, d), dense_zeros(d, d), dense_zeros(d, d)};
    assert_done(c3l_example_generate(context, name, 0, dense_view(p.A), dense_view(p.C),
                                     dense_view(p.Q), dense_view(p.R)));
    return p;
}

Test(reference, the_papers_cases_are_optimal_outside_the_grey_band_and_close_within_it) {
    const char *const names[] = {"case1", "case2", "case3", "case4"};
    const double capacities[] = {1, 10, 30, 50, 68, 68.65, 69, 300};
    for (int i = 0; i < 4; i++) {
        c3l_steady *steady = steady_of(paper_case(names[i], 300));
        plant hundredth = paper_case(names[i], 3);
        for (int k = 0; k < 8; k++) {
            double limit = i == 3 && capacities[k] < 69 ? 1e-4 : 1e-9;
            cr_expect_leq(agent_number(designed(steady, capacities[k], 0), "gap"), limit);
            cr_expect_leq(sound_gap(hundredth, capacities[k] / 100, 0), limit);
        }
    }
}

/* Condition (A) holds once every mode is active, and (B) once the last has enough capacity. */
Test(reference, case_4s_band_ends_just_after_its_last_mode_becomes_active) {
    c3l_steady *steady = steady_of(paper_case("case4", 300));
    cr_expect_eq(bound_number(bound_of(steady, 68.6365), "active_modes"), 200);
    cr_expect_eq(bound_number(bound_of(steady, 68.6367), "active_modes"), 300);
    cr_expect_eq(bound_number(bound_of(steady, 68.6551), "theorem6"), 0);
    cr_expect_eq(bound_number(bound_of(steady, 68.6553), "theorem6"), 1);
}
