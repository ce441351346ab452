/* Descriptors, noise inputs, cross terms and sample times in files: each is honoured or refused. */
#include "command.h"
#include "fleets.h"

#include <math.h>

COMMAND_SUITE(terms);

enum { STATES = 4, OUTPUTS = 2, NOISES = 3, STACK = 3 };

typedef struct general {
    dense A, C, Q, R, E, G, S, D;
} general;

static general random_general(uint64_t seed) {
    model plain = random_model(STATES, OUTPUTS, seed);
    dense W = dense_gaussian(NOISES, 2L * STATES, &seed);
    dense V = dense_gaussian(OUTPUTS, 2L * STATES, &seed);
    general given = {.C = plain.C,
                     .Q = dense_product(W, dense_transpose(W)),
                     .R = dense_product(V, dense_transpose(V)),
                     .S = dense_product(W, dense_transpose(V))};
    given.E = dense_sum(dense_identity(STATES), 0.2, dense_gaussian(STATES, STATES, &seed));
    given.A = dense_product(given.E, plain.A);
    given.G = dense_gaussian(STATES, NOISES, &seed);
    given.D = dense_gaussian(OUTPUTS, NOISES, &seed);
    return given;
}

static void save_general(const char *path, general given, const char *G, const char *D) {
    SAVE(path, {"A", dense_view(given.A)}, {"C", dense_view(given.C)}, {"Q", dense_view(given.Q)},
         {"R", dense_view(given.R)}, {"E", dense_view(given.E)}, {G, dense_view(given.G)},
         {"S", dense_view(given.S)}, {D, dense_view(given.D)});
}

/* The same system with the state (theta, w), whose noises are independent: v = S'Q^-1 w + the rest.
 */
static model with_noise_as_state(general given) {
    enum { N = STATES + NOISES };
    dense first = dense_zeros(STATES, N);
    dense last = dense_zeros(NOISES, N);
    for (int i = 0; i < N; i++)
        *(i < STATES ? &AT(first, i, i) : &AT(last, i - STATES, i)) = 1;
    dense slope = dense_transpose(dense_solve(given.Q, given.S));
    dense step = dense_sum(dense_product(given.A, first), 1, dense_product(given.G, last));
    return (model){dense_product(dense_transpose(first), dense_solve(given.E, step)),
                   dense_sum(dense_product(given.C, first), 1,
                             dense_product(dense_sum(given.D, 1, slope), last)),
                   dense_congruence(dense_transpose(last), given.Q),
                   dense_sum(given.R, -1, dense_product(slope, given.S))};
}

static dense of_states(dense X) {
    dense part = dense_zeros(STATES, STATES);
    for (int i = 0; i < STATES * STATES; i++)
        AT(part, i / STATES, i % STATES) = AT(X, i / STATES, i % STATES);
    return part;
}

static dense error_covariance(general given) {
    return of_states(settled_filter(with_noise_as_state(given)).M);
}

static void expect_confirmed(const json_t *simulated) {
    expect_value(simulated, "same_system", "true");
    cr_expect_lt(fabs(number(simulated, "loss") - number(simulated, "loss_predicted")),
                 4 * number(simulated, "loss_stderr"));
}

