/* Whether a file's targets are numbered classes, named classes or real numbers. */
#include "cli/frame/memory.h"
#include "cli/frame/text.h"
#include "cli/inputs/stream/stages.h"
#include "io/arrays.h"
#include "io/text/csv_cells.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t target_columns(const dataset *data) {
    return data->targets.view.rank == 2 ? data->targets.view.shape[1] : 1;
}

static double target_at(const dataset *data, int64_t row, int64_t column) {
    const int64_t *strides = data->targets.view.strides;
    return values_of(&data->targets)[row * strides[0] + column * strides[1]];
}

/* The column of a row's one 1, if all the rest are 0; else -1. */
static int64_t hot_column(const dataset *data, int64_t row) {
    int64_t hot = -1;
    for (int64_t column = 0; column < target_columns(data); column++) {
        double value = target_at(data, row, column);
        if (value != 0 && (value != 1 || hot >= 0))
            return -1;
        hot = value == 1 ? column : hot;
    }
    return hot;
}

/* Rows that are all one-hot are labels, with a class for each column. */
static bool decode_one_hot(dataset *data, data_layout *layout) {
    int64_t columns = target_columns(data);
    bool is_one_hot = columns > 1;
    for (int64_t row = 0; is_one_hot && row < data->rows; row++)
        is_one_hot = hot_column(data, row) >= 0;
    if (!is_one_hot)
        return true;
    io_array labels = {0};
    io_error error;
    double *values = array_allocate(&labels, (io_shape){1, {data->rows}}, ROW_MAJOR, &error);
    if (!values)
        return job_fail_io(data->job, &error);
    for (int64_t row = 0; row < data->rows; row++)
        values[row] = (double)hot_column(data, row);
    io_array_free(&data->targets);
    data->targets = labels;
    if (!layout->classes_are_set && columns > layout->outputs)
        layout->outputs = columns;
    return true;
}

static bool check_present(const dataset *data, int64_t row) {
    const char *text = io_text(&data->label_texts, row);
    return !csv_cell_is_missing(text) ||
           data_refuse_row(data, row,
                           "the label is '%.60s', which marks a missing value; give one or remove "
                           "the row, or rename the class if it is one",
                           text);
}

/* What a column of labels or targets holds. */
typedef struct census {
    int64_t texts, fractions, distinct; /* the last of the numbers that a class could have */
    int64_t first_text;
    bool has_one_text; /* however often */
    double least, most;
} census;

static census take_census(const dataset *data) {
    bool is_seen[C3L_MAX_DIMENSION] = {false};
    census found = {.has_one_text = true, .least = INFINITY, .most = -INFINITY};
    for (int64_t row = 0; row < data->rows; row++) {
        double label = values_of(&data->targets)[row];
        if (isnan(label)) {
            found.first_text = found.texts++ ? found.first_text : row;
            found.has_one_text &= strcmp(io_text(&data->label_texts, row),
                                         io_text(&data->label_texts, found.first_text)) == 0;
            continue;
        }
        found.least = label < found.least ? label : found.least;
        found.most = label > found.most ? label : found.most;
        found.fractions += label > floor(label);
        if (label >= 0 && label < C3L_MAX_DIMENSION && !is_seen[(int)label]) {
            is_seen[(int)label] = true;
            found.distinct++;
        }
    }
    return found;
}

static bool are_few_and_recur(int64_t distinct, int64_t rows) {
    enum { FEW = 20, RECURRING = 5 };
    return distinct <= FEW && rows >= RECURRING * distinct;
}

/* Classes have small numbers, or nearly all the numbers from 0 or 1 on, or a few that recur. */
static bool look_like_classes(census found, int64_t rows) {
    enum { SMALL = 10 };
    return found.most < SMALL ||
           (found.least <= 1 && (double)found.distinct >= 0.95 * found.most) ||
           are_few_and_recur(found.distinct, rows);
}

/* Text among mostly numbers is a cell gone wrong if they are real, or if it is the only such. */
static bool name_classes(const dataset *data, data_layout *layout, census found) {
    int64_t numbers = data->rows - found.texts;
    bool is_stray = found.fractions > numbers / 2 ? numbers >= found.texts
                                                  : numbers > found.texts && found.has_one_text;
    if (is_stray && !layout->classes_are_set) {
        return check_present(data, found.first_text) &&
               data_refuse_row(data, found.first_text,
                               "the label '%.60s' is text among numbers; correct it, or add "
                               "--classes K if they all name classes",
                               io_text(&data->label_texts, found.first_text));
    }
    layout->label_names = json_array();
    return true;
}

