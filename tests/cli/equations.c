/* `kalman`, `dare` and `lyap`, on one problem and on stacks. */
#include "command.h"
#include "fleets.h"

#include <math.h>

COMMAND_SUITE(equations);

enum { STACK = 3 };

Test(equations, kalman_writes_the_filter_of_an_unstable_system) {
    model system = random_model(5, 3, 2);
    system.A = dense_scaled(1.2, dense_rotation(5, &(uint64_t){3}));
    save_model("s.npz", system);
    cr_expect_lt(number(run_json("kalman s.npz --out out.npz"), "residual_riccati"), 1e-13);
    expect_filter("out.npz", settled_filter(system));
    expect_phrases(run_summary("kalman s.npz --out out.mat"),
                   "5 states, 3 outputs|residual|P, M, K, L to out.mat");
}

Test(equations, lyap_takes_any_square_q) {
    dense A = random_model(4, 1, 4).A;
    dense Q = dense_gaussian(4, 4, &(uint64_t){5});
    SAVE("s.npz", {"A", dense_view(A)}, {"Q", dense_view(Q)}, {"C", dense_view(Q)});
    cr_expect_lt(number(run_json("lyap s.npz --out out.npz"), "residual"), 1e-14);
    expect_matrix(load("out.npz", "X"), settled_covariance(A, Q), 1e-12);
    expect_phrases(run_summary("lyap s.npz --out out.npz"), "4 states|Ignored C|X to out.npz");
}

Test(equations, dare_is_the_filter_transposed) {
    model system = random_model(5, 2, 6);
    SAVE("s.npz", {"A", dense_view(dense_transpose(system.A))},
         {"B", dense_view(dense_transpose(system.C))}, {"Q", dense_view(system.Q)},
         {"R", dense_view(system.R)});
    cr_expect_lt(number(run_json("dare s.npz --out out.npz"), "residual"), 1e-13);
    expect_matrix(load("out.npz", "X"), settled_filter(system).P, 1e-12);
}

/* The cross term turns the first state's equation into x^2 = x + 1; the second's is x = -1. */
Test(equations, dare_takes_vectors_a_cross_term_and_an_indefinite_q) {
    write_json("s.json",
               "'A': [[1.5, 0], [0, 0]], 'B': [1, 0], 'Q': [1.25, -1], 'R': 1, 'S': [0.5, 0]");
    run_summary("dare s.json --out out.npz");
    expect_matrix(load("out.npz", "X"), dense_of(2, 2, (double[]){(1 + sqrt(5)) / 2, 0, 0, -1}),
                  1e-13);
    write_json("s.json", "'A': 0.5, 'B': [[1, 2]], 'Q': 1, 'R': 1, 'S': 1");
    expect_value(run_json("dare s.json --out out.npz"), "ignored", "[\"S\"]");
}

/* With A = 0, X is Q. */
Test(equations, dare_forgives_the_asymmetry_of_rounding_and_no_more) {
    write_text("tables/A.csv", "0,0\n0,0\n");
    write_text("tables/B.csv", "1\n0\n");
    write_text("tables/Q.csv", "1.000000,0.666667\n0.666666,-2.000000\n");
    write_text("tables/R.csv", "1\n");
    run_summary("dare tables --out out.npz");
    expect_matrix(load("out.npz", "X"), dense_of(2, 2, (double[]){1, 0.6666665, 0.6666665, -2}),
                  1e-14);
    write_text("tables/Q.csv", "1.000000,0.666667\n0.666111,-2.000000\n");
    expect_refusal(2, "tables|Q|symmetric", "dare tables");
}

Test(equations, kalman_shares_plain_matrices_through_a_stack) {
    model system = random_model(4, 2, 7);
    dense A[STACK];
    dense C[STACK];
    for (int i = 0; i < STACK; i++) {
        model item = random_model(4, 2, 8 + i);
        A[i] = item.A;
        C[i] = item.C;
    }
    SAVE("s.mat", {"A", stack_of_matrices(A, STACK)}, {"C", stack_of_matrices(C, STACK)},
         {"Q", dense_view(system.Q)}, {"R", dense_view(system.R)});
    json_t *report = run_json("kalman s.mat --out out.npz");
    expect_value(report, "items", "3");
    for (int i = 0; i < STACK; i++) {
        system.A = A[i];
        system.C = C[i];
        filter expected = settled_filter(system);
        expect_matrix(load_item("out.npz", "P", i, STACK), expected.P, 1e-12);
        expect_matrix(load_item("out.npz", "K", i, STACK), expected.K, 1e-12);
        expect_matrix(load_item("out.npz", "L", i, STACK), expected.L, 1e-12);
    }
    cr_expect(number(report, "residual_riccati") > 0 && number(report, "residual_riccati") < 1e-13);
}

Test(equations, kalman_prepares_each_item_of_a_stack) {
    write_json("s.json", "'A': 0, 'B': [[[1]], [[2]]], 'C': 1, 'Q': 3, 'R': 1");
    run_summary("kalman s.json --noise input --out out.npz");
    expect_close(load_item("out.npz", "P", 0, 2).at[0], 3, 1e-14);
    expect_close(load_item("out.npz", "P", 1, 2).at[0], 12, 1e-14);
    write_json("s.json", "'A': 0, 'B': 1, 'C': 1, 'Q': [[[1]], [[-1]]], 'R': 1");
    expect_refusal(2, "s.json, item 2 of 2|Q", "kalman s.json --noise input");
}

