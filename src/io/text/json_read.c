/* A JSON object whose members are numbers or nested lists of them. */
#include "io/arrays.h"
#include "io/formats.h"
#include "io/text/lines.h"
#include "io/text/rounding.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

static bool report_syntax(const json_error_t *cause, io_error *error) {
    enum json_error_code code = json_error_code(cause);
    if (code == json_error_invalid_utf8)
        return REFUSE_LINE(error, cause->line, NOT_UTF8);
    const char *remedy = "write strict JSON in UTF-8, with no NaN, Infinity, comments or trailing "
                         "commas, and each name once";
    return REFUSE(error, "line %d, column %d: %s: %s", cause->line, cause->column, cause->text,
                  code == json_error_premature_end_of_input ? DAMAGED : remedy);
}

static bool load(io_source *source, FILE *file, io_error *error) {
    char start[4] = {0};
    if ((fread(start, 1, 3, file) < 3 && ferror(file)) ||
        fseek(file, (long)byte_order_mark_length(start), SEEK_SET) != 0)
        return cannot_read(error, errno);
    json_error_t cause = {0};
    errno = 0;
    source->state = json_loadf(
        file, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL,
        &cause);
    /* Jansson takes a failed read for the end, and gives no cause for most failed allocations. */
    if (ferror(file) || (!source->state && errno == ENOMEM))
        return cannot_read(error, errno);
    return source->state || report_syntax(&cause, error);
}

static bool list_members(io_source *source, json_t *root, io_error *error) {
    if (!json_is_object(root))
        return REFUSE(error, "it is not a JSON object; write {\"A\": [[...], ...], \"C\": ...}");
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const char *name = json_object_iter_key(at);
        if (!source_add_entry(source, name, strlen(name), 0, error))
            return false;
    }
    return true;
}

static bool open_json(io_source *source, io_error *error) {
    FILE *file = fopen(source->path, "rbe");
    if (!file)
        return cannot_read(error, errno);
    bool is_loaded = load(source, file, error);
    (void)fclose(file);
    return is_loaded && list_members(source, source->state, error);
}

static void close_json(io_source *source) {
    json_decref(source->state);
}

/* Follows the first element of each list. */
static bool first_lengths(const json_t *value, io_shape *shape, io_error *error) {
    *shape = (io_shape){0};
    for (; json_is_array(value); value = json_array_get(value, 0)) {
        if (shape->rank == 3)
            return REFUSE_KIND(shape, error, TOO_MANY_AXES);
        shape->extent[shape->rank++] = (int64_t)json_array_size(value);
    }
    return true;
}

/* Puts the indices that lead to a value in front of the message, as JSON's users write them. */
static bool fail_at_index(const int64_t index[3], int depth, io_error *error) {
    char place[80] = "";
    for (int axis = 0, length = 0; axis < depth; axis++)
        length += snprintf(place + length, sizeof place - (size_t)length, "[%lld]",
                           (long long)index[axis]);
    return depth > 0 && FAIL_AT(error, "element %s", place);
}

static bool refuse_element(const json_t *value, io_error *error) {
    if (json_is_null(value))
        return REFUSE(error, "null is not a finite number; replace it with one");
    if (json_is_string(value))
        return REFUSE(error, "\"%.60s\" is text; write real numbers, without quotes",
                      json_string_value(value));
    return REFUSE(error, "expected a number; write a matrix as a list of rows, [[1, 2], [3, 4]]");
}

/* Checks every list on the way to the element at `index`. */
static bool read_element(const json_t *value, io_shape shape, const int64_t index[3],
                         double *element, io_error *error) {
    for (int axis = 0; axis < shape.rank; axis++) {
        if ((int64_t)json_array_size(value) != shape.extent[axis]) {
            failure_set(error, IO_BAD_INPUT,
                        "expected a list of %lld like the first; give every row the same length",
                        (long long)shape.extent[axis]);
            return fail_at_index(index, axis, error);
        }
        value = json_array_get(value, (size_t)index[axis]);
    }
    *element = json_is_true(value) ? 1 : json_number_value(value);
    return json_is_number(value) || json_is_boolean(value) || refuse_element(value, error) ||
           fail_at_index(index, shape.rank, error);
}

/* Only checks if `values` is NULL. */
static bool read_elements(const json_t *value, io_shape shape, double *values, io_error *error) {
    int64_t index[3] = {0};
    int64_t count = shape_count(shape);
    for (int64_t i = 0; i < count; i++) {
        double unused = 0;
        if (!read_element(value, shape, index, values ? &values[i] : &unused, error))
            return false;
        for (int axis = shape.rank - 1; axis >= 0 && ++index[axis] == shape.extent[axis]; axis--)
            index[axis] = 0;
    }
    return true;
}

/* A number in quotes counts, since it was meant as one. */
static bool has_number(const json_t *value) { // NOLINT(misc-no-recursion): Jansson limits the depth
    number parsed;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (has_number(json_array_get(value, i)))
            return true;
    return json_is_number(value) || json_is_boolean(value) ||
           (json_is_string(value) && number_parse(json_string_value(value), &parsed));
}

static bool read_json_shape(io_source *source, source_entry *entry, io_shape *shape,
                            io_error *error) {
    const json_t *value = json_object_get(source->state, entry->name);
    if (first_lengths(value, shape, error) && read_elements(value, *shape, NULL, error))
        return true;
    if (!has_number(value))
        shape->rank = IO_NOT_NUMERIC;
    return false;
}

/* Jansson does not keep the text, but 15 digits give back any that was no longer. */
static void infer_rounding(const double *values, int64_t count, io_array *array) {
    digit_tally tally = {0};
    for (int64_t i = 0; i < count; i++) {
        char text[32];
        number parsed;
        (void)snprintf(text, sizeof text, "%.15g", values[i]);
        if (!number_parse(text, &parsed) || parsed.value != values[i])
            return;
        tally_add(&tally, parsed);
    }
    tally_set_rounding(&tally, array);
}

static bool read_json(io_source *source, source_entry *entry, io_array *array, io_error *error) {
    io_shape shape;
    if (!read_json_shape(source, entry, &shape, error))
        return false;
    double *values = array_allocate(array, shape, ROW_MAJOR, error);
    if (!values ||
        !read_elements(json_object_get(source->state, entry->name), shape, values, error))
        return false;
    infer_rounding(values, shape_count(shape), array);
    return true;
}

static bool read_json_texts(io_source *source, source_entry *entry, io_texts *texts,
                            io_error *error) {
    const json_t *list = json_object_get(source->state, entry->name);
    size_t count = 0;
    for (; json_is_string(json_array_get(list, count)); count++)
        if (!io_texts_append(texts, json_string_value(json_array_get(list, count)), error))
            return false;
    return (count > 0 && count == json_array_size(list)) ||
           REFUSE(error,
                  "it is not a list of names; write all of them in quotes, or all as numbers");
}

const format_reader *json_reader(io_error *error) {
    static const format_reader reader = {open_json, read_json_shape, read_json, close_json,
                                         .read_texts = read_json_texts};
    (void)error;
    return &reader;
}
