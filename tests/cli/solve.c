/* What `solve` reports and writes. */
#include "command.h"
#include "systems.h"

#include <math.h>
#include <string.h>

COMMAND_SUITE(solve);

static const char SCALAR[] = "'A': 0.9, 'C': 1, 'Q': 2, 'R': 3";

Test(solve, scalar_report_matches_corollary_9) {
    write_json("s.json", SCALAR);
    json_t *report = run_json("solve s.json --bits 2 --bound-only --device cpu");
    double nats = 2 * log(2);
    double prior = scalar_bound(0.9, 2, 3, 0);
    double kalman = scalar_bound(0.9, 2, 3, INFINITY);
    expect_close(number(report, "loss_bound"), scalar_bound(0.9, 2, 3, nats), 1e-13);
    expect_close(number(report, "loss_prior"), prior, 1e-13);
    expect_close(number(report, "loss_kalman"), kalman, 1e-13);
    expect_close(number(report, "water_level"), (prior - kalman) / 16, 1e-13);
    expect_close(number(report, "capacity_nats"), nats, 1e-15);
    expect_close(number(report, "capacity_bound_nats"), nats, 1e-15);
    cr_expect_lt(number(report, "residual_riccati") + number(report, "residual_lyapunov"), 1e-14);
    cr_expect_geq(number(json_object_get(report, "seconds"), "read"), 0);
    cr_expect_geq(number(json_object_get(report, "seconds"), "bound"), 0);
    static const char *const values[][2] = {
        {"states", "1"},      {"outputs", "1"},  {"capacity_bits", "2.0"}, {"active_modes", "1"},
        {"theorem6", "true"}, {"agent", "null"}, {"device", "\"cpu\""},    {"ignored", "[]"},
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        expect_value(report, values[i][0], values[i][1]);
}

Test(solve, zero_and_infinite_capacity_give_the_prior_and_the_filter) {
    write_json("s.json", SCALAR);
    json_t *none = run_json("solve s.json --nats 0");
    expect_close(number(none, "loss_bound"), number(none, "loss_prior"), 1e-15);
    json_t *unlimited = run_json("solve s.json --bits inf");
    expect_close(number(unlimited, "loss_bound"), number(unlimited, "loss_kalman"), 1e-15);
    expect_value(unlimited, "capacity_nats", "null");
    expect_value(unlimited, "capacity_bits", "null");
    expect_value(unlimited, "mode_nats", "[null]");
    expect_phrases(run_summary("solve s.json --bits inf"), "Capacity unlimited");
}

static dense diagonal(dense row) {
    dense D = dense_zeros(row.cols, row.cols);
    for (int64_t i = 0; i < row.cols; i++)
        AT(D, i, i) = row.at[i];
    return D;
}

static dense load_row(const char *path, const char *name) {
    dense vector = load(path, name);
    cr_assert(vector.rows == 1 || vector.cols == 1, "%s is no vector", name);
    return (dense){vector.at, 1, vector.rows * vector.cols};
}

static void expect_allocation(const char *path, const json_t *report) {
    dense U = load(path, "U");
    dense variances = load_row(path, "eigenvalues");
    int64_t d = U.rows;
    dense nats = dense_zeros(1, d);
    dense F = dense_zeros(1, d);
    dense Psi = dense_zeros(1, d);
    for (int64_t i = 0; i < d; i++) {
        double left = fmin(variances.at[i], number(report, "water_level"));
        nats.at[i] = log(variances.at[i] / left) / 2;
        F.at[i] = 1 - left / variances.at[i];
        Psi.at[i] = F.at[i] * left;
        cr_expect(i == 0 || variances.at[i] <= variances.at[i - 1]);
    }
    expect_close(dense_trace(diagonal(nats)), number(report, "capacity_nats"), 1e-12);
    expect_matrix(load_row(path, "mode_nats"), nats, 1e-12);
    expect_matrix(load(path, "F"), dense_congruence(U, diagonal(F)), 1e-12);
    expect_matrix(load(path, "Psi"), dense_congruence(U, diagonal(Psi)), 1e-12);
    dense by_state = dense_congruence(U, diagonal(nats));
    for (int64_t i = 0; i < d; i++) {
        const json_t *reported = json_array_get(json_object_get(report, "state_nats"), (size_t)i);
        expect_close(load_row(path, "state_nats").at[i], AT(by_state, i, i), 1e-12);
        expect_close(json_number_value(reported), AT(by_state, i, i), 1e-12);
    }
}

Test(solve, out_holds_every_array_in_either_format) {
    model system = random_model(5, 3, 1);
    save_model("s.npz", system);
    filter expected = settled_filter(system);
    dense Sigma = settled_covariance(system.A, system.Q);
    const char *paths[] = {"out.npz", "out.mat"};
    for (int i = 0; i < 2; i++) {
        plant_old_file(paths[i]);
        json_t *report = run_json("solve s.npz --nats 2 --bound-only --out %s", paths[i]);
        expect_filter(paths[i], expected);
        expect_matrix(load(paths[i], "Sigma"), Sigma, 1e-12);
        dense modes = diagonal(load_row(paths[i], "eigenvalues"));
        expect_matrix(dense_congruence(load(paths[i], "U"), modes),
                      dense_sum(Sigma, -1, expected.M), 1e-12);
        expect_allocation(paths[i], report);
    }
}

Test(solve, summary_says_what_was_assumed_ignored_and_found) {
    write_json("s.json", "'A': [[0.1, 0], [0, 0.9]], 'C': [[1, 0], [0, 1]], 'Q': 2, 'R': 3, "
                         "'note': 'rig 7', 'Sigma0': 1");
    const char *summary = run_summary("solve s.json --bits 1 --bound-only --out out.npz");
    expect_phrases(summary, "s.json: 2 states, 2 outputs|discrete time|Q is the state's noise|"
                            "Ignored|note|Sigma0|1 bits = 0.693147 nats|12.5465 with no capacity|"
                            "1 of 2|mode 1 1 bits 100.0%|state 2 1 bits 100.0%|"
                            "Theorem 6 holds|Psi to out.npz");
    cr_expect_null(strstr(summary, "Agent"));
    expect_phrases(run_summary("solve s.json --nats 1 --agent a.npz"),
                   "mode 1 1 nats|has 1 state, holds 1 nats, and is optimal|the agent to a.npz");
}

Test(solve, summary_of_a_large_system_lists_the_largest_shares) {
    run_summary("example case4 --states 30 --out s.npz");
    expect_phrases(run_summary("solve s.npz --nats 1 --bound-only"),
                   "10 of 30|5 more modes 0.5 nats 50.0%|25 more states|Theorem 6 does not hold");
}

Test(solve, a_system_that_cannot_be_seen_gets_no_capacity) {
    write_json("s.json", "'A': 0.5, 'C': 0, 'Q': 3, 'R': 1");
    expect_close(number(run_json("solve s.json --bits 8"), "loss_bound"), 4, 1e-14);
    expect_phrases(run_summary("solve s.json --bits 8"), "No mode gets any capacity");
}

/* A random walk with q = r = 1 has P = phi and M = L = 1 / phi. */
Test(solve, with_no_steady_state_the_agent_of_unlimited_capacity_is_the_filter) {
    double L = (sqrt(5) - 1) / 2;
    write_json("s.json", "'A': 1, 'C': 1, 'Q': 1, 'R': 1, 'weight': 2");
    json_t *report = run_json("solve s.json --bits inf --agent a.npz --out out.npz");
    expect_close(number(report, "loss_kalman"), 2 * L, 1e-13);
    expect_close(number(report, "loss_bound"), 2 * L, 1e-13);
    expect_value(report, "loss_prior", "null");
    expect_value(report, "written", "[\"P\",\"M\",\"K\",\"L\"]");
    expect_close(load("out.npz", "P").at[0], 1 + L, 1e-13);
    write_text("y.csv", "y\n1\n0\n");
    run_summary("predict y.csv --agent a.npz --out p.csv");
    char text[256];
    read_text("p.csv", text, sizeof text);
    expect_phrases(text, "0.618033988749|0.236067977499");
    expect_value(run_json("solve s.json --bits inf --bound-only"), "agent", "null");
    expect_refusal(3, "s.json|--bits inf", "solve s.json --bits 64");
    expect_refusal(3, "s.json|--bits inf", "solve s.json --within 5");
}
