/* Binary files that were cut short or changed on their way. */
#include "files.h"

#include <criterion/redirect.h>
#include <stdio.h>
#include <string.h>

SUITE_IN_SCRATCH_FOLDER(damage);

static file_bytes original;

/* R is the last array of each file, so no part of the file is enough for it. */
static void expect_every_cut_refused(const char *path, const char *copy, const char *source,
                                     size_t step) {
    load_bytes(path, &original);
    for (size_t size = 0; size < original.size; size += step) {
        save_bytes(copy, original.at, size);
        io_array array;
        io_error error = {0};
        cr_assert_not(read_named(source, "R", &array, &error), "%s cut to %zu", path, size);
        cr_assert(strstr(error.message, "truncated") || strstr(error.message, "no such entry"),
                  "%s cut to %zu: %s", path, size, error.message);
    }
}

Test(damage, a_file_cut_anywhere_is_refused) {
    expect_every_cut_refused(SAME_SYSTEM "numpy_npy/R.npy", "R.npy", ".", 1);
    expect_every_cut_refused(SAME_SYSTEM "numpy.npz", "cut.npz", "cut.npz", 1);
    expect_every_cut_refused(SAME_SYSTEM "octave_v6.mat", "cut.mat", "cut.mat", 7);
    expect_every_cut_refused(SAME_SYSTEM "octave_v7.mat", "cut.mat", "cut.mat", 7);
    expect_every_cut_refused(SAME_SYSTEM "scipy_sparse.mat", "cut.mat", "cut.mat", 7);
}

Test(damage, hdf5_reports_a_cut_without_printing, .init = cr_redirect_stderr) {
    expect_every_cut_refused(SAME_SYSTEM "hdf5_v73.mat", "cut.mat", "cut.mat", 61);
    cr_assert_eq(fflush(stderr), 0);
    cr_expect_stderr_eq_str("");
}

static void expect_no_change_misread(const char *path, const char *copy) {
    io_array expected = must_read(path, "Q");
    load_bytes(path, &original);
    int refusals = 0;
    for (size_t i = 0; i < original.size; i++) {
        original.at[i] ^= 0x10;
        save_bytes(copy, original.at, original.size);
        original.at[i] ^= 0x10;
        io_array array;
        io_error error = {0};
        if (read_named(copy, "Q", &array, &error))
            cr_assert_arr_eq(array.view.data, expected.view.data, 9 * sizeof(double));
        refusals += error.failure == IO_BAD_INPUT;
        io_array_free(&array);
    }
    cr_expect_gt(refusals, 20);
    io_array_free(&expected);
}

Test(damage, checksums_catch_a_changed_bit) {
    expect_no_change_misread(SAME_SYSTEM "numpy.npz", "changed.npz");
    expect_no_change_misread(SAME_SYSTEM "numpy_compressed_extras.npz", "changed.npz");
    expect_no_change_misread(SAME_SYSTEM "octave_v7.mat", "changed.mat");
}

Test(damage, mat_dimensions_must_match_the_values) {
    enum { ROWS_OF_FIRST_VARIABLE = 160 };
    load_bytes(SAME_SYSTEM "octave_v6.mat", &original);
    cr_assert_eq(original.at[ROWS_OF_FIRST_VARIABLE], 3);
    original.at[ROWS_OF_FIRST_VARIABLE] = 4;
    save_bytes("claims.mat", original.at, original.size);
    expect_refusal("claims.mat", "A", "array A: it claims more than the file holds");
}

Test(damage, an_npz_header_must_match_its_member) {
    load_bytes(SAME_SYSTEM "numpy.npz", &original);
    char *shape = memmem(original.at, original.size, "(3, 3)", 6);
    cr_assert(shape);
    shape[1] = '9';
    save_bytes("claims.npz", original.at, original.size);
    expect_refusal("claims.npz", "A", "array A: the header claims 9 x 3 numbers");
}