/* A few fractions among whole numbers are more likely slips than a regression. */
static bool decide_kind(const dataset *data, data_layout *layout) {
    bool is_real = job_has(data->job, &FLAG_TARGET) || target_columns(data) > 1;
    census found = is_real ? (census){0} : take_census(data);
    if (found.texts > 0)
        return name_classes(data, layout, found);
    if (layout->outputs > 0) /* by --classes, or one-hot rows */
        return true;
    if (is_real || found.fractions > (data->targets_are_column ? 0 : data->rows / 2)) {
        layout->targets = C3L_REAL_TARGETS;
        layout->outputs = target_columns(data);
        return true;
    }
    return found.fractions > 0 || found.least < 0 || found.most >= C3L_MAX_DIMENSION ||
           look_like_classes(found, data->rows) ||
           fail(&data->job->why, EXIT_INVALID,
                "%s: the labels are whole numbers from %.0f to %.0f, which may be classes or real "
                "targets. Add --classes K if they are classes (K is at least %.0f), or --target %s "
                "if they are targets",
                data->path, found.least, found.most, found.most + 1, data->table ? "COLUMN" : "y");
}

static bool check_columns(const dataset *data, const data_layout *layout) {
    int64_t columns = target_columns(data);
    failure *why = &data->job->why;
    if (columns == (layout->targets == C3L_LABELS ? 1 : layout->outputs))
        return true;
    fail(why, EXIT_INVALID, "%s: a row has %" PRId64 " target%s, but ", data->path, columns,
         plural(columns));
    if (layout->targets == C3L_REAL_TARGETS)
        return failure_append(why, "those of %s have %" PRId64, layout->origin, layout->outputs);
    return failure_append(why, "%s calls for one label",
                          layout->origin ? layout->origin : "--classes");
}

static bool check_numbers(const dataset *data, const data_layout *layout) {
    const double *targets = values_of(&data->targets);
    for (int64_t row = 0; row < data->label_texts.count; row++) {
        if (isnan(targets[row])) {
            return check_present(data, row) &&
                   data_refuse_row(data, row, "the label '%.60s' is text, but %s has numbers",
                                   io_text(&data->label_texts, row), layout->origin);
        }
    }
    return true;
}

/* Adds the class of a row, unless the number of classes is set. */
static bool admit_class(const dataset *data, data_layout *layout, int64_t row) {
    double label = values_of(&data->targets)[row];
    int64_t limit = layout->classes_are_set ? layout->outputs : C3L_MAX_DIMENSION;
    if (label < (double)limit) {
        layout->outputs = label < (double)layout->outputs ? layout->outputs : (int64_t)label + 1;
        return true;
    }
    if (layout->label_names) {
        data_refuse_row(data, row, "the label '%.60s' is one too many",
                        io_text(&data->label_texts, row));
    } else {
        data_refuse_row(data, row, "the label %.15g is out of range", label);
    }
    const char *cause =
        layout->classes_are_set ? "; give a larger --classes" : ", which is the limit";
    return failure_append(
        &data->job->why, " for %" PRId64 " class%s%s%s", limit, limit == 1 ? "" : "es", cause,
        layout->origin || layout->label_names ? "" : "; name real targets with --target");
}

static bool check_labels(const dataset *data, data_layout *layout) {
    const double *labels = values_of(&data->targets);
    for (int64_t row = 0; row < data->rows; row++) {
        if (labels[row] < 0 || labels[row] != floor(labels[row])) {
            return data_refuse_row(data, row,
                                   "the label is %.15g, but classes are numbered 0, 1, 2, ...; "
                                   "renumber them, or name real targets with --target",
                                   labels[row]);
        }
        if (!admit_class(data, layout, row))
            return false;
    }
    return true;
}

/* Of spaces and tabs, and the no-break space that comes with text from a web page. */
static size_t gap_length(const char *text) {
    const char *end = text + strspn(text, " \t");
    while (strncmp(end, "\u00A0", 2) == 0)
        end += 2 + strspn(end + 2, " \t");
    return (size_t)(end - text);
}

