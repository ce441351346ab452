/* DATA as a CSV table. Every column with a number in it is a feature, but for the labels, the
 * weights and those that only identify a row. */
#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/inputs/stream/stages.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A column of the table that may be a feature, and its place in the matrix that was read. */
typedef struct candidate {
    int64_t column, place;
} candidate;

typedef struct table_reading {
    dataset *data;
    int64_t weight_column;
    io_texts ids;
    io_array unused_weights;
    candidate *features;
    int64_t width;
} table_reading;

static const char *name_of(const table_reading *self, int64_t feature) {
    return table_column_name(self->data->table, self->features[feature].column);
}

static void ignore(const dataset *data, int64_t column) {
    report_ignored(data, table_column_name(data->table, column));
}

static bool find(const dataset *data, const char *name, int64_t *column) {
    io_error error;
    return table_find(data->table, name, column, &error) || job_fail_io(data->job, &error);
}

static bool fail_missing(const dataset *data, const char *name, const char *remedy) {
    json_t *report = data->job->report;
    for (int64_t i = 0; i < table_column_count(data->table); i++)
        report_append(report, "columns", report_text(table_column_name(data->table, i)));
    return fail(&data->job->why, EXIT_INVALID, "%s: there is no column '%s' among %s; %s",
                data->path, name, report_list(report, "columns").text, remedy);
}

static bool take_labels(dataset *data) {
    int64_t column = -1;
    if (!table_has_header(data->table)) {
        return fail(&data->job->why, EXIT_INVALID,
                    "%s: no row names the columns; add one, with '%s' over the labels", data->path,
                    label_column(data->job));
    }
    if (!find(data, label_column(data->job), &column))
        return false;
    if (column < 0)
        return fail_missing(data, label_column(data->job), "name the labels' with --label COLUMN");
    table_take_numbers(data->table, column, &data->targets);
    table_take_text(data->table, column, &data->label_texts);
    return true;
}

static bool take_ids(table_reading *self) {
    const dataset *data = self->data;
    int64_t column = -1;
    bool ok = find(data, "id", &column);
    if (ok && column >= 0 && !table_column_is_taken(data->table, column)) {
        table_take_names(data->table, column, &self->ids);
        ignore(data, column);
    }
    return ok;
}

/* Weights that the policy does not want are still no feature. */
static bool take_weights(table_reading *self) {
    dataset *data = self->data;
    if (!find(data, WEIGHT_NAME, &self->weight_column))
        return false;
    if (self->weight_column < 0 || table_column_is_taken(data->table, self->weight_column)) {
        return !data->needs_weights ||
               fail_missing(data, WEIGHT_NAME, "this policy needs a weight for each row");
    }
    table_take_numbers(data->table, self->weight_column,
                       data->needs_weights ? &data->weights : &self->unused_weights);
    if (!data->needs_weights)
        ignore(data, self->weight_column);
    return true;
}

static bool take_features(table_reading *self) {
    io_table *table = self->data->table;
    self->features = calloc((size_t)table_column_count(table), sizeof *self->features);
    if (!self->features)
        return memory_ran_out(self->data->job);
    for (int64_t column = 0; column < table_column_count(table); column++) {
        if (!table_column_is_taken(table, column) && !table_column_is_index(table, column)) {
            self->features[self->width] = (candidate){column, self->width};
            self->width++;
        }
    }
    table_take_rest(table, &self->data->features);
    return self->width <= C3L_MAX_DIMENSION ||
           fail(&self->data->job->why, EXIT_INVALID,
                "%s: there are %" PRId64 " columns besides the labels, and the limit is %d",
                self->data->path, self->width, C3L_MAX_DIMENSION);
}

/* Of a row-major matrix, column by column. */
static void count_gaps(const double *values, int64_t rows, int64_t columns, double *gaps) {
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            gaps[column] += isnan(values[row * columns + column]) ? 1 : 0;
}

