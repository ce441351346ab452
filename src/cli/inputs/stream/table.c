/* DATA as a CSV table. Every column of numbers, or of True and False, is a feature, but for the
 * labels or targets, the weights and those that only identify a row. */
#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/inputs/stream/stages.h"
#include "cli/inputs/times.h"
#include "io/arrays.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A column of the table that may be a feature, and its place in the matrix that was read. */
typedef struct candidate {
    int64_t column, place;
} candidate;

typedef struct target {
    int64_t column;
    io_array values;
} target;

typedef struct table_reading {
    dataset *data;
    io_texts target_names; /* that --target gives */
    target *targets;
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

static const char *label_column(const cli_job *job) {
    return job_has(job, &FLAG_LABEL) ? job_flag(job, &FLAG_LABEL)->text : "label";
}

static bool find_needed(const dataset *data, const char *name, int64_t *column) {
    if (!table_has_header(data->table)) {
        return fail(&data->job->why, EXIT_INVALID,
                    "%s: no row names the columns; add one, with '%s' over the labels or targets",
                    data->path, name);
    }
    return find(data, name, column) &&
           (*column >= 0 || fail_missing(data, name,
                                         "name the classes' with --label COLUMN, or real targets "
                                         "with --target COLUMN"));
}

static bool take_labels(dataset *data) {
    int64_t column = -1;
    if (!find_needed(data, label_column(data->job), &column))
        return false;
    table_take_numbers(data->table, column, &data->targets);
    table_take_text(data->table, column, &data->label_texts);
    return true;
}

/* Labels beside the targets are still no feature. */
static bool take_targets(table_reading *self) {
    const dataset *data = self->data;
    self->targets = calloc((size_t)self->target_names.count, sizeof *self->targets);
    if (!self->targets)
        return memory_ran_out(data->job);
    for (int64_t i = 0; i < self->target_names.count; i++) {
        const char *name = io_text(&self->target_names, i);
        target *next = &self->targets[i];
        if (!find_needed(data, name, &next->column))
            return false;
        if (table_column_is_taken(data->table, next->column))
            return fail(&data->job->why, EXIT_INVALID, "--target names '%s' twice", name);
        table_take_numbers(data->table, next->column, &next->values);
    }
    int64_t labels = -1;
    bool ok = find(data, label_column(data->job), &labels);
    if (ok && labels >= 0 && !table_column_is_taken(data->table, labels)) {
        table_skip(data->table, labels);
        ignore(data, labels);
    }
    return ok;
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

static bool check_complete(const dataset *data, int64_t column) {
    io_error error;
    return table_check_complete(data->table, column, &error) || job_fail_io(data->job, &error);
}

static bool gather_targets(const table_reading *self) {
    dataset *data = self->data;
    int64_t count = self->target_names.count;
    io_error error;
    double *values =
        array_allocate(&data->targets, (io_shape){2, {data->rows, count}}, ROW_MAJOR, &error);
    if (!values)
        return job_fail_io(data->job, &error);
    for (int64_t i = 0; i < count; i++) {
        if (!check_complete(data, self->targets[i].column))
            return false;
        for (int64_t row = 0; row < data->rows; row++)
            values[row * count + i] = values_of(&self->targets[i].values)[row];
    }
    data->targets.view.rank = count == 1 ? 1 : 2;
    return true;
}

bool is_quantity(const char *text) {
    enum { LONGEST_UNIT = 8 };
    const char *number = text + strspn(text, "(+-$€£¥ ");
    const char *unit = number + strspn(number, "0123456789.,' \u00A0");
    return isdigit((unsigned char)*number) && unit[-1] != '.' && !strpbrk(unit, "0123456789 ") &&
           strlen(unit) <= LONGEST_UNIT;
}

/* Numbers with units are no text, as a feature would otherwise be lost. */
static bool is_text(const io_table *table, int64_t column) {
    const column_tally *tally = table_tally(table, column);
    const char *first = table_first_cell(table, column);
    return tally->numbers == 0 && (tally->has_words || tally->truths == 0) &&
           (!is_quantity(first) || time_is_stamp(first));
}

static bool drop_text_columns(table_reading *self) {
    const dataset *data = self->data;
    int64_t candidates = self->width;
    self->width = 0;
    for (int64_t i = 0; i < candidates; i++) {
        int64_t column = self->features[i].column;
        if (is_text(data->table, column))
            ignore(data, column);
        else if (check_complete(data, column))
            self->features[self->width++] = self->features[i];
        else
            return failure_append(&data->job->why, ". If the column is no feature, remove it");
    }
    return self->width > 0 || data->may_lack_features ||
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
    /* A buffer that was begun without its columns of True and False goes on without them. */
    while (known > 0 && known < self->width &&
           table_tally(data->table, self->features[self->width - 1].column)->truths > 0)
        ignore(data, self->features[--self->width].column);
    return known == 0 || known == self->width ||
           fail(&data->job->why, EXIT_INVALID, "%s: column '%s' is not a feature of %s; remove it",
                data->path, name_of(self, known), layout->origin);
}

/* Moves the features to the front of each row, in their order. */
static void gather_features(const table_reading *self, double *scratch) {
    dataset *data = self->data;
    c3l_array *view = &data->features.view;
    for (int64_t row = 0; self->width > 0 && row < data->rows; row++) {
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
    bool ok = scratch && (!data->needs_weights || check_complete(data, self->weight_column)) &&
              (!self->targets || gather_targets(self)) && drop_text_columns(self) &&
              match_names(self, layout);
    if (ok)
        gather_features(self, scratch);
    free(scratch);
    return ok;
}

static bool list_targets(table_reading *self) {
    cli_job *job = self->data->job;
    io_error error;
    for (const char *rest = job_flag(job, &FLAG_TARGET)->text; rest;) {
        char name[256];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, ","), rest);
        if (!io_texts_append(&self->target_names, name, &error))
            return job_fail_io(job, &error);
        rest = strchr(rest, ',') ? strchr(rest, ',') + 1 : NULL;
    }
    return true;
}

static bool open_table(table_reading *self) {
    dataset *data = self->data;
    bool has_targets = self->target_names.count > 0;
    io_error error;
    data->table =
        table_open(data->path,
                   has_targets ? io_text(&self->target_names, 0) : label_column(data->job), &error);
    if (!data->table)
        return job_fail_io(data->job, &error);
    return has_targets ? take_targets(self) : take_labels(data);
}

bool read_table(dataset *data, const data_layout *layout) {
    table_reading self = {.data = data};
    bool ok = list_targets(&self) && open_table(&self) && take_weights(&self) && take_ids(&self) &&
              take_features(&self) && read_cells(&self, layout);
    for (int64_t i = 0; self.targets && i < self.target_names.count; i++)
        io_array_free(&self.targets[i].values);
    free(self.targets);
    io_texts_free(&self.target_names);
    io_texts_free(&self.ids);
    io_array_free(&self.unused_weights);
    free(self.features);
    return ok;
}
