/* `allocate`, against closed forms and against `solve`. */
#include "command.h"
#include "fleets.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

COMMAND_SUITE(allocate);

enum { COUNT = 4 };
static const double DECAY[COUNT] = {0.99, -0.9, 0.5, 0.8};
static const double NOISE[COUNT] = {1, 4, 0.25, 1};
static const double WEIGHT[COUNT] = {1, 0.5, 1, 3};
#define CLEAN                                                                                      \
    "name,a,c,q,r,loss_weight\nw,0.99,1,1,4,1\nx,-0.9,1,4,4,0.5\ny,0.5,1,0.25,4,1\nz,0.8,1,1,4,"   \
    "3\n"

static double weighted_bound(int i, double nats) {
    return WEIGHT[i] * scalar_bound(DECAY[i], NOISE[i], 4, nats);
}

static double total(dense column) {
    double sum = 0;
    for (int64_t i = 0; i < column.cols; i++)
        sum += column.at[i];
    return sum;
}

Test(allocate, scalars_meet_the_conditions_of_optimality) {
    write_text("f.csv", CLEAN);
    json_t *report = run_json("allocate f.csv --bits 3 --out s.csv");
    dense nats = load_column("s.csv", "nats");
    double level = number(report, "water_level");
    for (int i = 0; i < COUNT; i++) {
        double reducible = weighted_bound(i, nats.at[i]) - weighted_bound(i, INFINITY);
        cr_expect(nats.at[i] > 0 ? fabs(reducible / level - 1) < 1e-12 : reducible <= level);
        expect_close(load_column("s.csv", "loss_prior").at[i], weighted_bound(i, 0), 1e-13);
        expect_close(load_column("s.csv", "loss_kalman").at[i], weighted_bound(i, INFINITY), 1e-13);
        expect_close(load_column("s.csv", "loss_bound").at[i], weighted_bound(i, nats.at[i]),
                     1e-13);
    }
    expect_close(total(load_column("s.csv", "bits")), 3, 1e-14);
    expect_close(total(load_column("s.csv", "loss_bound")), number(report, "loss_bound"), 1e-14);
    expect_value(report, "subsystems", "4");
    expect_value(report, "active_subsystems", "3");
    expect_value(report, "invalid", "0");
    expect_phrases(run_summary("allocate f.csv --bits 3"),
                   "4 subsystems of 1 state|Used a, c, q, r, loss_weight, name|to 3 of 4|1 "
                   "subsystem with none|% w");
}

Test(allocate, a_target_loss_and_a_capacity_each) {
    write_text("f.csv", CLEAN);
    double loss = number(run_json("allocate f.csv --nats 2"), "loss_bound");
    json_t *report = run_json("allocate f.csv --target-loss %.17g", loss);
    expect_close(number(report, "capacity_nats"), 2, 1e-12);
    expect_close(number(report, "capacity_bound_nats"), 2, 1e-12);
    expect_refusal(3, "f.csv|Kalman", "allocate f.csv --target-loss 1");

    report = run_json("allocate f.csv --nats 0.5 --each --out s.npz");
    expect_close(number(report, "capacity_nats"), 2, 1e-14);
    expect_value(report, "water_level", "null");
    for (int i = 0; i < COUNT; i++)
        expect_close(load_column("s.npz", "loss_bound").at[i], weighted_bound(i, 0.5), 1e-13);
    report = run_json("allocate f.csv --bits inf");
    expect_close(number(report, "loss_bound"), number(report, "loss_kalman"), 1e-15);
    report = run_json("allocate f.csv --bits 0");
    expect_close(number(report, "loss_bound"), number(report, "loss_prior"), 1e-15);
}