Test(terms, all_at_once_under_either_pair_of_names) {
    general given = random_general(1);
    dense M = error_covariance(given);
    save_general("g.npz", given, "G", "H");
    save_general("b.mat", given, "B", "D");
    expect_value(run_json("kalman g.npz --out g.mat"), "terms",
                 "{\"A\":\"A\",\"C\":\"C\",\"Q\":\"Q\",\"R\":\"R\",\"descriptor\":\"E\","
                 "\"noise_input\":\"G\",\"cross_covariance\":\"S\",\"feedthrough\":\"H\"}");
    expect_matrix(load("g.mat", "M"), M, 1e-11);
    expect_phrases(run_summary("kalman b.mat --out b.npz"),
                   "E as descriptor, B as noise_input, S as cross_covariance, D as feedthrough|"
                   "P, M, K, L, J to b.npz");
    expect_matrix(load("b.npz", "M"), M, 1e-11);

    /* J = (I - L C) E^-1 G (S + Q D') R^-1, where R is the covariance of D w + v. */
    dense S = dense_sum(given.S, 1, dense_product(given.Q, dense_transpose(given.D)));
    dense R = dense_sum(dense_sum(given.R, 1, dense_product(given.D, S)), 1,
                        dense_transpose(dense_product(given.D, given.S)));
    dense kept = dense_sum(dense_identity(STATES), -1, dense_product(load("b.npz", "L"), given.C));
    dense J = dense_product(kept, dense_solve(given.E, dense_product(given.G, S)));
    expect_matrix(dense_product(load("b.npz", "J"), R), J, 1e-10);

    json_t *solved = run_json("solve g.npz --bits 2 --effort 5 --agent a.npz --out s.npz");
    expect_close(number(solved, "loss_kalman"), dense_trace(M), 1e-11);
    expect_matrix(load("s.npz", "J"), load("b.npz", "J"), 1e-10);
    expect_confirmed(run_json("simulate b.mat --agent a.npz --steps 20000"));
    expect_close(number(run_json("horizon g.npz --bits 0 --steps 3"), "total_loss_bound"),
                 3 * number(solved, "loss_prior"), 1e-11);
    expect_close(number(run_json("sweep g.npz --bits 0:2:2 --bound-only"), "loss_kalman"),
                 dense_trace(M), 1e-11);
}

Test(terms, in_a_stack_and_in_a_fleet) {
    general items[STACK];
    dense parts[4][STACK];
    for (int i = 0; i < STACK; i++) {
        general own = random_general(2 + i);
        items[i] = random_general(2);
        parts[0][i] = items[i].A = own.A;
        parts[1][i] = items[i].E = own.E;
        parts[2][i] = items[i].G = own.G;
        parts[3][i] = items[i].D = own.D;
    }
    const double weights[STACK] = {1, 2, 0.5};
    SAVE("f.mat", {"A", stack_of_matrices(parts[0], STACK)},
         {"E", stack_of_matrices(parts[1], STACK)}, {"G", stack_of_matrices(parts[2], STACK)},
         {"H", stack_of_matrices(parts[3], STACK)}, {"C", dense_view(items[0].C)},
         {"Q", dense_view(items[0].Q)}, {"R", dense_view(items[0].R)},
         {"N", dense_view(items[0].S)}, {"loss_weight", c3l_array_vector(weights, STACK)});
    run_summary("kalman f.mat --out k.npz");
    expect_phrases(run_summary("allocate f.mat --bits 6 --effort 5 --agents a.npz --out s.npz"),
                   "E as descriptor|N as cross_covariance|enters through G");
    for (int i = 0; i < STACK; i++) {
        dense M = error_covariance(items[i]);
        expect_matrix(load_item("k.npz", "M", i, STACK), M, 1e-11);
        expect_close(load_column("s.npz", "loss_kalman").at[i], weights[i] * dense_trace(M), 1e-11);
    }
    expect_confirmed(run_json("simulate f.mat --agent a.npz --steps 20000"));
}

static double bound_of(const char *members, const char *flags) {
    write_json("s.json", members);
    return number(run_json("solve s.json --nats 0.5 --bound-only %s", flags), "loss_bound");
}

static void expect_same(const char *members, const char *flags, const char *plain_members) {
    expect_close(bound_of(members, flags), bound_of(plain_members, ""), 1e-12);
}

static void expect_invalid(const char *arguments, const char *members, const char *phrases) {
    write_json("s.json", members);
    expect_refusal(2, phrases, "%s s.json", arguments);
}

#define SOLVE "solve --nats 1"
#define PLAIN TWO_STATES ", 'Q': [2, 2], 'R': 3"
#define WITH_S PLAIN ", 'S': [[1], [0.5]]"
#define ONE_NOISE TWO_STATES ", 'Q': 2, 'R': 3"

