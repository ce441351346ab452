/* DATA as the arrays X, y and sample_weight, which are measured before any is read. */
#include "io/arrays.h"
#include "cli/frame/memory.h"
#include "cli/inputs/input.h"
#include "cli/inputs/stream/stages.h"
#include <inttypes.h>
#include <math.h>

/* A number counts as 1 x 1, and a vector as one column. */
typedef struct entry {
    const char *name;
    int64_t index;
    int rank;
    int64_t rows, columns;
} entry;

static bool measure(const dataset *data, io_source *source, entry *array) {
    io_error error;
    io_shape shape = {0};
    if (!io_find(source, array->name, &array->index, &error) ||
        (array->index >= 0 && !io_read_shape(source, array->index, &shape, &error)))
        return job_fail_io(data->job, &error);
    if (array->index < 0) {
        return input_fail_missing(data->job, data->path, source, array->name,
                                  data->needs_weights ? "X, y and, for this policy, " WEIGHT_NAME
                                                      : "X and y");
    }
    array->rank = shape.rank;
    array->rows = shape.rank > 0 ? shape.extent[0] : 1;
    array->columns = shape.rank > 1 ? shape.extent[1] : 1;
    if (shape.rank == 3 || array->rows == 0 || array->columns == 0) {
        return fail(&data->job->why, EXIT_INVALID, "%s: %s %s", data->path, array->name,
                    shape.rank == 3 ? "has three dimensions; flatten each example into one row"
                                    : "is empty");
    }
    return true;
}

/* A vector fits whichever way it lies, since MATLAB's files have no vectors. */
static void turn_to_fit(entry *array, int64_t rows) {
    if (array->rows != rows && (array->rows == 1 || array->columns == 1) &&
        array->columns == rows) {
        array->columns = array->rows;
        array->rows = rows;
        array->rank = 1;
    }
}

static bool check_rows(const dataset *data, const entry *X, entry *array) {
    turn_to_fit(array, X->rows);
    if (array->rows == X->rows)
        return true;
    bool is_transposed = X->columns == array->rows || X->columns == array->columns;
    return fail(&data->job->why, EXIT_INVALID,
                "%s: X is %" PRId64 " x %" PRId64 " and %s is %" PRId64 " x %" PRId64
                ", but both need one row for each example%s",
                data->path, X->rows, X->columns, array->name, array->rows, array->columns,
                is_transposed ? "; transpose X" : "");
}

static bool check_shapes(const dataset *data, entry *X, entry *y, entry *weights) {
    if (X->rank == 1 && y->rows * y->columns == 1)
        turn_to_fit(X, 1);
    if (!check_rows(data, X, y) || (data->needs_weights && !check_rows(data, X, weights)))
        return false;
    if (X->columns > C3L_MAX_DIMENSION || y->columns > C3L_MAX_DIMENSION) {
        return fail(&data->job->why, EXIT_INVALID, "%s: the limit of X and of y is %d columns",
                    data->path, C3L_MAX_DIMENSION);
    }
    return weights->columns <= 1 ||
           fail(&data->job->why, EXIT_INVALID,
                "%s: " WEIGHT_NAME " has %" PRId64 " columns, but must be a vector", data->path,
                weights->columns);
}

/* A lone row or column is contiguous, however the file had it. */
static bool read_values(const dataset *data, io_source *source, const entry *from, io_array *to) {
    io_error error;
    if (!io_read(source, from->index, to, &error))
        return job_fail_io(data->job, &error);
    if (from->rows == 1 || from->columns == 1)
        to->view = c3l_array_row_major(to->view.data, from->rows, from->columns, from->columns);
    return true;
}

/* Labels that are strings are NaN among the targets, until they are numbered. */
static bool measure_labels(dataset *data, io_source *source, entry *y) {
    io_error error;
    io_shape shape;
    if (!io_find(source, y->name, &y->index, &error) || y->index < 0 ||
        !io_probe_shape(source, y->index, &shape, &error) || shape.rank != IO_NOT_NUMERIC ||
        job_has(data->job, &FLAG_TARGET))
        return measure(data, source, y);
    if (!io_read_texts(source, y->index, &data->label_texts, &error))
        return job_fail_io(data->job, &error);
    *y = (entry){y->name, y->index, 1, data->label_texts.count, 1};
    double *labels = array_allocate(&data->targets, (io_shape){1, {y->rows}}, ROW_MAJOR, &error);
    for (int64_t row = 0; labels && row < y->rows; row++)
        labels[row] = NAN;
    return labels || job_fail_io(data->job, &error);
}

/* --target may name the columns of a CSV that is read beside this file. */
static const char *name_of_targets(const dataset *data, const io_source *source) {
    const char *given = job_flag(data->job, &FLAG_TARGET)->text;
    int64_t index = -1;
    io_error unused;
    return given && io_find(source, given, &index, &unused) && index >= 0 ? given : "y";
}

/* Without X, the targets say how many rows there are. */
static bool measure_rows(dataset *data, io_source *source, entry *X, entry *y) {
    io_error error;
    if (!data->may_lack_features || !io_find(source, X->name, &X->index, &error) || X->index >= 0)
        return measure(data, source, X) && measure_labels(data, source, y);
    bool ok = measure_labels(data, source, y);
    X->rows = y->rows == 1 ? y->columns : y->rows;
    return ok;
}

static bool read_entries(dataset *data, io_source *source) {
    entry X = {.name = "X"};
    entry y = {.name = name_of_targets(data, source)};
    entry weights = {.name = WEIGHT_NAME, .index = -1};
    bool ok = measure_rows(data, source, &X, &y) &&
              (!data->needs_weights || measure(data, source, &weights)) &&
              check_shapes(data, &X, &y, &weights) &&
              memory_check(data->job, (double)X.rows * (double)(X.columns + y.columns + 1)) &&
              (X.index < 0 || read_values(data, source, &X, &data->features)) &&
              (data->label_texts.count > 0 || read_values(data, source, &y, &data->targets)) &&
              (!data->needs_weights || read_values(data, source, &weights, &data->weights));
    data->rows = X.rows;
    data->targets_are_column = y.rank == 2;
    data->targets.view.rank = y.columns == 1 ? 1 : 2;
    data->weights.view.rank = 1;
    for (int64_t i = 0; i < io_entry_count(source); i++)
        if (i != X.index && i != y.index && i != weights.index)
            report_ignored(data, io_entry_name(source, i));
    return ok;
}

bool read_arrays(dataset *data) {
    io_error error;
    io_source *source = io_open(data->path, &error);
    if (!source)
        return job_fail_io(data->job, &error);
    bool ok = read_entries(data, source);
    io_close(source);
    return ok;
}
