/* What the entries of a SYSTEM mean. */
#include "command.h"
#include "systems.h"

#include <float.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>

COMMAND_SUITE(system_file);

static double bound_of_file(const char *path, const char *flags) {
    return number(run_json("solve %s --nats 0.5 --bound-only %s", path, flags), "loss_bound");
}

static double bound_of(const char *members, const char *flags) {
    write_json("s.json", members);
    return bound_of_file("s.json", flags);
}

static void expect_same(const char *members, const char *flags, const char *plain_members) {
    expect_close(bound_of(members, flags), bound_of(plain_members, ""), 1e-13);
}

static void expect_invalid(const char *members, const char *flags, const char *phrases) {
    write_json("s.json", members);
    expect_refusal(2, phrases, "solve s.json --nats 1 %s", flags);
}

Test(system_file, every_format_gives_one_answer) {
    link_folder("C3L_FIXTURES", "fixtures");
    const char *plain = "fixtures/same_system/numpy.npz";
    filter expected = settled_filter(
        (model){load(plain, "A"), load(plain, "C"), load(plain, "Q"), load(plain, "R")});
    double bound = bound_of_file(plain, "");
    glob_t saved;
    cr_assert_eq(glob("fixtures/same_system/*", 0, NULL, &saved), 0);
    cr_expect_geq(saved.gl_pathc, 20);
    for (size_t i = 0; i < saved.gl_pathc; i++) {
        cr_expect_eq(bound_of_file(saved.gl_pathv[i], "--out out.npz"), bound, "%s",
                     saved.gl_pathv[i]);
        expect_filter("out.npz", expected);
    }
    globfree(&saved);
}

#define PLAIN TWO_STATES ", 'Q': [[2, 0], [0, 2]], 'R': [[3]]"

Test(system_file, names_may_be_the_papers_or_in_any_case) {
    expect_same(TWO_STATES ", 'Sigma_omega': 2, 'Sigma_nu': 3", "", PLAIN);
    expect_same("'a': [[0.5, 0.25], [0, 0.75]], 'c': [[1, 2]], 'q': 2, 'SIGMA_NU': 3", "", PLAIN);
    expect_same(PLAIN ", 'q': 7, 'sigma_nu': 7", "", PLAIN);
    expect_same(TWO_STATES ", 'q': 7, 'Sigma_omega': 2, 'R': 3", "", PLAIN);
    expect_invalid(PLAIN ", 'Sigma_omega': 2", "", "s.json|Q and Sigma_omega|keep only one");
}

Test(system_file, a_covariance_may_be_a_number_or_a_vector) {
    const char *diagonal = TWO_STATES ", 'Q': [[2, 0], [0, 5]], 'R': 3";
    expect_same(TWO_STATES ", 'Q': [[2]], 'R': [3]", "", PLAIN);
    expect_same(TWO_STATES ", 'Q': [2, 5], 'R': 3", "", diagonal);
    expect_same(TWO_STATES ", 'Q': [[2, 5]], 'R': 3", "", diagonal);
    expect_same(TWO_STATES ", 'Q': [[2], [5]], 'R': 3", "", diagonal);
}

Test(system_file, a_one_dimensional_c_is_one_row) {
    expect_same("'A': [[0.5, 0.25], [0, 0.75]], 'C': [1, 2], 'Q': 2, 'R': 3", "", PLAIN);
    write_text("tables/A.csv", "0.5,0.25\n0,0.75\n");
    write_text("tables/C.txt", "1\n2\n");
    write_text("tables/Q.txt", "2\n2\n");
    write_text("tables/R.csv", "3\n");
    expect_close(bound_of_file("tables", ""), bound_of(PLAIN, ""), 1e-13);
    expect_invalid("'A': [[0.5, 0], [0, 0.5]], 'C': [[1], [2]], 'Q': 2, 'R': 3", "",
                   "C is 2 x 1|transpose");
}

Test(system_file, a_weight_picks_the_states_that_matter) {
    const char *two_scalars =
        "'A': [[0.9, 0], [0, 0.5]], 'C': [[1, 0], [0, 1]], 'Q': 2, 'R': 3, 'weight': [0, 4]";
    expect_close(bound_of(two_scalars, ""), 4 * scalar_bound(0.5, 2, 3, 0.5), 1e-13);
    expect_phrases(run_summary("solve s.json --nats 1"), "weighted");
    expect_value(run_json("kalman s.json --out out.npz"), "ignored", "[\"weight\"]");
    expect_invalid(PLAIN ", 'weight': [1, -1]", "", "s.json|weight");
}

#define ONE_INPUT TWO_STATES ", 'R': 3, 'B': [[1], [2]]"
#define TWO_INPUTS TWO_STATES ", 'R': 3, 'B': [[1, 0], [1, 1]]"
#define THREE_INPUTS TWO_STATES ", 'R': 3, 'B': [[1, 0, 1], [0, 1, 1]]"

Test(system_file, the_size_of_q_says_where_the_noise_enters) {
    expect_same(THREE_INPUTS ", 'Q': [1, 2, 3]", "", TWO_STATES ", 'R': 3, 'Q': [[4, 3], [3, 5]]");
    expect_same(THREE_INPUTS ", 'Q': [2, 2]", "", PLAIN);
    expect_same(PLAIN ", 'B': [[1], [2]]", "", PLAIN);
    expect_same(TWO_STATES ", 'Q': 2, 'R': 3, 'B': []", "", PLAIN);

    write_json("s.json", THREE_INPUTS ", 'Q': [1, 2, 3]");
    expect_phrases(run_summary("solve s.json --nats 1"), "enters through B");
    write_json("s.json", THREE_INPUTS ", 'Q': [2, 2]");
    expect_phrases(run_summary("solve s.json --nats 1"), "Q is the state's noise|Ignored B");
}

