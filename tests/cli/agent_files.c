/* Agents in each kind of file, and those that release 0.1.0 wrote. */
#include "command.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

COMMAND_SUITE(agent_files);

/* 0.1.0 wrote NAME_v1.npz and NAME_v1.mat by this command, and NAME_predictions.npz by
 * `predict --seed 1`. Those files never change. */
static const struct saved {
    const char *name, *command, *system, *capacity, *observations;
} SAVED[] = {
    {"steady", "solve", "saved/plant.json", NULL, "one"},
    {"time_varying", "horizon", "saved/growth.json", NULL, "one"},
    {"fleet", "allocate", "saved/scalars.csv saved/blocks.json", NULL, "four"},
    {"block_system", "solve", "saved/block_system.json", "--bits 3", "two"},
    {"weighted_horizon", "horizon", "saved/weighted_horizon.json", "--bits 4 --steps 4", "two"},
    {"matrix_fleet", "allocate", "saved/matrix_fleet.json", "--bits 5", "two"},
    {"noise_input", "solve", "saved/noise_input.json --noise input", "--bits 3", "two"},
    {"continuous", "solve", "saved/continuous.json --noise input --continuous --dt 0.25",
     "--bits 3", "two"},
    {"rounded", "solve", "saved/rounded", "--bits 3", "two"},
};
enum { SAVED_COUNT = sizeof SAVED / sizeof *SAVED, FIRST_WITH_CAPACITY = 3 };

static void link_saved(void) {
    link_folder("C3L_FIXTURES", "fixtures");
    cr_assert_eq(symlink("fixtures/agents", "saved"), 0);
}

static dense predictions_of(const char *agent, struct saved one) {
    run_summary("predict --agent %s saved/%s_output%s.csv --seed 1 --out p.npz", agent,
                one.observations, *one.observations == 'o' ? "" : "s");
    return load("p.npz", "predictions");
}

/* Returns the loss that the file records. */
static double expect_confirmed(const char *agent, struct saved one) {
    json_t *report = run_json("simulate %s --agent %s%s", one.system, agent,
                              *one.command == 'h' ? "" : " --steps 2000");
    expect_value(report, "same_system", "true");
    cr_expect_leq(fabs(number(report, "loss") - number(report, "loss_predicted")),
                  4 * number(report, "loss_stderr"), "%s", agent);
    return number(report, "loss_predicted");
}

/* A .mat is refused unless every value that was loaded gives the checksum that 0.1.0 wrote. */
Test(agent_files, those_of_version_1_open_whole_and_run_as_they_did) {
    link_saved();
    for (int i = 0; i < 2 * SAVED_COUNT; i++) {
        struct saved one = SAVED[i / 2];
        char agent[64], recorded[64];
        (void)snprintf(agent, sizeof agent, "saved/%s_v1.%s", one.name, i % 2 ? "mat" : "npz");
        (void)snprintf(recorded, sizeof recorded, "saved/%s_predictions.npz", one.name);
        expect_matrix(predictions_of(agent, one), load(recorded, "predictions"), 1e-10);
        cr_expect_eq(expect_confirmed(agent, one), *load(agent, "loss").at);
    }
}

Test(agent_files, each_format_holds_the_same_agent) {
    static const char *const files[] = {"a.c3l", "a.npz", "a.mat"};
    link_saved();
    for (int i = FIRST_WITH_CAPACITY; i < FIRST_WITH_CAPACITY + 3; i++) {
        struct saved one = SAVED[i];
        for (int k = 0; k < 3; k++)
            run_summary("%s %s %s --agent%s %s", one.command, one.system, one.capacity,
                        *one.command == 'a' ? "s" : "", files[k]);
        dense from_bytes = predictions_of("a.c3l", one);
        expect_matrix(predictions_of("a.npz", one), from_bytes, 0);
        expect_matrix(predictions_of("a.mat", one), from_bytes, 0);
        cr_expect_eq(expect_confirmed("a.c3l", one), *load("a.npz", "loss").at);
    }
}

Test(agent_files, bytes_that_are_no_whole_agent_are_refused) {
    link_saved();
    run_summary("solve saved/plant.json --bits 2 --agent a.c3l");
    cr_assert_eq(truncate("a.c3l", 100), 0);
    expect_refusal(2, "a.c3l|cut short", "predict --agent a.c3l saved/one_output.csv");
    write_text("a.c3l", "G = 1\n");
    expect_refusal(2, "a.c3l|not a stored agent", "predict --agent a.c3l saved/one_output.csv");
    expect_failure(run("solve saved/plant.json --bits 2 --agent a.txt"), 2, ".c3l, .npz or .mat");
}
