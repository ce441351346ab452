#include "cli/inputs/stream/data.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "cli/inputs/input.h"
#include "cli/inputs/stream/stages.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const flag_spec FLAG_CLASSES = {"classes", "K",
                                "How many classes there are; as many as the labels show by default",
                                .kind = &TAKES_DIMENSION};
const flag_spec FLAG_LABEL = {
    "label", "COLUMN", .help = "The column of a CSV that holds the labels; 'label' by default"};

const flag_spec FLAG_TARGET = {
    "target", "COLUMN",
    "A column of real targets, even if they are whole numbers: several as in a,b, and y for arrays",
    .excludes = "label|classes", .repeats = true};

data_layout layout_start(const cli_job *job) {
    return (data_layout){.outputs = (int64_t)job_flag(job, &FLAG_CLASSES)->integer,
                         .classes_are_set = job_has(job, &FLAG_CLASSES)};
}

void layout_free(data_layout *layout) {
    json_decref(layout->feature_names);
    json_decref(layout->label_names);
}

static bool fail_at_row(const dataset *data, int64_t row, exit_code code, const char *cause) {
    return fail(&data->job->why, code, "%s: %s %" PRId64 ": %s", data->path,
                data->table ? "line" : "row", data->table ? table_line(data->table, row) : row + 1,
                cause);
}

bool data_refuse_row(const dataset *data, int64_t row, const char *format, ...) {
    char cause[1024];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return fail_at_row(data, row, EXIT_INVALID, cause);
}

bool check_for_file(cli_job *job, const char *path, c3l_status status) {
    const char *operand = job->operand;
    job->operand = path;
    bool ok = job_check(job, status);
    job->operand = operand;
    return ok;
}

bool data_check(const dataset *data, int64_t first, c3l_status status) {
    cli_job *job = data->job;
    bool ok = check_for_file(job, data->path, status);
    int64_t item = ok ? -1 : c3l_context_failed_item(job->context);
    if (item < 0)
        return ok;
    /* The library counts rows from the start of its call. */
    fail_at_row(data, first + item, job->why.code, first > 0 ? "within its batch, " : "");
    return failure_append(&job->why, "%s", c3l_context_message(job->context));
}

/* Until data_report, the names are the keys of an object, which keeps their order. */
void report_ignored(const dataset *data, const char *name) {
    json_t *text = report_text(name);
    if (*name) {
        report_set(json_object_get(data->job->report, "ignored"), json_string_value(text),
                   json_null());
    }
    json_decref(text);
}

static json_t *keys_of(json_t *object) {
    json_t *keys = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_array_append_new(keys, json_string(json_object_iter_key(at)));
    return keys;
}

static bool settle_features(const dataset *data, data_layout *layout) {
    int64_t width = data->features.view.shape[1];
    if (!layout->origin) {
        layout->width = width;
        layout->feature_names = json_incref(data->feature_names);
    }
    return width == layout->width ||
           fail(&data->job->why, EXIT_INVALID,
                "%s: a row has %" PRId64 " feature%s, but those of %s have %" PRId64, data->path,
                width, plural(width), layout->origin, layout->width);
}

static bool check_weights(const dataset *data) {
    const double *weights = values_of(&data->weights);
    for (int64_t row = 0; weights && row < data->rows; row++) {
        if (weights[row] < 0) {
            return data_refuse_row(data, row, WEIGHT_NAME " is %g, but must not be negative",
                                   weights[row]);
        }
    }
    return true;
}

bool data_load(dataset *data, data_layout *layout) {
    if (!json_object_get(data->job->report, "ignored"))
        report_set(data->job->report, "ignored", json_object());
    progress_show("Reading", 0);
    bool ok = (table_is_named(data->path) ? read_table(data, layout) : read_arrays(data)) &&
              settle_features(data, layout) && settle_targets(data, layout) && check_weights(data);
    if (!layout->origin)
        layout->origin = data->path;
    return ok;
}

void data_free(dataset *data) {
    io_array_free(&data->features);
    io_array_free(&data->targets);
    io_array_free(&data->weights);
    io_texts_free(&data->label_texts);
    table_close(data->table);
    json_decref(data->feature_names);
}

c3l_array data_rows(const io_array *array, int64_t first, int64_t count) {
    c3l_array rows = array->view;
    if (!rows.data)
        return c3l_array_none();
    rows.data = values_of(array) + first * rows.strides[0];
    rows.shape[0] = count < rows.shape[0] - first ? count : rows.shape[0] - first;
    return rows;
}

static void report_names(json_t *report, const char *key, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++)
        report_append(report, key, report_text(json_string_value(json_array_get(names, i))));
}

void data_report(const dataset *data, const data_layout *layout) {
    json_t *report = data->job->report;
    report_set(report, "ignored", keys_of(json_object_get(report, "ignored")));
    report_set(report, "rows", json_integer(data->rows));
    report_set(report, "features", json_integer(layout->width));
    report_set(report, layout->targets == C3L_LABELS ? "classes" : "targets",
               json_integer(layout->outputs));
    report_names(report, "feature_names", data->feature_names);
    report_names(report, "class_names", layout->label_names);
}

void data_summarize(const cli_job *job) {
    int64_t rows = report_integer(job->report, "rows");
    int64_t width = report_integer(job->report, "features");
    int64_t classes = report_integer(job->report, "classes");
    int64_t outputs = classes ? classes : report_integer(job->report, "targets");
    const char *nouns[2][2] = {{"real target", "real targets"}, {"class", "classes"}};
    text_print_row("Data", "%" PRId64 " row%s of %" PRId64 " feature%s, with %" PRId64 " %s", rows,
                   plural(rows), width, plural(width), outputs, nouns[classes > 0][outputs > 1]);
    name_list features = report_list(job->report, "feature_names");
    if (features.text[0])
        text_print_row("Features", "%s", features.text);
    input_summarize_ignored(job);
}
