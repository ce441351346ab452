/* The published and hard cases in C3L_TEST_DATA, through the command. */
#include "command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

COMMAND_SUITE(reference_data);

enum { MAX_CELLS = 8 };

/* Calls `check` on the cells of each row under the header, and returns how many rows there were. */
static int for_each_row(const char *path, void (*check)(char **cells)) {
    static char text[1 << 14];
    link_folder("C3L_TEST_DATA", "data");
    read_text(path, text, sizeof text);
    int rows = 0;
    char *rest = strchr(text, '\n');
    for (char *line = NULL; (line = strtok_r(rest, "\r\n", &rest)); rows++) {
        char *cells[MAX_CELLS];
        for (int i = 0; i < MAX_CELLS; i++)
            cells[i] = strsep(&line, ",");
        check(cells);
    }
    return rows;
}

static void check_sparse_case(char **cells) {
    /* Each of the large model's rows would repeat one solve. */
    if (strcmp(cells[0], "rail_20209") == 0 && strcmp(cells[2], "16") != 0)
        return;
    json_t *found = run_json("solve data/sparse/%s.mat --continuous --dt %s --nats %s --bound-only",
                             cells[0], cells[1], cells[2]);
    const char *const keys[] = {"loss_prior", "loss_bound", "loss_excess"};
    for (int i = 0; i < 3; i++)
        expect_close(number(found, keys[i]), strtod(cells[3 + i], NULL), 1e-6);
    expect_value(found, "method", "\"sparse\"");
    cr_expect_eq(number(found, "loss_stderr"), 0);
}

Test(reference_data, the_steel_profile_takes_the_sparse_method) {
    cr_expect_eq(for_each_row("data/sparse/expected.csv", check_sparse_case), 6);
}

static void check_hard_case(char **cells) {
    const char *name = cells[0];
    const char *verdict = cells[1];
    plant_old_file("out.npz");
    outcome result = run("kalman data/hard/%s.npz --out out.npz", name);
    if (result.code != 0) {
        bool is_invalid = strcmp(name, "indefinite_Q") == 0 || strcmp(name, "nan_entry") == 0;
        cr_expect_str_neq(verdict, "solve", "%s", result.err);
        expect_failure(result, is_invalid ? 2 : 3, name);
        expect_old_file("out.npz");
        return;
    }
    cr_assert_str_neq(verdict, "refuse", "%s was not refused", name);
    char answer[256];
    (void)snprintf(answer, sizeof answer, "data/hard/%s.answer.npz", name);
    double error = dense_error(load("out.npz", "P"), load(answer, "P"));
    cr_expect_leq(error, strtod(cells[2], NULL), "%s is off by %g", name, error);
}

Test(reference_data, hard_cases_are_solved_or_refused_as_listed) {
    cr_expect_eq(for_each_row("data/hard/index.csv", check_hard_case), 32);
}

/* Cases 1 to 3 have three runs of 100 states. Case 4 has a pair and a lone state in each three. */
static size_t group_of(const char *paper_case, size_t state) {
    return strcmp(paper_case, "4") == 0 ? (size_t)(state % 3 == 2) : state / 100;
}

static void check_paper_row(char **cells) {
    json_t *report =
        run_json("solve data/paper/case%s.npz --nats %s --bound-only", cells[0], cells[1]);
    expect_close(number(report, "loss_bound"), strtod(cells[2], NULL), 1e-9);
    expect_value(report, "theorem6", strcmp(cells[3], "1") == 0 ? "true" : "false");
    const json_t *shares = json_object_get(report, "state_nats");
    cr_assert_eq(json_array_size(shares), 300);
    double groups[3] = {0};
    for (size_t state = 0; state < 300; state++)
        groups[group_of(cells[0], state)] += json_number_value(json_array_get(shares, state));
    for (int i = 0; i < 3; i++) {
        double expected = strtod(cells[4 + i], NULL);
        cr_expect_float_eq(groups[i], expected, 1e-7 * (expected > 0 ? expected : 1),
                           "case %s at %s nats", cells[0], cells[1]);
    }
}