Test(equations, lyap_and_dare_take_stacks) {
    write_json("s.json", "'A': [[[0.5]], [[0]]], 'Q': [[[3]], [[2]]], 'B': 0, 'R': 1");
    const char *commands[] = {"lyap", "dare"};
    for (int i = 0; i < 2; i++) {
        expect_phrases(run_summary("%s s.json --out out.mat", commands[i]), "a stack of 2|worst");
        expect_close(load_item("out.mat", "X", 0, 2).at[0], 4, 1e-14);
        expect_close(load_item("out.mat", "X", 1, 2).at[0], 2, 1e-14);
    }
}

Test(equations, a_stack_of_one_stays_a_stack) {
    write_json("s.json", "'A': [[[0.5]]], 'Q': 3");
    run_summary("lyap s.json --out out.npz");
    expect_close(load_item("out.npz", "X", 0, 1).at[0], 4, 1e-14);
}

Test(equations, a_bad_stack_is_refused_and_its_item_named) {
    write_json("s.json", "'A': [[[0.5]], [[2]], [[0.1]]], 'B': 0, 'C': 0, 'Q': 1, 'R': 1");
    expect_refusal(3, "s.json, item 2 of 3", "lyap s.json");
    expect_refusal(3, "s.json, item 2 of 3", "dare s.json");
    expect_refusal(3, "s.json, item 2 of 3", "kalman s.json --noise state");
    expect_refusal(2, "A is a stack of 3|one system", "solve s.json --bits 1 --noise state");
    write_json("s.json", "'A': [[[0.5]], [[0.2]]], 'Q': [[[1]], [[1]], [[1]]]");
    expect_refusal(2, "Q is a stack of 3|A is a stack of 2", "lyap s.json");
}

/* A double integrator, with E = 2 I: X is half of [sqrt 3, 1; 1, sqrt 3]. */
Test(equations, care_writes_the_solution_and_the_gain) {
    write_json("s.json", "'A': [[0, 1], [0, 0]], 'B': [0, 1], 'Q': 1, 'R': 1, 'Ts': 0, "
                         "'E': [[[1, 0], [0, 1]], [[2, 0], [0, 2]]]");
    expect_value(run_json("care s.json --out out.npz"), "marginal", "false");
    dense X = dense_of(2, 2, (double[]){sqrt(3), 1, 1, sqrt(3)});
    for (int i = 0; i < 2; i++) {
        expect_matrix(load_item("out.npz", "X", i, 2), dense_scaled(1.0 / (1 + i), X), 1e-13);
        expect_matrix(load_item("out.npz", "K", i, 2), dense_of(1, 2, (double[]){1, sqrt(3)}),
                      1e-13);
    }
    /* 2 x - (x + 1)^2 + 5 = 0 */
    write_json("s.json", "'A': 1, 'B': 1, 'Q': 5, 'R': 1, 'N': 1");
    expect_phrases(run_summary("care s.json --out out.npz"), "N as cross_covariance|X, K to");
    expect_close(load("out.npz", "X").at[0], 2, 1e-14);
    expect_close(load("out.npz", "K").at[0], 3, 1e-14);
}

Test(equations, dare_writes_the_gain) {
    model system = random_model(5, 2, 6);
    SAVE("s.npz", {"A", dense_view(dense_transpose(system.A))},
         {"B", dense_view(dense_transpose(system.C))}, {"Q", dense_view(system.Q)},
         {"R", dense_view(system.R)});
    run_summary("dare s.npz --out out.npz");
    expect_matrix(dense_transpose(load("out.npz", "K")),
                  dense_product(system.A, settled_filter(system).L), 1e-12);
}

Test(equations, lyap_takes_continuous_time_a_descriptor_and_a_noise_input) {
    static const struct {
        const char *members, *flags;
        double X;
    } cases[] = {{"'A': -2, 'Q': 8", "--continuous", 2},
                 {"'A': -2, 'E': 3, 'G': 6, 'Q': 2, 'dt': 0", "--continuous", 6},
                 {"'A': 1, 'E': 2, 'G': 3, 'Q': 2", "", 6},
                 {"'A': 0.5, 'B': 2, 'Q': 3", "", 4},
                 {"'A': 0.5, 'B': 2, 'Q': 3", "--noise input", 16},
                 {"'A': 0.5, 'B': [1, 2], 'Q': [2, 1]", "", 8}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_json("s.json", cases[i].members);
        run_summary("lyap s.json --out out.npz %s", cases[i].flags);
        expect_close(load("out.npz", "X").at[0], cases[i].X, 1e-14);
    }
}

Test(equations, a_marginally_stable_result_is_announced) {
    write_json("s.json", "'A': 1, 'B': 1, 'C': 1, 'Q': 0, 'R': 1");
    expect_phrases(run_summary("kalman s.json --noise state --out out.npz"),
                   "the filter is only marginally stable");
    expect_value(run_json("dare s.json --out out.npz"), "marginal", "true");
    write_json("s.json", "'A': 0, 'B': 1, 'Q': [[[1]], [[0]], [[4]]], 'R': 1");
    expect_phrases(run_summary("care s.json --out out.npz"), "in 1 of the items|marginally stable");
    expect_close(load_item("out.npz", "X", 2, 3).at[0], 2, 1e-14);
}
