#include "support/data.h"

#include "io/io.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *data_path(const char *folder, const char *name, const char *ending) {
    static char path[PATH_MAX];
    const char *root = getenv("C3L_TEST_DATA");
    if (!root)
        cr_skip_test("C3L_TEST_DATA is not set");
    (void)snprintf(path, sizeof path, "%s/%s/%s%s", root, folder, name, ending);
    return path;
}

static dense read_entry(const char *path, const char *name) {
    io_error error;
    io_array array;
    int64_t entry = -1;
    io_source *file = io_open(path, &error);
    cr_assert(file && io_find(file, name, &entry, &error), "%s", error.message);
    cr_assert_geq(entry, 0, "%s has no %s", path, name);
    cr_assert(io_read(file, entry, &array, &error), "%s", error.message);
    dense copy = dense_from_view(array.view);
    io_array_free(&array);
    io_close(file);
    return copy;
}

dense stored_matrix(const char *folder, const char *name, const char *entry) {
    return read_entry(data_path(folder, name, ".npz"), entry);
}

dense stored_answer(const char *folder, const char *name, const char *entry) {
    return read_entry(data_path(folder, name, ".answer.npz"), entry);
}

plant stored_plant(const char *folder, const char *name) {
    return (plant){stored_matrix(folder, name, "A"), stored_matrix(folder, name, "C"),
                   stored_matrix(folder, name, "Q"), stored_matrix(folder, name, "R")};
}

int for_each_row(const char *folder, const char *name, void (*check)(char **cells)) {
    FILE *file = fopen(data_path(folder, name, ".csv"), "r");
    cr_assert_not_null(file);
    char line[512];
    int rows = -1;
    for (; fgets(line, sizeof line, file); rows++) {
        char *rest = line;
        char *cells[8];
        for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
            cells[i] = strsep(&rest, ",\r\n");
        if (rows >= 0)
            check(cells);
    }
    (void)fclose(file);
    return rows;
}
