/* Delimited text, as a matrix in a folder and as a table. What follows a zero byte is a second file
 * of the folder, whose readings combine with those of the first. */
#include "harness.h"

#include "io/arrays.h"
#include "io/table.h"

#include <math.h>
#include <string.h>

/* A is square, and C has as many columns, if it can be read. */
static bool shapes_fit(void *folder) {
    io_error error;
    io_shape A, C;
    return io_read_shape(folder, 0, &A, &error) && A.extent[0] == A.extent[1] &&
           (!io_read_shape(folder, 1, &C, &error) || C.extent[1] == A.extent[1]);
}

static bool try_matrix(void) {
    io_error error = {0};
    io_array matrix = {0};
    int64_t entry = -1;
    io_source *folder = io_open(".", &error);
    REQUIRE(folder && io_find(folder, "A", &entry, &error) && entry >= 0);
    bool is_read = explained(table_choose_readings(folder, shapes_fit, folder, &error) &&
                                 io_read(folder, entry, &matrix, &error),
                             &error);
    if (is_read) {
        REQUIRE(matrix.view.rank == 2 && shape_count(shape_of(matrix.view)) > 0);
        REQUIRE(matrix.relative_error <= 5e-4 && isfinite(matrix.absolute_error));
    }
    io_array_free(&matrix);
    io_close(folder);
    return is_read;
}

static void check_rows(const io_table *table, const io_texts *names, const io_array *rest) {
    int64_t rows = table_row_count(table);
    REQUIRE(names->count == 0 || names->count == rows);
    REQUIRE(rest->view.shape[0] == rows);
    for (int64_t row = 1; row < rows; row++)
        REQUIRE(table_line(table, row) > table_line(table, row - 1));
}

/* The rows that one of `parts` keeps, with a count of -1 if the table is refused. */
static io_range try_table(const char *key_name, int part, int parts, bool allows_missing) {
    io_error error = {0};
    io_array key = {0}, rest = {0};
    io_texts names = {0};
    io_range kept = {0, -1};
    int64_t key_column = -1, name_column = -1;
    io_table *table =
        key_name ? table_open("A.csv", key_name, &error) : table_open_series("A.csv", &error);
    if (explained(table && table_find(table, "a", &key_column, &error) &&
                      table_find(table, "name", &name_column, &error),
                  &error)) {
        if (key_column >= 0)
            table_take_numbers(table, key_column, &key);
        if (name_column >= 0)
            table_take_names(table, name_column, &names);
        if (allows_missing)
            table_allow_missing(table);
        table_take_rest(table, &rest);
        table_keep_part(table, part, parts);
        if (explained(table_read(table, &error), &error)) {
            check_rows(table, &names, &rest);
            bool is_complete = true;
            for (int64_t i = 0; i < table_column_count(table); i++)
                is_complete =
                    is_complete && explained(table_check_complete(table, i, &error), &error);
            REQUIRE(is_complete ? array_check_finite(&rest, &error) : allows_missing);
            kept = table_rows_kept(table);
        }
    }
    table_close(table);
    io_array_free(&key);
    io_array_free(&rest);
    io_texts_free(&names);
    return kept;
}

bool try_input(const unsigned char *bytes, size_t size) {
    size_t first_size = strnlen((const char *)bytes, size);
    size_t second_start = first_size + (first_size < size);
    write_file("A.csv", bytes, first_size);
    write_file("C.csv", bytes + second_start, size - second_start);
    bool is_matrix = try_matrix();
    int64_t rows = try_table("a", 0, 1, false).count;
    io_range last_half = try_table("a", 1, 2, true);
    REQUIRE(rows < 0 || (last_half.count >= 0 && last_half.first + last_half.count == rows));
    bool is_series = try_table(NULL, 0, 1, true).count > 0;
    return is_matrix || rows > 0 || is_series;
}