Test(terms, the_feedthrough_goes_with_its_noise_input) {
    const char *without = ONE_NOISE ", 'G': [1, 2]";
    expect_same(ONE_NOISE ", 'G': [1, 2], 'B': [3, 1], 'D': 5", "", without);
    expect_same(ONE_NOISE ", 'B': [1, 2], 'H': 5", "--noise input", without);
    expect_same(ONE_NOISE ", 'B': [1, 2], 'D': 5", "--noise state", PLAIN);
    expect_same(PLAIN ", 'H': [[1, 1]], 'D': [[1, 1]]", "", PLAIN);
    expect_same(ONE_NOISE ", 'B': [1, 2], 'D': 1", "--noise input",
                TWO_STATES ", 'Q': [[2, 4], [4, 8]], 'R': 5, 'S': [2, 4]");
    expect_invalid(SOLVE " --noise state", without, "G is a noise input|--ignore G");
}

#define BOOKS "'F': [[0.5, 0.25], [0, 0.75]], 'H': [[1, 2]], 'Q': [2, 2], 'R': 3"

Test(terms, the_books_f_and_h_are_a_and_c) {
    expect_same(BOOKS, "", PLAIN);
    expect_same(BOOKS ", 'G': [[1, 0], [0, 1]]", "", PLAIN);
    write_json("s.json", BOOKS);
    expect_phrases(run_summary("kalman s.json --out out.npz"), "F as A, H as C");
    expect_invalid(SOLVE, BOOKS ", 'C': [[1, 2]]", "A is missing");
    expect_invalid(SOLVE, BOOKS ", 'a': 0.5, 'c': 1", "a and c, or F and H|--ignore");
    expect_same(BOOKS ", 'a': 0.5, 'c': 1", "--ignore a --ignore c", PLAIN);
}

Test(terms, strays_are_ignored_and_listed) {
    expect_same(PLAIN ", 'N': 1000, 'E': [0.1, 0.2], 'S': [[1, 0], [0, 1]], 'G': 'text', 'g': 9.8",
                "", PLAIN);
    write_json("s.json", PLAIN ", 'N': 1000, 'E': [0.1, 0.2], 'dt': [1, 0]");
    expect_value(run_json("kalman s.json --out out.npz"), "ignored", "[\"N\",\"E\",\"dt\"]");
    expect_same(WITH_S ", 'N': 1000", "", WITH_S);

    dense two = dense_identity(2);
    SAVE("long.npz", {"A", dense_view(dense_scaled(0.5, two))}, {"Q", dense_view(two)},
         {"E", dense_view(dense_zeros(40000, 1))});
    expect_value(run_json("lyap long.npz --out out.npz"), "ignored", "[\"E\"]");
}