Test(reference_data, the_papers_cases_give_their_bounds_and_allocations) {
    cr_expect_eq(for_each_row("data/paper/expected.csv", check_paper_row), 32);
}

static void expect_arrays(const json_t *expected, const char *name) {
    char answer[256];
    (void)snprintf(answer, sizeof answer, "data/reported/%s.answer.npz", name);
    const json_t *arrays = json_object_get(expected, "arrays");
    const json_t *absolute = json_object_get(expected, "absolute_tolerance");
    cr_assert_gt(json_array_size(arrays), 0);
    for (size_t i = 0; i < json_array_size(arrays); i++) {
        const char *array = json_string_value(json_array_get(arrays, i));
        dense found = load("out.npz", array);
        dense right = load(answer, array);
        cr_expect_leq(absolute ? dense_norm(dense_sum(found, -1, right))
                               : dense_error(found, right),
                      number(expected, absolute ? "absolute_tolerance" : "relative_tolerance"),
                      "%s: %s", name, array);
    }
}

/* Each command is "c3l VERB FILE FLAGS". */
static void check_reported_case(const json_t *one, const char *name) {
    const json_t *expected = json_object_get(one, "expected");
    const char *verb = json_string_value(json_object_get(one, "command")) + strlen("c3l ");
    int length = (int)strcspn(verb, " ");
    char line[256];
    (void)snprintf(line, sizeof line, "%.*s data/reported/%s", length, verb, verb + length + 1);
    if (number(expected, "exit") != 0) {
        outcome result = run("%s", line);
        expect_failure(result, (int)number(expected, "exit"), "singular");
        cr_expect_null(strstr(result.err, "unit circle"));
        return;
    }
    bool is_stray = strcmp(name, "stray_s") == 0;
    if (is_stray)
        expect_failure(run("%s", line), 2, "--ignore s");
    json_t *report = run_json("%s%s", line, is_stray ? " --ignore s" : "");
    expect_arrays(expected, name);
    if (json_object_get(expected, "loss_bound")) {
        expect_close(number(report, "loss_bound"), number(expected, "loss_bound"),
                     number(expected, "loss_bound_relative_tolerance"));
    }
}

Test(reference_data, reported_models_give_their_answers) {
    const char *names = " descriptor_E cross_N noise_input_G stray_s innovations_2 innovations_4 "
                        "walk_with_drift fixed_seasonal constant_state unit_ma_root sarima_4 "
                        "stochastic_singularity ";
    link_folder("C3L_TEST_DATA", "data");
    json_t *cases = json_load_file("data/reported/cases.json", 0, NULL);
    int checked = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(cases, i), "name"));
        if (strstr(names, name)) {
            check_reported_case(json_array_get(cases, i), name);
            checked++;
        }
    }
    json_decref(cases);
    cr_expect_eq(checked, 12);
}

Test(reference_data, time_series_with_unit_roots_get_their_filters_as_agents) {
    link_folder("C3L_TEST_DATA", "data");
    for (const char *const *name =
             (const char *const[]){"walk_with_drift", "fixed_seasonal", "constant_state", NULL};
         *name; name++) {
        char answer[256];
        (void)snprintf(answer, sizeof answer, "data/reported/%s.answer.npz", *name);
        json_t *report = run_json("solve data/reported/%s.npz --bits inf --out out.npz", *name);
        expect_value(report, "marginal", "true");
        expect_matrix(load("out.npz", "P"), load(answer, "P"), 1e-8);
        expect_close(number(report, "loss_bound"), dense_trace(load("out.npz", "M")), 1e-12);
    }
}

Test(reference_data, faulty_models_are_refused) {
    link_folder("C3L_TEST_DATA", "data");
    expect_refusal(2, "Q|symmetric", "solve data/faults/triangle.json --bits 1");
    expect_refusal(2, "R|-1e-12", "solve data/faults/negative_r.json --bits 1");
    expect_refusal(2, "dt = 0|--continuous", "solve data/faults/dt0.json --bits 1");
}