Test(allocate, every_form_of_a_table_gives_the_clean_result) {
    write_text("f.csv", CLEAN);
    run_summary("allocate f.csv --bits 3 --out clean.csv");
    write_text("sheet.csv",
               "\xEF\xBB\xBFSensors;;;\r\n\r\nR_std;Site;Name;A;C;Q_STD;Loss Weight\r\n"
               "2;\"north; upper\";w;0,99;1;1;1\r\n2;;x;-0,9;1;2;0,5\r\n;;;;;;\r\n# spare\r\n"
               "2;;y;0,5;1;0,5;1\r\n2;;\"z\";0,8;1;1;3\r\n");
    expect_phrases(run_summary("allocate sheet.csv --bits 3 --out s.mat"),
                   "Used A, C, Q_STD, R_std|Ignored Site");
    expect_same_shares("s.mat", "clean.csv", 0);

    const double one = 1, four = 4;
    c3l_array decay = c3l_array_vector(DECAY, COUNT),
              noise = c3l_array_row_major(NOISE, 1, COUNT, COUNT);
    const char *paths[] = {"f.npz", "f.mat"};
    for (int i = 0; i < 2; i++) {
        SAVE(paths[i], {"a", decay}, {"c", c3l_array_scalar(&one)}, {"q", noise},
             {"r", c3l_array_scalar(&four)}, {"loss_weight", c3l_array_vector(WEIGHT, COUNT)});
        run_summary("allocate %s --bits 3 --out s.npz", paths[i]);
        expect_matrix(load_column("s.npz", "nats"), load_column("clean.csv", "nats"), 0);
        cr_expect_str_eq(load_words("s.npz", "name"), "1 2 3 4 ");
    }
}

Test(allocate, the_example_is_the_same_in_every_format) {
    const char *endings[] = {"csv", "npz", "mat"};
    for (int i = 0; i < 3; i++) {
        expect_phrases(run_summary("example fleet --rows 37 --out f.%s", endings[i]),
                       "37 scalar subsystems");
        run_summary("allocate f.%s --bits 20 --out s.%s", endings[i], endings[i]);
    }
    expect_phrases(load_words("s.csv", "name"),
                   "temperature-1 pressure-1|vibration-9 temperature-10");
    expect_same_shares("s.npz", "s.csv", 0);
    expect_same_shares("s.mat", "s.csv", 0);
    expect_refusal(2, "--rows N", "example fleet --states 3");
    expect_failure(run("example heat --out s.csv"), 2, "holds only a table");
}

static void place_block(dense whole, int64_t row, int64_t column, dense block) {
    for (int64_t i = 0; i < block.rows; i++)
        memcpy(&AT(whole, row + i, column), &AT(block, i, 0), (size_t)block.cols * sizeof(double));
}

/* Two subsystems of 3 states, then three of 2, and one of 4 in a file of its own. */
Test(allocate, files_of_different_sizes_share_as_one_dense_system_does) {
    const int64_t sizes[][2] = {{3, 2}, {3, 2}, {2, 3}, {2, 3}, {2, 3}, {4, 1}};
    model whole = {dense_zeros(16, 16), dense_zeros(14, 16), dense_zeros(16, 16),
                   dense_zeros(14, 14)};
    for (int64_t i = 0, state = 0, output = 0; i < 6;
         state += sizes[i][0], output += sizes[i++][1]) {
        model part = random_model(sizes[i][0], sizes[i][1], 10 + (uint64_t)i);
        place_block(whole.A, state, state, part.A);
        place_block(whole.C, output, state, part.C);
        place_block(whole.Q, state, state, part.Q);
        place_block(whole.R, output, output, part.R);
    }
    save_model("whole.npz", whole);
    save_random_fleet("threes.npz", 2, 3, 2, 10);
    save_random_fleet("twos.mat", 3, 2, 3, 12);
    save_model("four.npz", random_model(4, 1, 15));
    json_t *expected = run_json("solve whole.npz --nats 4 --bound-only --dense --out dense.npz");
    json_t *report = run_json("allocate threes.npz twos.mat four.npz --nats 4 --out s.csv");
    expect_close(number(report, "loss_bound"), number(expected, "loss_bound"), 1e-11);
    expect_close(number(report, "water_level"), number(expected, "water_level"), 1e-11);
    const double *state_nats = load("dense.npz", "state_nats").at;
    dense nats = dense_zeros(1, 6);
    for (int i = 0; i < 6; state_nats += sizes[i++][0])
        nats.at[i] = total(dense_of(1, sizes[i][0], state_nats));
    expect_matrix(load_column("s.csv", "nats"), nats, 1e-10);
    expect_close(number(json_array_get(json_object_get(report, "files"), 0), "capacity_nats"),
                 nats.at[0] + nats.at[1], 1e-10);
    expect_phrases(run_summary("allocate threes.npz twos.mat --nats 4"),
                   "twos.mat: 3 subsystems of 2 states and 3 outputs|By file");
}