/* Spellings such as "Red fox" and "red  fox." share a key. In short names such as "Aa", case is
 * meant. */
static char *key_of(const char *name) {
    enum { LONGEST_CODE = 2 };
    char *key = calloc(strlen(name) + 1, 1);
    size_t length = 0;
    for (name += gap_length(name); key && name[gap_length(name)];) {
        size_t gap = gap_length(name);
        key[length++] = (char)(gap ? ' ' : *name);
        name += gap ? gap : 1;
    }
    for (size_t i = 0; length > LONGEST_CODE && i < length; i++)
        key[i] = (char)(i + 1 == length && key[i] == '.' ? 0 : tolower((unsigned char)key[i]));
    return key;
}

/* The class under a name's key, which becomes `next` if there is none; -1 if memory ran out. */
static int64_t find_class(json_t *classes, const char *name, size_t next) {
    char *key = key_of(name);
    if (key && !json_object_get(classes, key))
        json_object_set_new_nocheck(classes, key, json_integer((json_int_t)next));
    const json_t *found = key ? json_object_get(classes, key) : NULL;
    free(key);
    return found ? json_integer_value(found) : -1;
}

static bool number_label(dataset *data, data_layout *layout, json_t *classes, int64_t row) {
    json_t *names = layout->label_names;
    const char *name = io_text(&data->label_texts, row);
    int64_t label = find_class(classes, name, json_array_size(names));
    if (label == (int64_t)json_array_size(names)) {
        if (!check_present(data, row))
            return false;
        json_array_append_new(names, json_string_nocheck(name));
    }
    const char *known = json_string_value(json_array_get(names, (size_t)label));
    if (!known)
        return memory_ran_out(data->job);
    if (strcmp(known, name) != 0) {
        return data_refuse_row(data, row,
                               "the label '%.60s' may or may not be the earlier '%.60s'; spell "
                               "them alike, or rename one",
                               name, known);
    }
    values_of(&data->targets)[row] = (double)label;
    return admit_class(data, layout, row);
}

/* Classes are numbered as they first appear, so a stream gives the same numbers however it is cut
 * into files. */
static bool number_text_labels(dataset *data, data_layout *layout) {
    if (data->label_texts.count == 0) {
        return fail(&data->job->why, EXIT_INVALID,
                    "%s: its labels are numbers, but those of %s are text; give the same names",
                    data->path, layout->origin);
    }
    json_t *classes = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(layout->label_names); i++) {
        const char *name = json_string_value(json_array_get(layout->label_names, i));
        ok = find_class(classes, name, i) >= 0 || memory_ran_out(data->job);
    }
    for (int64_t row = 0; ok && row < data->rows; row++)
        ok = number_label(data, layout, classes, row);
    json_decref(classes);
    return ok;
}

/* A spreadsheet saves real targets as it shows them, as 12.5% or 3 kg, which are then text. */
static bool check_no_quantities(const dataset *data, const data_layout *layout) {
    if (layout->origin || layout->classes_are_set || are_few_and_recur(layout->outputs, data->rows))
        return true;
    for (int64_t row = 0; row < data->rows; row++)
        if (!is_quantity(io_text(&data->label_texts, row)))
            return true;
    return data_refuse_row(data, 0,
                           "labels like '%.60s' may be classes or real targets. Add --classes K if "
                           "they are classes, or write plain numbers with no units",
                           io_text(&data->label_texts, 0));
}

bool settle_targets(dataset *data, data_layout *layout) {
    bool wants_targets = job_has(data->job, &FLAG_TARGET);
    if (wants_targets && layout->origin && layout->targets == C3L_LABELS) {
        return fail(&data->job->why, EXIT_INVALID, "--target contradicts %s, which has classes",
                    layout->origin);
    }
    if (!wants_targets && layout->targets == C3L_LABELS && !decode_one_hot(data, layout))
        return false;
    if ((!layout->origin && !decide_kind(data, layout)) || !check_columns(data, layout))
        return false;
    if (layout->label_names)
        return number_text_labels(data, layout) && check_no_quantities(data, layout);
    return check_numbers(data, layout) &&
           (layout->targets == C3L_REAL_TARGETS || check_labels(data, layout));
}