Test(terms, an_entry_in_doubt_is_refused_until_it_is_ignored) {
    static const char *const cases[][3] = {
        {PLAIN ", 'S': [[1, 0.5]]", "S is 1 x 2|2 x 1; transpose|--ignore S", "--ignore S"},
        {PLAIN ", 'e': [[2, 0], [0, 2]]", "e fits|letter case|--ignore e", "--ignore e"},
        {WITH_S ", 'N': [1, 0]", "S and N|--ignore", "--ignore S,N"},
        {PLAIN ", 'N': [100, 100]", "N was read as the term cross_covariance|--ignore N",
         "--ignore n"},
        {PLAIN ", 'E': [[1, 1], [1, 1]]", "singular|--ignore E", "--ignore E"},
        {PLAIN ", 'weight': [1, 2, 3]", "weight is a vector|--ignore weight", "--ignore weight"},
        {PLAIN ", 'dt': 0", "dt = 0|--continuous --dt T|--ignore dt", "--ignore dt"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_invalid(SOLVE, cases[i][0], cases[i][1]);
        expect_same(cases[i][0], cases[i][2], PLAIN);
    }
    expect_phrases(run("kalman s.json --ignore Z --out out.npz").err, "warning|no 'Z' to ignore");
}

#define SMALL "'a': [[0.5, 0.25], [0, 0.75]], 'c': [[1, 2]], 'q': [2, 2], 'r': 3"

Test(terms, letters_follow_the_case_of_a_and_q) {
    expect_same(SMALL ", 's': [1, 0.5]", "", WITH_S);
    expect_same(WITH_S ", 's': [0, 1]", "", WITH_S);
    expect_invalid(SOLVE, SMALL ", 'S': [1, 0.5]", "letter case of a and q|--ignore S");
}

/* Read as the number 0.1, it would pass for a stray. */
Test(terms, a_text_file_is_read_in_the_way_that_fits_its_term) {
    write_text("s/A.csv", "0.5,0.25\n0,0.75\n");
    write_text("s/C.txt", "1 2\n");
    write_text("s/Q.csv", "2\n");
    write_text("s/R.csv", "3\n");
    write_text("s/S.csv", "0,1\n");
    write_text("s/N.csv", "1000\n");
    expect_close(number(run_json("solve s --nats 0.5 --bound-only"), "loss_bound"),
                 bound_of(PLAIN ", 'S': [0, 1]", ""), 1e-12);
}

#define DECAY "'A': -2, 'C': 1, 'Q': 9, 'R': 3"
#define SAMPLED SOLVE " --continuous --dt 0.25"

Test(terms, continuous_time_takes_a_descriptor_and_no_correlation) {
    double a = exp(-2 * 0.25);
    double expected = scalar_bound(a, 9 * (1 - a * a) / 4, 3, 0.5);
    expect_close(
        bound_of("'A': -4, 'E': 2, 'G': 6, 'C': 1, 'Q': 1, 'R': 3, 'S': 0, 'H': 0, 'dt': 0",
                 "--continuous --dt 0.25"),
        expected, 1e-13);
    expect_close(bound_of(DECAY ", 'Ts': 0, 'dt': 0.01", "--continuous --dt 0.25"), expected,
                 1e-13);
    expect_invalid(SAMPLED, DECAY ", 'dt': 0.25", "dt = 0.25|discrete time|--ignore dt");
    expect_invalid(SAMPLED, DECAY ", 'S': 1", "continuous time|--ignore S");
    expect_invalid(SAMPLED " --noise input", DECAY ", 'B': 1, 'D': 1", "continuous|--ignore D");
}

#define CONTROL "'A': -0.5, 'B': 1, 'Q': 1, 'R': 1"

Test(terms, each_equation_heeds_the_sample_time) {
    expect_invalid("dare", CONTROL ", 'Ts': 0", "Ts = 0|c3l care");
    expect_invalid("dare --continuous", CONTROL, "c3l care");
    expect_invalid("care", CONTROL ", 'dt': 0.1", "dt = 0.1|c3l dare");
    expect_invalid("lyap", CONTROL ", 'dt': 0", "dt = 0|Add --continuous.");
    expect_invalid("lyap --continuous", CONTROL ", 'Ts': -1", "Ts = -1|Leave out --continuous");
    expect_invalid("kalman", "'A': [[[0.5]], [[0.2]]], 'C': 1, 'Q': 1, 'R': 1, 'Ts': [1, 0]",
                   "item 2 of 2: Ts = 0");
}

Test(terms, the_results_of_dlqr_are_no_terms) {
    write_json("s.json", "'A': [[0, 0], [0, 0]], 'B': [1, 0], 'Q': [1, 2], 'R': 1, 'K': [[0, 0]], "
                         "'S': [[1, 0], [0, 2]], 'E': [[0], [0]], 'Sigma_omega': 1");
    expect_value(run_json("dare s.json --out out.npz"), "ignored",
                 "[\"K\",\"S\",\"E\",\"Sigma_omega\"]");
    expect_matrix(load("out.npz", "X"), dense_of(2, 2, (double[]){1, 0, 0, 2}), 1e-14);
    write_json("s.json", CONTROL ", 'K': 0.1, 'S': 0.5");
    expect_refusal(2, "dlqr|--ignore K|--ignore S,E", "dare s.json");
    expect_value(json_object_get(run_json("dare s.json --ignore K --out out.npz"), "terms"),
                 "cross_covariance", "\"S\"");
}

Test(terms, a_number_for_each_item_is_not_taken_for_one_shared_matrix) {
    write_json("f.json",
               "'A': [[[0.5]], [[0.6]], [[0.7]]], 'C': 1, 'Q': 1, 'R': 1, 'G': [1, 2, 3]");
    expect_refusal(2, "G is a vector|stack", "allocate f.json --bits 2");
    write_json("f.json", "'A': [[[0.5]], [[0.6]], [[0.7]]], 'C': [1, 2, 3], 'Q': 1, 'R': 1");
    expect_refusal(2, "C is a vector|stack", "allocate f.json --bits 2");
}

Test(terms, a_term_may_go_by_its_word) {
    write_json(
        "s.json",
        "'A': 1, 'C': 1, 'Q': 2, 'R': 3, 'descriptor': 2, 'noise_input': 4, 'feedthrough': 1");
    double by_words = number(run_json("solve s.json --bits 1 --bound-only"), "loss_bound");
    write_json("s.json", "'A': 0.5, 'C': 1, 'Q': 8, 'R': 5, 'S': 4");
    expect_close(by_words, number(run_json("solve s.json --bits 1 --bound-only"), "loss_bound"),
                 1e-12);
}

static double fleet_bound(const char *arguments) {
    return number(run_json("allocate %s --each --nats 0.5", arguments), "loss_bound");
}

#define PAIR                                                                                       \
    "'A': [[[0.9, 0], [0, 0.5]], [[0.9, 0], [0, 0.2]]], 'C': [[1, 0], [0, 1]], 'Q': 2, 'R': 3"

Test(terms, a_fleet_takes_a_matrix_weight) {
    write_json("f.json", PAIR ", 'weight': [[0, 0], [0, 4]]");
    expect_close(fleet_bound("f.json"),
                 4 * (scalar_bound(0.5, 2, 3, 0.5) + scalar_bound(0.2, 2, 3, 0.5)), 1e-12);
    expect_invalid("allocate --bits 1", PAIR ", 'weight': [0, 4]", "each subsystem or|loss_weight");
    expect_invalid("allocate --bits 1", PAIR ", 'loss_weight': [1, 2, 3]", "A is a stack of 2");
    expect_invalid("allocate --bits 1",
                   "'A': [[[0.5]], [[0.2]]], 'C': 1, 'Q': 1, 'R': 1, 'E': [2, 3]",
                   "E is a vector|must be a stack|--ignore E");
}

Test(terms, a_list_of_loss_weights_may_be_longer_than_a_matrix) {
    enum { COUNT = 32001 };
    static char weights[2 * COUNT + 1];
    for (int i = 0; i < 2 * COUNT; i++)
        weights[i] = i % 2 ? '\n' : '2';
    write_sparse_system("f", 2);
    double one = fleet_bound("f");
    write_text("f/loss_weight.csv", weights);
    expect_close(fleet_bound("f"), 2 * COUNT * one, 1e-11);
}

Test(terms, a_table_of_scalars_heeds_ignore_and_every_rows_sample_time) {
    write_text("f.csv", "a,c,q,r,G,weight\n0.5,1,2,3,7,7\n");
    expect_refusal(2, "'G' looks like a term|--ignore G", "allocate f.csv --bits 1");
    expect_close(fleet_bound("f.csv --ignore G,weight"), scalar_bound(0.5, 2, 3, 0.5), 1e-13);
    write_text("f.csv", "a,c,q,r,dt\n-0.5,1,9,3,1\n-0.5,1,9,3,0\n");
    expect_refusal(2, "line 3: dt = 0|--continuous", "allocate f.csv --bits 1");
    expect_refusal(2, "line 2: dt = 1", "allocate f.csv --bits 1 --continuous --dt 1");
    expect_invalid("allocate --bits 1", "'a': [0.5, 0.1], 'c': 1, 'q': 1, 'r': 1, 'Ts': [1, 0]",
                   "item 2 of 2: Ts = 0");

    double a = exp(-2 * 0.25);
    write_text("f.csv", "a,c,q,r,Ts\n-2,1,9,3,0\n-2,1,9,3,0\n");
    expect_close(fleet_bound("f.csv --continuous --dt 0.25 --agents a.npz"),
                 2 * scalar_bound(a, 9 * (1 - a * a) / 4, 3, 0.5), 1e-13);
    expect_confirmed(run_json("simulate f.csv --continuous --dt 0.25 --agent a.npz --steps 20000"));
}
