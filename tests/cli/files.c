#include "files.h"

#include "io/io.h"
#include <criterion/criterion.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char OLD_CONTENTS[] = "an earlier result";
static char test_folder[] = P_tmpdir "/c3l-command-XXXXXX";

void enter_folder(void) {
    cr_assert_not_null(mkdtemp(test_folder));
    /* A relative C3L_TEST_DATA is relative to where the test started. */
    char origin[PATH_MAX];
    cr_assert_not_null(getcwd(origin, sizeof origin));
    cr_assert_eq(chdir(test_folder), 0);
    cr_assert_eq(symlink(origin, "origin"), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void leave_folder(void) {
    nftw(test_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void link_folder(const char *variable, const char *name) {
    const char *folder = getenv(variable);
    if (!folder || !folder[0]) {
        cr_skip_test("%s is not set", variable);
        return;
    }
    char target[PATH_MAX];
    (void)snprintf(target, sizeof target, "%s%s", folder[0] == '/' ? "" : "origin/", folder);
    cr_assert_eq(symlink(target, name), 0);
}

static FILE *create(const char *path) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s", (int)strcspn(path, "/"), path);
    if (strchr(path, '/'))
        mkdir(folder, 0700);
    FILE *file = fopen(path, "w");
    cr_assert_not_null(file, "cannot create %s", path);
    return file;
}

void write_text(const char *path, const char *text) {
    FILE *file = create(path);
    (void)fputs(text, file);
    cr_assert_eq(fclose(file), 0);
}

void write_json(const char *path, const char *members) {
    char text[4096];
    (void)snprintf(text, sizeof text, "{%s}", members);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    write_text(path, text);
}

void read_text(const char *path, char *text, size_t size) {
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "cannot open %s", path);
    text[fread(text, 1, size - 1, file)] = '\0';
    cr_assert_eq(fclose(file), 0);
}

static void write_diagonal(const char *folder, const char *name, int order, double value) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s.mtx", folder, name);
    FILE *file = create(path);
    (void)fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", order, order,
                  order);
    for (int i = 1; i <= order; i++)
        (void)fprintf(file, "%d %d %g\n", i, i, value);
    cr_assert_eq(fclose(file), 0);
}

void write_sparse_system(const char *folder, int states) {
    write_diagonal(folder, "A", states, 0.99);
    write_diagonal(folder, "C", states, 1);
    write_diagonal(folder, "Q", 1, 1);
    write_diagonal(folder, "R", 1, 1);
}

void save_arrays(const char *path, const named *arrays) {
    io_error error;
    io_sink *sink = io_create(path, &error);
    cr_assert_not_null(sink, "%s", error.message);
    for (const named *array = arrays; array->name; array++)
        cr_assert(io_write(sink, array->name, array->view, &error), "%s", error.message);
    cr_assert(io_commit(sink, &error), "%s", error.message);
}

static io_array read_array(const char *path, const char *name) {
    io_error error = {.message = "no such array"};
    io_source *source = io_open(path, &error);
    int64_t entry = -1;
    io_array array = {0};
    cr_assert(source && io_find(source, name, &entry, &error) && entry >= 0 &&
                  io_read(source, entry, &array, &error),
              "%s in %s: %s", name, path, error.message);
    io_close(source);
    return array;
}

dense load(const char *path, const char *name) {
    io_array array = read_array(path, name);
    cr_assert_lt(array.view.rank, 3, "%s is a stack", name);
    dense matrix = dense_from_view(array.view);
    if (array.view.rank == 1)
        matrix = (dense){matrix.at, 1, array.view.shape[0]};
    io_array_free(&array);
    return matrix;
}

dense load_item(const char *path, const char *name, int64_t item, int64_t count) {
    io_array array = read_array(path, name);
    c3l_array stack = array.view;
    cr_assert(stack.rank == 3 && stack.shape[0] == count, "%s is not a stack of that many", name);
    dense matrix =
        dense_from_view((c3l_array){.data = (const double *)stack.data + item * stack.strides[0],
                                    .rank = 2,
                                    .shape = {stack.shape[1], stack.shape[2]},
                                    .strides = {stack.strides[1], stack.strides[2]}});
    io_array_free(&array);
    return matrix;
}

void expect_matrix(dense found, dense expected, double tolerance) {
    cr_assert(found.rows == expected.rows && found.cols == expected.cols, "the shapes differ");
    double error = dense_error(found, expected);
    cr_expect_leq(error, tolerance, "the error is %g", error);
}

void plant_old_file(const char *path) {
    write_text(path, OLD_CONTENTS);
}

void expect_old_file(const char *path) {
    char contents[64];
    read_text(path, contents, sizeof contents);
    cr_expect_str_eq(contents, OLD_CONTENTS);

    char copies[PATH_MAX];
    (void)snprintf(copies, sizeof copies, "%s?*", path);
    glob_t found;
    glob(".[!.]*", 0, NULL, &found);
    glob(copies, GLOB_APPEND, NULL, &found);
    cr_expect_eq(found.gl_pathc, 0, "%s was left behind", found.gl_pathv[0]);
    globfree(&found);
}
