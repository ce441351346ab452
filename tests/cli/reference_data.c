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
