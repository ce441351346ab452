/* Files as MATLAB, Octave and other programs really save them, through the command. */
#include "command.h"

#include <stdio.h>
#include <unistd.h>

COMMAND_SUITE(workspaces);

static void expect_answer(const char *arguments, const char *name, const char *array) {
    char answer[256];
    (void)snprintf(answer, sizeof answer, "data/reported/%s.answer.npz", name);
    run_summary("%s --out out.npz", arguments);
    double error = dense_error(load("out.npz", array), load(answer, array));
    cr_expect_leq(error, 1e-9, "%s is off by %g", arguments, error);
}

Test(workspaces, other_variables_do_not_keep_a_system_from_being_read) {
    const char *const names[] = {"workspace_strings_v7",  "workspace_objects_v7",
                                 "workspace_handles_v73", "workspace_enum_v73",
                                 "octave_sparse_logical", "octave_append",
                                 "octave_default_text",   "hdf5storage_v73"};
    link_folder("C3L_TEST_DATA", "data");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char arguments[256];
        (void)snprintf(arguments, sizeof arguments, "kalman data/reported/%s.mat", names[i]);
        expect_answer(arguments, names[i], "P");
    }
}

Test(workspaces, octaves_text_is_read_under_any_name) {
    link_folder("C3L_TEST_DATA", "data");
    cr_assert_eq(symlink("data/reported/octave_default_text.mat", "plant.txt"), 0);
    expect_answer("kalman plant.txt", "octave_default_text", "P");
}

Test(workspaces, octaves_triplets_are_not_taken_for_the_matrix) {
    link_folder("C3L_TEST_DATA", "data");
    expect_answer("dare data/reported/octave_sparse_text", "octave_sparse_text", "X");
}

Test(workspaces, a_folder_may_hold_gzipped_files) {
    link_folder("C3L_TEST_DATA", "data");
    expect_answer("kalman data/reported/mtx_gz", "mtx_gz", "P");
}

/* X = A X A' + Q has the entries 1 / (1 - a^2) for a diagonal A and Q = I. */
Test(workspaces, a_folder_may_hold_tab_separated_files) {
    write_text("plant/A.tsv", "0.5\t0\n0\t0.8\n");
    write_text("plant/Q.TSV", "1\t0\n0\t1\n");
    run_summary("lyap plant --out out.npz");
    dense X = load("out.npz", "X");
    expect_close(X.at[0], 1 / 0.75, 1e-12);
    expect_close(X.at[3], 1 / 0.36, 1e-12);
}
