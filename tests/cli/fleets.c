#include "fleets.h"

#include "files.h"
#include "io/table.h"
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ITEMS = 64, WORDS_SIZE = 1 << 14 };

c3l_array stack_of_matrices(const dense *items, int64_t count) {
    int64_t size = items[0].rows * items[0].cols;
    dense all = dense_zeros(count, size);
    for (int64_t i = 0; i < count; i++)
        memcpy(&AT(all, i, 0), items[i].at, (size_t)size * sizeof(double));
    return c3l_array_stack(c3l_array_row_major(all.at, items[0].rows, items[0].cols, items[0].cols),
                           count, size);
}

void save_random_fleet(const char *path, int64_t count, int64_t states, int64_t outputs,
                       uint64_t seed) {
    dense A[MOST_ITEMS], C[MOST_ITEMS], Q[MOST_ITEMS], R[MOST_ITEMS];
    if (count < 1 || count > MOST_ITEMS) {
        cr_assert_fail();
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        model item = random_model(states, outputs, seed + (uint64_t)i);
        A[i] = item.A, C[i] = item.C, Q[i] = item.Q, R[i] = item.R;
    }
    SAVE(path, {"A", stack_of_matrices(A, count)}, {"C", stack_of_matrices(C, count)},
         {"Q", stack_of_matrices(Q, count)}, {"R", stack_of_matrices(R, count)});
}

/* Into whichever of the two is not NULL. */
static void read_from_csv(const char *path, const char *name, io_array *numbers, io_texts *texts) {
    io_error error = {0};
    io_table *table = table_open(path, name, &error);
    int64_t column = -1;
    cr_assert(table && table_find(table, name, &column, &error) && column >= 0, "%s: %s", name,
              error.message);
    table_allow_missing(table);
    if (numbers)
        table_take_numbers(table, column, numbers);
    else
        table_take_names(table, column, texts);
    cr_assert(table_read(table, &error), "%s", error.message);
    table_close(table);
}

static void read_column(const char *path, const char *name, io_array *numbers, io_texts *texts) {
    if (table_is_named(path)) {
        read_from_csv(path, name, numbers, texts);
        return;
    }
    io_error error = {0};
    io_source *source = io_open(path, &error);
    int64_t entry = -1;
    io_shape shape = {0};
    cr_assert(source && io_find(source, name, &entry, &error) && entry >= 0, "%s: %s", name,
              error.message);
    cr_assert(numbers
                  ? io_read_shape(source, entry, &shape, &error) &&
                        io_read_part(source, entry, (io_range){0, shape.extent[0]}, numbers, &error)
                  : io_read_texts(source, entry, texts, &error),
              "%s", error.message);
    io_close(source);
}

dense load_column(const char *path, const char *name) {
    io_array numbers = {0};
    read_column(path, name, &numbers, NULL);
    dense column = dense_of(1, numbers.view.shape[0], numbers.view.data);
    io_array_free(&numbers);
    return column;
}

const char *load_words(const char *path, const char *name) {
    static char words[WORDS_SIZE];
    io_texts texts = {0};
    read_column(path, name, NULL, &texts);
    cr_assert_lt(texts.size, sizeof words);
    char *end = words;
    for (int64_t i = 0; i < texts.count; i++)
        end += sprintf(end, "%s ", io_text(&texts, i));
    io_texts_free(&texts);
    return words;
}

/* A share near 0 is a difference of logarithms, so its error is measured against 1. */
static void expect_same_numbers(const char *path, const char *expected, const char *name,
                                double tolerance) {
    dense found = load_column(path, name);
    dense wanted = load_column(expected, name);
    cr_assert_eq(found.cols, wanted.cols);
    for (int64_t i = 0; i < found.cols; i++) {
        double scale = strstr(name, "loss") ? wanted.at[i] : fmax(wanted.at[i], 1);
        cr_assert(fabs(found.at[i] - wanted.at[i]) <= tolerance * scale ||
                      (isnan(found.at[i]) && isnan(wanted.at[i])),
                  "%s: %s of row %d is %.17g, not %.17g", path, name, (int)i + 1, found.at[i],
                  wanted.at[i]);
    }
}

void expect_same_shares(const char *path, const char *expected, double tolerance) {
    const char *numbers[] = {"nats", "bits", "loss_prior", "loss_kalman", "loss_bound"};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        expect_same_numbers(path, expected, numbers[i], tolerance);
    const char *texts[] = {"name", "status"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        char wanted[WORDS_SIZE];
        (void)snprintf(wanted, sizeof wanted, "%s", load_words(expected, texts[i]));
        cr_expect_str_eq(load_words(path, texts[i]), wanted);
    }
}
