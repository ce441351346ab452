/* Whether a file's targets are numbered classes, named classes or real numbers. */
#include "cli/frame/memory.h"
#include "cli/frame/text.h"
#include "cli/inputs/stream/stages.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t target_columns(const dataset *data) {
    return data->targets.view.rank == 2 ? data->targets.view.shape[1] : 1;
}

/* How NumPy, R and spreadsheets write a number that is missing. */
static bool is_missing_mark(const char *text) {
    static const char *const marks[] = {"nan", "NA", "N/A", "#N/A", "inf", "-inf", "null", "?"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (strcasecmp(text, marks[i]) == 0)
            return true;
    return false;
}

static bool has_text_labels(const dataset *data) {
    const double *labels = values_of(&data->targets);
    for (int64_t row = 0; row < data->label_texts.count; row++)
        if (isnan(labels[row]) && !is_missing_mark(io_text(&data->label_texts, row)))
            return true;
    return false;
}

/* A few fractions among whole numbers are more likely slips than a regression. */
static bool has_real_targets(const dataset *data) {
    const double *targets = values_of(&data->targets);
    int64_t fractions = 0;
    for (int64_t row = 0; row < data->rows; row++)
        fractions += targets[row] > floor(targets[row]);
    return target_columns(data) > 1 || fractions > (data->targets_are_column ? 0 : data->rows / 2);
}

static void decide_kind(const dataset *data, data_layout *layout) {
    if (has_text_labels(data)) {
        layout->label_names = json_array();
    } else if (!layout->classes_are_set && has_real_targets(data)) {
        layout->targets = C3L_REAL_TARGETS;
        layout->outputs = target_columns(data);
    }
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
        const char *text = io_text(&data->label_texts, row);
        if (isnan(targets[row]) && (!layout->origin || is_missing_mark(text))) {
            return data_refuse_row(data, row, "the label is '%.60s'; give one, or remove the row",
                                   text);
        }
        if (isnan(targets[row])) {
            return data_refuse_row(data, row, "the label '%.60s' is text, but %s has numbers", text,
                                   layout->origin);
        }
    }
    return true;
}

/* Makes room for the class of a row, unless the number of classes is set. */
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
    const char *cause = layout->classes_are_set
                            ? "; a larger --classes, given when a buffer starts, makes room"
                            : ", which is the limit";
    return failure_append(&data->job->why, " for %" PRId64 " class%s%s", limit,
                          limit == 1 ? "" : "es", cause);
}

static bool check_labels(const dataset *data, data_layout *layout) {
    const double *labels = values_of(&data->targets);
    for (int64_t row = 0; row < data->rows; row++) {
        if (labels[row] < 0 || labels[row] != floor(labels[row])) {
            return data_refuse_row(data, row,
                                   "the label is %.15g, but classes are numbered 0, 1, 2, ...; "
                                   "renumber them, or save real targets as an n x 1 array y",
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
    if (label == (int64_t)json_array_size(names))
        json_array_append_new(names, json_string_nocheck(name));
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
    if (!data->table) {
        return fail(&data->job->why, EXIT_INVALID,
                    "%s: its labels are numbers, but those of %s are text; give a CSV with the "
                    "same names",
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

bool settle_targets(dataset *data, data_layout *layout) {
    if (!layout->origin)
        decide_kind(data, layout);
    if (!check_columns(data, layout))
        return false;
    if (layout->label_names)
        return number_text_labels(data, layout);
    return check_numbers(data, layout) &&
           (layout->targets == C3L_REAL_TARGETS || check_labels(data, layout));
}
