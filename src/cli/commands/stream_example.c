#include "cli/commands/stream_example.h"

#include "cli/frame/memory.h"
#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "kernels/shared/philox.h"
#include <inttypes.h>

enum { DEFAULT_ROWS = 14000, FEATURES = 32, TASKS = 5, CLASSES = 2 * TASKS, PERIODS = 14 };
enum { DRAW_CENTRES, DRAW_CLASSES, DRAW_NOISE };
enum { ARRAY_X, ARRAY_Y, ARRAY_WEIGHT, ARRAY_COUNT };

/* In periods, which are equal parts of the stream. */
static const int TASK_LENGTHS[TASKS] = {1, 1, 10, 1, 1};
/* Of the centres' coordinates, against noise of 1: the classes overlap a little. */
static const double CENTRE_DEVIATION = 0.7;

static int task_of(int64_t row, int64_t rows) {
    int64_t period = row * PERIODS / rows;
    int task = 0;
    while (task + 1 < TASKS && period >= TASK_LENGTHS[task])
        period -= TASK_LENGTHS[task++];
    return task;
}

static void draw_features(uint64_t seed, uint64_t row, uint64_t label, double *features) {
    for (uint64_t j = 0; j < FEATURES; j += 2) {
        normal_pair centre = philox_normals(seed, DRAW_CENTRES, label * FEATURES + j);
        normal_pair noise = philox_normals(seed, DRAW_NOISE, row * FEATURES + j);
        features[j] = CENTRE_DEVIATION * centre.first + noise.first;
        features[j + 1] = CENTRE_DEVIATION * centre.second + noise.second;
    }
}

/* The weights give every task the same total. */
static void draw_stream(uint64_t seed, int64_t rows, const result *arrays) {
    for (int64_t row = 0; row < rows; row++) {
        int task = task_of(row, rows);
        uint64_t label = 2 * task + philox_bits(seed, DRAW_CLASSES, (uint64_t)row).word[0] % 2;
        draw_features(seed, (uint64_t)row, label, arrays[ARRAY_X].values + row * FEATURES);
        arrays[ARRAY_Y].values[row] = (double)label;
        arrays[ARRAY_WEIGHT].values[row] = 1.0 / TASK_LENGTHS[task];
    }
}

static bool write_table(cli_job *job, const result *arrays, int64_t rows) {
    c3l_array X = c3l_array_row_major(arrays[ARRAY_X].values, rows, FEATURES, FEATURES);
    column_heading headings[FEATURES];
    table_column columns[FEATURES + 2] = {
        [FEATURES] = column_of_numbers("label", arrays[ARRAY_Y].values, rows),
        column_of_numbers(arrays[ARRAY_WEIGHT].name, arrays[ARRAY_WEIGHT].values, rows)};
    for (int j = 0; j < FEATURES; j++)
        columns[j] = output_column_of_matrix(X, j, "x", &headings[j]);
    return output_table(job, &FLAG_OUT, columns, FEATURES + 2, rows);
}

bool stream_example_write(cli_job *job) {
    int64_t rows = job_count_or(job, &FLAG_ROWS, DEFAULT_ROWS);
    report_set(job->report, "rows", json_integer(rows));
    report_set(job->report, "features", json_integer(FEATURES));
    report_set(job->report, "classes", json_integer(CLASSES));

    result arrays[ARRAY_COUNT] = {{.name = "X", .rows = rows, .columns = FEATURES},
                                  {.name = "y", .rows = rows},
                                  {.name = "sample_weight", .rows = rows}};
    c3l_array unused;
    bool ok =
        output_check_size(job, rows * FEATURES) && memory_check(job, (double)rows * (FEATURES + 2));
    for (int i = 0; ok && i < ARRAY_COUNT; i++)
        ok = result_begin(job, &arrays[i], &unused);
    if (ok)
        draw_stream(job_flag(job, &FLAG_SEED)->integer, rows, arrays);
    bool is_table = table_is_named(job_flag(job, &FLAG_OUT)->text);
    ok = ok && (!is_table || write_table(job, arrays, rows));
    for (int i = 0; i < ARRAY_COUNT; i++) {
        ok = ok && (is_table || result_end(job, &arrays[i]));
        result_free(&arrays[i]);
    }
    return ok;
}

void stream_example_summarize(const cli_job *job) {
    int64_t rows = report_integer(job->report, "rows");
    text_print_row("Example", "%s: %" PRId64 " row%s of %d features, in %d classes", job->operand,
                   rows, plural(rows), FEATURES, CLASSES);
}
