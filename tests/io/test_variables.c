/* MATLAB's and Octave's files that hold more than matrices, and gzipped text. */
#include "files.h"

#include <stdio.h>
#include <string.h>

SUITE_IN_SCRATCH_FOLDER(variables);

#define V6 SAMPLES "workspace_v6.mat"
#define TEXT SAMPLES "workspace_text.mat"
#define GZIP SAMPLES "workspace_gzip.mat"

/* Octave wrote all but the last, and appended to the first three. */
static const char *const PATHS[] = {V6, SAMPLES "workspace_v7.mat", TEXT, GZIP,
                                    SAMPLES "workspace_v73.mat"};
enum { APPENDED = 3, BY_OCTAVE = 4, ALL = 5, REFUSED = -2 };

static io_source *open_at(const char *path, const char *name, int64_t *entry) {
    io_error error = {0};
    io_source *source = io_open(path, &error);
    cr_assert(source && io_find(source, name, entry, &error) && *entry >= 0, "%s, %s: %s", path,
              name, error.message);
    return source;
}

static void expect_rank(const char *path, const char *name, int expected) {
    int64_t entry = -1;
    io_shape shape;
    io_error error;
    io_source *source = open_at(path, name, &entry);
    int rank = io_probe_shape(source, entry, &shape, &error) ? shape.rank : REFUSED;
    cr_expect_eq(rank, expected, "%s, %s has the rank %d", path, name, rank);
    io_close(source);
}

/* `expected` has a '|' after each text, or is a phrase of the refusal. */
static void expect_texts(const char *path, const char *name, const char *expected) {
    int64_t entry = -1;
    io_texts texts = {0};
    io_error error = {0};
    io_source *source = open_at(path, name, &entry);
    if (io_read_texts(source, entry, &texts, &error)) {
        for (size_t i = 0; i < texts.size; i++)
            texts.bytes[i] = (char)(texts.bytes[i] ? texts.bytes[i] : '|');
        cr_expect(texts.size == strlen(expected) && memcmp(texts.bytes, expected, texts.size) == 0,
                  "%s, %s: %.*s", path, name, (int)texts.size, texts.bytes);
    } else {
        expect_error(&error, IO_BAD_INPUT, expected);
    }
    io_texts_free(&texts);
    io_close(source);
}

Test(variables, every_numeric_type_is_read) {
    for (int i = 0; i < ALL; i++) {
        expect_array(PATHS[i], "integers", "[[1 2] [3 4]]");
        expect_array(PATHS[i], "singles", "[[0.5 2]]");
        expect_array(PATHS[i], "stack", "[[[1] [2]] [[3] [4]]]");
        expect_array(PATHS[i], "empty", "");
        expect_refusal(PATHS[i], "complex", "the values are complex");
    }
    for (int i = 0; i < BY_OCTAVE; i++) {
        expect_array(PATHS[i], "range", "[[0 0.1 0.2 0.3]]");
        expect_array(PATHS[i], "diagonal", "[[2 0] [0 3]]");
        expect_array(PATHS[i], "permutation", "[[0 0 1] [1 0 0] [0 1 0]]");
        expect_array(PATHS[i], "flag", "[[1]]");
        expect_array(PATHS[i], "found", "[[2 3]]");
        expect_array(PATHS[i], "shared", "[[2]]");
        expect_array(PATHS[i], "sparse_real", "[[0 2] [3 0]]");
        expect_array(PATHS[i], "sparse_flags", "[[1 0] [1 1]]");
        expect_refusal(PATHS[i], "missing", "row 1, column 2: the value is NaN");
    }
}

Test(variables, the_last_copy_is_the_one_read) {
    for (int i = 0; i < APPENDED; i++)
        expect_array(PATHS[i], "again", "[[7]]");
}

/* Two structs have a field A, a closure holds an A, and a string spells A's heading. */
Test(variables, a_part_of_a_variable_is_not_a_variable) {
    for (int i = 0; i < ALL; i++) {
        io_shape shape;
        io_error error = {0};
        cr_expect_not(read_named_shape(PATHS[i], "A", &shape, &error));
        expect_error(&error, IO_BAD_INPUT, "no such entry");
    }
}

Test(variables, labels_are_read_as_text) {
    for (int i = 0; i < ALL; i++) {
        expect_texts(PATHS[i], "matrix", "pump||débit|");
        expect_texts(PATHS[i], "cells", "pump||débit|");
        expect_texts(PATHS[i], "fields", "cellstr");
    }
    expect_texts(V6, "letters", "ab|cd|");
    save_text("labels.json", "{\"y\": [\"a\", \"é\"], \"mixed\": [\"a\", 1]}");
    expect_texts("labels.json", "y", "a|é|");
    expect_texts("labels.json", "mixed", "not a list of names");
}

static void save_strings(const char *type, const char *bytes, size_t size) {
    char file[128] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, 70};
    (void)snprintf(file + 10, 70, "{'descr': '%s', 'fortran_order': False, 'shape': (2,)}", type);
    memcpy(file + 80, bytes, size);
    save_bytes("y.npy", file, 80 + size);
}

Test(variables, a_folder_may_hold_labels) {
    save_strings("<U1", "a\0\0\0\xE9\0\0\0", 8);
    expect_texts(".", "y", "a|é|");
    save_strings("|S1", "a\xE9", 2);
    expect_texts(".", "y", "not valid UTF-8");
    save_text("z.txt", "# name: z\n# type: string\n# elements: 1\n# length: 3\nfan\n");
    expect_texts(".", "z", "fan|");
}