Test(system_file, the_user_says_where_the_noise_enters_if_both_fit) {
    const char *both = "s.json|Q|B|--noise input|--noise state";
    expect_invalid(ONE_INPUT ", 'Q': 2", "", both);
    expect_invalid(TWO_INPUTS ", 'Q': [[2, 0], [0, 2]]", "", both);
    expect_same(ONE_INPUT ", 'Q': 2", "--noise state", PLAIN);
    expect_same(ONE_INPUT ", 'Q': 2", "--noise input",
                TWO_STATES ", 'R': 3, 'Q': [[2, 4], [4, 8]]");
    expect_same(TWO_INPUTS ", 'Q': [1, 2]", "--noise input",
                TWO_STATES ", 'R': 3, 'Q': [[1, 1], [1, 3]]");
    expect_same(TWO_STATES ", 'R': 3, 'B': [1, 2], 'Q': 2", "--noise input",
                TWO_STATES ", 'R': 3, 'Q': [[2, 4], [4, 8]]");
}

Test(system_file, a_noise_input_that_does_not_fit_is_refused) {
    expect_invalid(PLAIN, "--noise input", "B is missing");
    expect_invalid(THREE_INPUTS ", 'Q': [2, 2]", "--noise input", "Q|3 noise inputs");
    expect_invalid(THREE_INPUTS ", 'Q': [1, 2, 3]", "--noise state", "Q|2 states");
    expect_invalid(THREE_INPUTS ", 'Q': [1, 2, 3, 4]", "", "2 x 2 for the state|3 x 3");
    expect_invalid(TWO_STATES ", 'R': 3, 'Q': 2, 'B': [[1, 2]]", "",
                   "B is 1 x 2|transpose|--ignore B");
    expect_same(PLAIN ", 'B': 'text'", "", PLAIN);
}

#define DECAY "'A': -2, 'C': 1, 'R': 3"

Test(system_file, continuous_time_is_sampled) {
    double a = exp(-2 * 0.25);
    double expected = scalar_bound(a, 9 * (1 - a * a) / 4, 3, 0.5);
    expect_close(bound_of(DECAY ", 'Q': 9", "--continuous --dt 0.25"), expected, 1e-13);
    expect_close(bound_of(DECAY ", 'Q': 1, 'B': 3, 'Ts': 0", "--continuous --dt .25 --noise input"),
                 expected, 1e-13);
    expect_close(bound_of(DECAY ", 'Q': 9, 'Ts': []", "--continuous --dt 0.25"), expected, 1e-13);
    expect_phrases(run_summary("kalman s.json --continuous --dt 0.25 --out out.npz"),
                   "continuous time, sampled every 0.25");
}

Test(system_file, the_sample_time_must_agree_with_the_flags) {
    expect_invalid(PLAIN ", 'Ts': 0", "", "s.json|Ts = 0|--continuous --dt T");
    expect_invalid(PLAIN ", 'Ts': 0.1", "--continuous --dt 0.1", "Ts = 0.1|discrete time");
    expect_same(PLAIN ", 'Ts': 0.1", "", PLAIN);
    expect_same(PLAIN ", 'Ts': -1", "", PLAIN);
    expect_same(PLAIN ", 'Ts': []", "", PLAIN);
    expect_same(PLAIN ", 'ts': [0, 1, 2]", "", PLAIN);
}

/* Q is v v' for v = (1, 2/3), which six digits make asymmetric and indefinite. */
Test(system_file, rounded_digits_are_forgiven_and_no_more) {
    write_text("tables/A.csv", "0.5,0.25\n0,0.75\n");
    write_text("tables/C.csv", "1,2\n");
    write_text("tables/Q.csv", "1.000000,0.666667\n0.666666,0.444444\n");
    write_text("tables/R.csv", "3\n");
    expect_close(
        bound_of_file("tables", ""),
        bound_of(TWO_STATES ", 'R': 3, 'B': [1, 0.66666666666666667], 'Q': 1", "--noise input"),
        1e-5);
    write_text("tables/Q.csv", "1.000000,0.666667\n0.666667,0.444111\n");
    expect_refusal(2, "tables|Q|eigenvalue", "solve tables --nats 1");
}

static void write_float32(const char *path, const float values[4]) {
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file);
    (void)fprintf(file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0,
                  "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }");
    cr_assert_eq(fwrite(values, sizeof *values, 4, file), 4);
    cr_assert_eq(fclose(file), 0);
}

Test(system_file, a_covariance_computed_in_float32_is_forgiven_a_few_roundings) {
    write_text("mixed/A.csv", "0.5,0.25\n0,0.75\n");
    write_text("mixed/C.csv", "1,2\n");
    write_text("mixed/R.csv", "3\n");
    write_float32("mixed/Q.npy", (float[]){1, 1 + 4 * FLT_EPSILON, 1, 1});
    expect_close(bound_of_file("mixed", ""),
                 bound_of(TWO_STATES ", 'R': 3, 'Q': [[1, 1], [1, 1]]", ""), 1e-5);
    write_float32("mixed/Q.npy", (float[]){1, 1.001F, 1.001F, 1});
    expect_refusal(2, "mixed|Q|eigenvalue", "solve mixed --nats 1");
}
