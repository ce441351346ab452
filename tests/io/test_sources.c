#include "files.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

SUITE_IN_SCRATCH_FOLDER(sources);

Test(sources, every_format_gives_the_same_system) {
    glob_t found;
    cr_assert_eq(glob(SAME_SYSTEM "*", 0, NULL, &found), 0);
    cr_expect_geq(found.gl_pathc, 23);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (strstr(path, "pandas_header")) /* only the command, which knows the shapes, reads it */
            continue;
        expect_array(path, "A", "[[0.5 0.25 -0.125] [0 0.75 0.375] [-0.25 0.125 0.625]]");
        expect_array(path, "C", "[[1 0.5 0] [-0.25 0 2]]");
        expect_array(path, "Q", "[[2 0.5 0.25] [0.5 1 -0.125] [0.25 -0.125 1.5]]");
        expect_array(path, "R", "[[0.5 0.125] [0.125 0.25]]");
    }
    globfree(&found);
}

Test(sources, an_exact_name_wins_and_otherwise_case_is_free) {
    save_text("names.json", "{\"a\": 1, \"A\": 2, \"sigma0\": 3, \"Weight\": 4, \"WEIGHT\": 5}");
    expect_array("names.json", "A", "2");
    expect_array("names.json", "Sigma0", "3");
    expect_refusal("names.json", "weight", "both Weight and WEIGHT could be weight");
}

Test(sources, a_folder_lists_its_array_files_by_name) {
    save_text("Q.CSV", "2");
    save_text("A.txt", "1");
    save_text("._A.txt", "hidden");
    save_text("notes.md", "other");
    io_error error = {0};
    io_source *source = io_open(".", &error);
    cr_assert(source);
    cr_assert_eq(io_entry_count(source), 2);
    cr_expect_str_eq(io_entry_name(source, 0), "A");
    cr_expect_str_eq(io_entry_name(source, 1), "Q");
    int64_t entry = 0;
    cr_expect(io_find(source, "R", &entry, &error));
    cr_expect_eq(entry, -1);
    io_close(source);
}

Test(sources, two_files_for_one_array_are_refused) {
    save_text("A.csv", "1");
    save_text("A.txt", "2");
    expect_refusal(".", "A", "both ./A.csv and ./A.txt could be A");
}

Test(sources, an_entry_can_be_read_again) {
    const char *const paths[] = {SAME_SYSTEM "octave_v7.mat", SAME_SYSTEM "numpy.npz",
                                 SAME_SYSTEM "pandas"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        io_error error = {0};
        io_source *source = io_open(paths[i], &error);
        int64_t entry = -1;
        cr_assert(source && io_find(source, "Q", &entry, &error));
        for (int visit = 0; visit < 2; visit++) {
            io_array array;
            cr_assert(io_read(source, entry, &array, &error));
            cr_expect_eq(*(const double *)array.view.data, 2);
            cr_expect_eq(array.from_table, i == 2);
            io_array_free(&array);
        }
        io_close(source);
    }
}

Test(sources, what_is_not_a_source_gets_advice) {
    expect_refusal("absent.npz", "A", "No such file");
    expect_refusal(".", "A", "the folder has no .csv");
    save_text("plant.xlsx", "PK");
    expect_refusal("plant.xlsx", "A", "save each matrix as CSV");
    save_text("plant.h5", "HDF");
    expect_refusal("plant.h5", "A", "give a .npz, .mat or .json file");
    expect_refusal(SAME_SYSTEM "pandas/A.csv", "A", "give the folder");
    expect_refusal(SAME_SYSTEM "numpy_npy/A.npy", "A", "give the folder");
    save_text("plant.mat", "Octave-1-L");
    expect_refusal("plant.mat", "A", "save it with -v7");
    expect_refusal(SAMPLES "ss_alone.mat", "A", "ssdata");
    cr_assert_eq(mkfifo("pipe.json", 0600), 0);
    expect_refusal("pipe.json", "A", "a pipe or device");
}

Test(sources, an_object_beside_matrices_explains_a_missing_one) {
    expect_array(SAMPLES "ss_and_noise.mat", "R", "[[0.5 0.125] [0.125 0.25]]");
    io_error error = {0};
    io_source *with_object = io_open(SAMPLES "ss_and_noise.mat", &error);
    io_source *plain = io_open(SAME_SYSTEM "octave_v6.mat", &error);
    cr_assert(with_object && plain);
    cr_expect(strstr(io_advice_on_missing(with_object), "ssdata"));
    cr_expect_null(io_advice_on_missing(plain));
    io_close(with_object);
    io_close(plain);
}