Test(variables, probing_tells_what_is_not_numeric_from_what_cannot_be_read) {
    const char *const others[] = {"fields", "records", "cells", "matrix", "rank4"};
    for (int i = 0; i < ALL; i++) {
        for (size_t k = 0; k < sizeof others / sizeof *others; k++)
            expect_rank(PATHS[i], others[k], IO_NOT_NUMERIC);
        expect_rank(PATHS[i], "complex", 2);
    }
    expect_rank(TEXT, "closure", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "ss_and_noise.mat", "sys", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "arrays.npz", "text", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "arrays.npz", "objects", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "arrays.npz", "complex", 2);
    expect_rank(SAMPLES "strangers.npz", "none", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "strangers.npz", "date", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "strangers.npz", "records", IO_NOT_NUMERIC);
    expect_rank(SAMPLES "strangers.npz", "sparse", REFUSED);
    expect_rank(SAMPLES "strangers.npz", "boxed", REFUSED);
    save_text("p.json", "{\"N\": \"notes\", \"dt\": null, \"Ts\": \"0.1\", \"E\": [[1, 2], [3]]}");
    expect_rank("p.json", "N", IO_NOT_NUMERIC);
    expect_rank("p.json", "dt", IO_NOT_NUMERIC);
    expect_rank("p.json", "Ts", REFUSED);
    expect_rank("p.json", "E", REFUSED);
}

Test(variables, damage_to_a_variable_refuses_that_one_alone) {
    static file_bytes file;
    load_bytes(V6, &file);
    char *name = memmem(file.at, file.size, "integers", 8);
    cr_assert(name);
    name[-16] = 3; /* its number of rows */
    save_bytes("damaged.mat", file.at, file.size);
    expect_rank("damaged.mat", "integers", REFUSED);
    expect_array("damaged.mat", "singles", "[[0.5 2]]");
}

Test(variables, a_stack_of_stacks_with_values_of_no_type_is_passed_over) {
    static file_bytes file;
    load_bytes(V6, &file);
    char *name = memmem(file.at, file.size, "rank4", 5);
    cr_assert(name);
    name[8] = 0;
    save_bytes("damaged.mat", file.at, file.size);
    expect_rank("damaged.mat", "rank4", IO_NOT_NUMERIC);
}

/* An optional term that is damaged must not pass for an object, and so be left out. */
Test(variables, a_changed_bit_does_not_change_a_compressed_variables_kind) {
    static file_bytes file;
    load_bytes(SAME_SYSTEM "octave_v7.mat", &file);
    for (size_t bit = 8 * (file.size - 60); bit < 8 * file.size; bit++) {
        file.at[bit / 8] = (char)(file.at[bit / 8] ^ 1 << bit % 8);
        save_bytes("changed.mat", file.at, file.size);
        file.at[bit / 8] = (char)(file.at[bit / 8] ^ 1 << bit % 8);
        io_shape shape = {0};
        io_error error;
        read_named_shape("changed.mat", "R", &shape, &error);
        cr_assert_neq(shape.rank, IO_NOT_NUMERIC, "bit %zu", bit);
    }
}

#define NAMED_A "# Created by Octave\n# name: A\n# type: "
#define SPARSE_A NAMED_A "sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 3\n"

Test(variables, octaves_text_in_a_folder_is_the_matrix_it_describes) {
    const text_case cases[] = {
        {SPARSE_A "1 1 0.5\n2 3 4\n", "[[0.5 0 0] [0 0 4]]"},
        {"# name: other\r\n# type: matrix\r\n# rows: 1\r\n# columns: 2\r\n 1 2\r\n", "[[1 2]]"},
        {NAMED_A "scalar\n1\n\n# name: B\n# type: scalar\n2\n", "[[1]]"},
        {NAMED_A "permutation matrix\n# size: 3\n# orient: r\n2\n3\n1\n",
         "[[0 1 0] [0 0 1] [1 0 0]]"},
        {NAMED_A "range\n# base, limit, increment\n3 0.5 -1\n", "[[3 2 1]]"},
        {"# name: pump\n# type: centrifugal\n1 2\n", "[[1 2]]"},
        {0}};
    expect_arrays("A.txt", ".", cases);
}

Test(variables, damaged_text_is_refused_with_its_line) {
    const text_case cases[] = {
        {SPARSE_A "1 1 0.5\n\n\n", "line 10: it has fewer numbers"},
        {SPARSE_A "1 1 0.5\n2 3 4\n1 2 5\n", "line 9: it has more numbers"},
        {SPARSE_A "1 1 0.5\n3 3 4\n", "line 8: 3 is not an index from 1 to 2"},
        {SPARSE_A "1 1 0.5\n2 3 4.2", "it ends early"},
        {NAMED_A "scalar\n1x\n", "line 4: '1x' is not a number"},
        {NAMED_A "matrix\n# rows: 90000\n# columns: 90000\n1\n", "more than the file holds"},
        {"# name: B\n# type: scalar\n1\n# name: C\n# type: scalar\n1\n", "save one to a file"},
        {0}};
    expect_refusals("A.txt", ".", cases);
}

Test(variables, a_gzipped_file_that_is_cut_or_changed_is_refused) {
    static file_bytes file;
    load_bytes(GZIP, &file);
    save_bytes("integers.txt.gz", file.at, file.size);
    expect_array(".", "integers", "[[1 2] [3 4]]");
    save_bytes("integers.txt.gz", file.at, file.size - 1);
    expect_refusal(".", "integers", "truncated or damaged");
    file.at[file.size - 6] ^= 1;
    save_bytes("changed.mat", file.at, file.size);
    expect_refusal("changed.mat", "integers", "truncated or damaged");
}