/* Each is a = 0.5 and q = 3 in effect, with c = r = 1. */
Test(allocate, stacks_mean_what_a_system_means) {
    const double expected = 2 * scalar_bound(0.5, 3, 1, 1);
    write_json(
        "f.json",
        "'A': 0.5, 'B': [[[1]], [[-1]]], 'C': 1, 'Q': 3, 'R': 1, 'loss_weight': 1, 'note': 1");
    expect_refusal(2, "--noise input", "allocate f.json --nats 2");
    expect_close(number(run_json("allocate f.json --nats 2 --noise input"), "loss_bound"), expected,
                 1e-13);
    expect_phrases(run_summary("allocate f.json --nats 2 --noise input"),
                   "Used A, C, Q, R, loss_weight, B|Ignored note");
    char members[256];
    (void)snprintf(members, sizeof members,
                   "'A': [[[%.17g]], [[%.17g]]], 'C': 1, 'Q': %.17g, 'R': 1, 'Ts': 0", -M_LN2,
                   -M_LN2, 8 * M_LN2);
    write_json("f.json", members);
    expect_refusal(2, "continuous time", "allocate f.json --nats 2");
    expect_close(number(run_json("allocate f.json --nats 2 --continuous --dt 1"), "loss_bound"),
                 expected, 1e-13);
}

Test(allocate, a_bad_subsystem_is_named_or_skipped) {
    static const struct {
        const char *row;
        int code;
        const char *phrases, *statuses;
    } cases[] = {
        {"pump,1.25,1,1,1,1", 3, "f.csv, line 7 (pump): |1.25|--skip-invalid", "ok unstable"},
        {"pump,0.5,1,-1,1,1", 2, "f.csv, line 7 (pump): |-1", "ok invalid"},
        {"pump,0.5,1,1,1,-2", 2, "line 7 (pump)|loss_weight", "ok invalid"},
        {"pump,0.5,#N/A,1,1,1", 2, "line 7 (pump), column c|#N/A", "ok invalid"},
        {"pump,0.5,1,1", 2, "line 7 (pump), column r|empty", "ok invalid"}};
    write_text("good.csv", CLEAN);
    double loss = number(run_json("allocate good.csv good.csv --bits 6"), "loss_bound");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[256];
        (void)snprintf(text, sizeof text, CLEAN "\n%s\n", cases[i].row);
        write_text("f.csv", text);
        expect_refusal(cases[i].code, cases[i].phrases, "allocate good.csv f.csv --bits 6");
        json_t *report = run_json("allocate good.csv f.csv --bits 6 --skip-invalid --out s.csv");
        expect_value(report, "invalid", "1");
        expect_close(number(report, "loss_bound"), loss, 1e-14);
        expect_phrases(load_words("s.csv", "status"), cases[i].statuses);
        cr_expect(load_column("s.csv", "nats").at[8] == 0 &&
                  isnan(load_column("s.csv", "loss_bound").at[8]));
    }
    expect_phrases(run_summary("allocate f.csv --bits 6 --skip-invalid"),
                   "1 invalid subsystem|f.csv, line 7 (pump)");

    const double values[] = {0.5, NAN, 0.1}, numbers[] = {101, 102, 103};
    c3l_array stack = c3l_array_stack(c3l_array_row_major(values, 1, 1, 1), 3, 1),
              half = c3l_array_scalar(values);
    SAVE("f.npz", {"A", stack}, {"C", half}, {"Q", half}, {"R", half},
         {"name", c3l_array_vector(numbers, 3)});
    expect_refusal(2, "f.npz, item 2 of 3 (102)", "allocate f.npz --bits 1");
    run_summary("allocate f.npz --bits 1 --skip-invalid --out s.mat");
    cr_expect_str_eq(load_words("s.mat", "status"), "ok invalid ok ");
}