static bool check_weights_present(const table_reading *self) {
    const dataset *data = self->data;
    double gaps = 0;
    count_gaps(values_of(&data->weights), data->needs_weights ? data->rows : 0, 1, &gaps);
    return gaps == 0 || fail_at_bad_cell(data, self->weight_column);
}

static bool drop_text_columns(table_reading *self, double *gaps) {
    const dataset *data = self->data;
    int64_t candidates = self->width;
    count_gaps(values_of(&data->features), data->rows, candidates, gaps);
    self->width = 0;
    for (int64_t i = 0; i < candidates; i++)
        if (gaps[i] == 0)
            self->features[self->width++] = self->features[i];
        else if (gaps[i] < (double)data->rows)
            return fail_at_bad_cell(data, self->features[i].column);
        else if (check_text_column(data, self->features[i].column))
            ignore(data, self->features[i].column);
        else
            return false;
    return self->width > 0 ||
           fail(&data->job->why, EXIT_INVALID,
                "%s: there are no features: no column of numbers besides the labels", data->path);
}

/* The first feature from `first` on that has this name; an exact one wins. */
static int64_t find_feature(const table_reading *self, int64_t first, const char *name) {
    int64_t found = -1;
    for (int64_t i = first; i < self->width; i++) {
        if (strcmp(name_of(self, i), name) == 0)
            return i;
        found = found < 0 && strcasecmp(name_of(self, i), name) == 0 ? i : found;
    }
    return found;
}

static bool match_names(table_reading *self, const data_layout *layout) {
    const dataset *data = self->data;
    int64_t known = (int64_t)json_array_size(layout->feature_names);
    for (int64_t i = 0; i < known; i++) {
        const char *name = json_string_value(json_array_get(layout->feature_names, (size_t)i));
        int64_t found = find_feature(self, i, name);
        if (found < 0) {
            return fail(&data->job->why, EXIT_INVALID,
                        "%s: there is no column of numbers '%s', which is a feature of %s",
                        data->path, name, layout->origin);
        }
        candidate displaced = self->features[i];
        self->features[i] = self->features[found];
        self->features[found] = displaced;
    }
    return known == 0 || known == self->width ||
           fail(&data->job->why, EXIT_INVALID, "%s: column '%s' is not a feature of %s; remove it",
                data->path, name_of(self, known), layout->origin);
}

/* Moves the features to the front of each row, in their order. */
static void gather_features(const table_reading *self, double *scratch) {
    dataset *data = self->data;
    c3l_array *view = &data->features.view;
    for (int64_t row = 0; row < data->rows; row++) {
        double *values = values_of(&data->features) + row * view->strides[0];
        for (int64_t i = 0; i < self->width; i++)
            scratch[i] = values[self->features[i].place];
        memcpy(values, scratch, (size_t)self->width * sizeof *values);
    }
    view->shape[1] = self->width;
    data->feature_names = json_array();
    for (int64_t i = 0; i < self->width; i++)
        json_array_append_new(data->feature_names, json_string_nocheck(name_of(self, i)));
}

static bool read_cells(table_reading *self, const data_layout *layout) {
    dataset *data = self->data;
    io_error error;
    table_allow_missing(data->table);
    if (!table_read(data->table, &error))
        return job_fail_io(data->job, &error);
    data->rows = table_row_count(data->table);
    double *scratch = memory_allocate(data->job, "a row", self->width + 1);
    bool ok = scratch && check_weights_present(self) && drop_text_columns(self, scratch) &&
              match_names(self, layout);
    if (ok)
        gather_features(self, scratch);
    free(scratch);
    return ok;
}

bool read_table(dataset *data, const data_layout *layout) {
    io_error error;
    data->table = table_open(data->path, label_column(data->job), &error);
    if (!data->table)
        return job_fail_io(data->job, &error);
    table_reading self = {.data = data};
    bool ok = take_labels(data) && take_weights(&self) && take_ids(&self) && take_features(&self) &&
              read_cells(&self, layout);
    io_texts_free(&self.ids);
    io_array_free(&self.unused_weights);
    free(self.features);
    return ok;
}