Test(allocate, a_file_that_is_no_fleet_is_refused) {
    static const char *const cases[][3] = {
        {"f.csv", "a,c,q,noise\n0.5,1,1,1\n", "r is missing|r_std|has a, c, q, noise"},
        {"f.csv", "0.5,1,1,1\n", "a is missing|no header"},
        {"f.csv", "a,c,q,r,q_std\n0.5,1,1,1,1\n", "q and q_std|only one"},
        {"f.csv", "a,c,q,r_std\n0.5,1,1,-2\n", "line 2: r_std is -2"},
        {"f.csv", "name,a,c,q,r\nx,0.5,1,1,1\nTotal,0.5,1,1,1\n", "line 3 (Total)|sums"},
        {"f.xlsx", "PK", "workbook|as CSV"},
        {"f.json", "{\"a\": [0.5, 0.1], \"c\": [1, 2, 3], \"q\": 1, \"r\": 1}",
         "c is a vector of length 3|2 subsystems"},
        {"f.json", "{\"a\": [0.5, 0.1], \"c\": 1, \"q\": 1, \"r\": 1, \"name\": [7]}",
         "1 name for 2 subsystems"},
        {"f.json", "{\"A\": [[[0.5]], [[0.2]]], \"C\": 1, \"Q\": 1, \"R\": 1, \"weight\": [1, 2]}",
         "weight is a vector|loss_weight"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text(cases[i][0], cases[i][1]);
        expect_refusal(2, cases[i][2], "allocate %s --bits 1", cases[i][0]);
    }
}

Test(allocate, outputs_appear_together_and_a_name_stays_text) {
    write_text("f.csv", "name,a,c,q,r\n=1+1,0.9,1,1,1\n,0.9,1,1,1\n");
    run_summary("allocate f.csv --bits 1 --out s.csv --plot p.svg");
    char text[1 << 16];
    read_text("s.csv", text, sizeof text);
    expect_phrases(text,
                   "name,nats,bits,loss_prior,loss_kalman,loss_bound,status '=1+1,0.34|ok 2,0.34");
    read_text("p.svg", text, sizeof text);
    cr_expect(strstr(text, "Loss against capacity") && strstr(text, "=1+1"));

    expect_failure(run("allocate f.csv --bits 1 --out ./f.csv"), 2, "would overwrite");
    expect_refusal(2, ".svg or .png", "allocate f.csv --bits 1 --plot p.pdf");
    expect_refusal(4, "absent/p.svg", "allocate f.csv --bits 1 --plot absent/p.svg");
    run_summary("example fleet --rows 500 --out f.csv");
    launch.file_size_limit = 4096;
    plant_old_file("old.csv");
    expect_failure(run("allocate f.csv --bits 1 --out old.csv"), 4, "old.csv|space");
    expect_old_file("old.csv");
}

Test(allocate, agents_of_scalars_reach_the_bound_and_those_of_blocks_match_solve) {
    write_text("f.csv", CLEAN "bad,2,1,1,1,1\n");
    save_random_fleet("blocks.npz", 2, 3, 2, 10);
    json_t *report =
        run_json("allocate f.csv blocks.npz --nats 6 --skip-invalid --agents a.npz --out s.csv");
    dense nats = load_column("s.csv", "nats"), losses = load_column("s.csv", "agent_loss");
    for (int i = 0; i < COUNT; i++) {
        expect_close(losses.at[i], weighted_bound(i, nats.at[i]), 1e-12);
        cr_expect_eq(load_column("s.csv", "theorem6").at[i], 1);
    }
    cr_expect(isnan(losses.at[COUNT]));
    losses.at[COUNT] = 0;
    expect_close(number(report, "agent_loss"), total(losses), 1e-14);
    save_model("last.npz", random_model(3, 2, 11));
    json_t *alone = json_object_get(run_json("solve last.npz --nats %.17g", nats.at[6]), "agent");
    expect_close(losses.at[6], number(alone, "loss"), 1e-6);
    expect_matrix(load_column("a.npz", "predicted"),
                  dense_of(1, 7, (double[]){1, 1, 1, 1, 1, 3, 3}), 0);
}

Test(allocate, a_target_for_agents_takes_more_than_the_bound_says) {
    save_random_fleet("f.npz", 3, 3, 2, 10);
    double target = number(run_json("allocate f.npz --nats 3"), "loss_bound");
    json_t *report = run_json("allocate f.npz --target-loss %.17g --agents a.mat", target);
    double nats = number(report, "capacity_nats");
    expect_close(number(report, "capacity_bound_nats"), 3, 1e-12);
    cr_expect(nats > 3 && number(report, "agent_loss") <= target * (1 + 1e-12));
    cr_expect_gt(
        number(run_json("allocate f.npz --nats %.17g --agents a.mat", 0.998 * nats), "agent_loss"),
        target);

    write_text("f.csv", CLEAN);
    expect_phrases(run_summary("allocate f.csv --target-loss %.17g --agents a.npz",
                               number(run_json("allocate f.csv --bits 3"), "loss_bound")),
                   "at least 3 bits; 3 suffice|Theorem 6 holds for 4");
}
