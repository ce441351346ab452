#include "io/text/octave_heading.h"

#include "io/arrays.h"
#include "io/failure.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

void skip_space(cursor *text) {
    text->at += strspn(text->at, SPACE);
}

void skip_line(cursor *text) {
    const char *newline = memchr(text->at, '\n', (size_t)(text->end - text->at));
    text->at = newline ? newline + 1 : text->end;
}

const char *take_field(cursor *text, const char *key) {
    skip_space(text);
    size_t length = strlen(key);
    const char *line = text->at;
    if (strncmp(line, "# ", 2) != 0 || strncmp(line + 2, key, length) != 0 ||
        strncmp(line + 2 + length, ": ", 2) != 0)
        return NULL;
    skip_line(text);
    return line + length + 4;
}

bool value_is(const char *value, const char *expected) {
    return value && strcspn(value, "\r\n") == strlen(expected) &&
           strncmp(value, expected, strlen(expected)) == 0;
}

/* Counts of up to 15 digits can be added up without overflow. */
static int64_t parse_count(const char *digits) {
    size_t length = digits ? strspn(digits, "0123456789") : 0;
    return length > 0 && length <= 15 && strchr(SPACE, digits[length]) ? strtoll(digits, NULL, 10)
                                                                       : -1;
}

int64_t take_count(cursor *text, const char *key) {
    return parse_count(take_field(text, key));
}

bool take_number(cursor *text, number *parsed, io_error *error) {
    char word[400];
    skip_space(text);
    size_t length = strcspn(text->at, SPACE "#");
    if (length == 0 || length >= sizeof word)
        return REFUSE(error, "it has fewer numbers than its heading claims: " DAMAGED);
    *(char *)mempcpy(word, text->at, length) = '\0';
    text->at += length;
    if (number_parse(word, parsed) && parsed->decimal_mark != ',')
        return true;
    bool is_infinite = strcmp(word + (*word == '-'), "Inf") == 0;
    *parsed = (number){.value = is_infinite ? strtod(word, NULL) : NAN};
    if (is_infinite || strcmp(word, "NaN") == 0 || strcmp(word, "NA") == 0)
        return true;
    number_explain(word, error);
    return false;
}

/* Values go by rows after "rows" and "columns", and by columns after "ndims" and its line. */
static void take_extents(cursor *text, octave_heading *heading) {
    io_shape *shape = &heading->variable.shape;
    int64_t rank = take_count(text, "ndims");
    if (rank < 0) {
        shape->extent[0] = take_count(text, "rows");
        shape->extent[1] = take_count(text, "columns");
        heading->stored_count = shape_count(*shape);
        return;
    }
    heading->layout = BY_COLUMNS;
    *shape = (io_shape){.rank = rank > 3 ? 4 : (int)rank};
    heading->stored_count = 1;
    for (int64_t axis = 0; axis < rank && heading->stored_count >= 0; axis++) {
        skip_space(text);
        int64_t extent = parse_count(text->at);
        text->at += strspn(text->at, "0123456789");
        heading->stored_count = shape_count((io_shape){2, {heading->stored_count, extent}});
        if (axis < 3)
            shape->extent[axis] = extent;
    }
    skip_line(text);
}

/* Entry i is base + i increment, and the last may pass the limit by round-off. With no increment,
 * the limit is the number of entries. */
static void take_range(cursor *text, octave_heading *range) {
    number base = {0}, limit = {0}, step = {0};
    io_error unused;
    skip_line(text);
    bool is_read = take_number(text, &base, &unused) && take_number(text, &limit, &unused) &&
                   take_number(text, &step, &unused);
    range->base = base.value;
    range->limit = limit.value;
    range->increment = step.value;
    double count =
        step.value == 0 ? limit.value : floor((limit.value - base.value) / step.value) + 1;
    if (step.value != 0 &&
        fabs(base.value + count * step.value - limit.value) < 3 * DBL_EPSILON * fabs(limit.value))
        count++;
    range->variable.shape.extent[1] = is_read && count < 1e15 ? (int64_t)fmax(count, 0) : -1;
    range->stored_count = 0;
}

static void take_string_extents(cursor *text, octave_heading *heading) {
    int64_t rows = take_count(text, "elements");
    if (rows < 0) {
        take_extents(text, heading);
        return;
    }
    cursor ahead = *text;
    heading->variable.shape = (io_shape){2, {rows, rows ? take_count(&ahead, "length") : 0}};
}

const char *take_string_row(cursor *text, const octave_heading *heading, size_t *size) {
    int64_t length =
        heading->layout == BY_COLUMNS ? heading->stored_count : take_count(text, "length");
    if (length < 0 || length > text->end - text->at)
        return NULL;
    *size = (size_t)length;
    text->at += length;
    return text->at - length;
}

static void take_sizes(cursor *text, octave_heading *heading) {
    int64_t *extent = heading->variable.shape.extent;
    if (heading->variable.kind == VARIABLE_TEXT) {
        take_string_extents(text, heading);
    } else if (heading->layout == RANGE) {
        take_range(text, heading);
    } else if (heading->layout == ROW_PERMUTATION) {
        heading->stored_count = extent[0] = extent[1] = take_count(text, "size");
        if (value_is(take_field(text, "orient"), "c"))
            heading->layout = COLUMN_PERMUTATION;
    } else if (heading->layout == TRIPLETS) {
        int64_t entries = take_count(text, "nnz");
        take_extents(text, heading);
        heading->stored_count = 3 * entries;
    } else {
        take_extents(text, heading);
        if (heading->layout == DIAGONAL)
            heading->stored_count = extent[0] < extent[1] ? extent[0] : extent[1];
    }
}

/* The first pattern that matches a type applies. */
static const struct octave_type {
    const char *pattern;
    variable_kind kind;
    octave_layout layout;
    bool has_sizes;
} types[] = {{"*sparse *matrix", VARIABLE_SPARSE, TRIPLETS, true},
             {"*diagonal matrix", VARIABLE_SPARSE, DIAGONAL, true},
             {"*permutation matrix", VARIABLE_SPARSE, ROW_PERMUTATION, true},
             {"*range", VARIABLE_SPARSE, RANGE, true},
             {"*matrix", VARIABLE_DENSE, BY_ROWS, true},
             {"*scalar", VARIABLE_DENSE, BY_ROWS, false},
             {"*bool", VARIABLE_DENSE, BY_ROWS, false},
             {"*string", VARIABLE_TEXT, BY_ROWS, true},
             {"*cell", VARIABLE_CELL, BY_ROWS, true},
             {"*struct", VARIABLE_OBJECT, BY_ROWS, false},
             {"*handle", VARIABLE_OBJECT, BY_ROWS, false},
             {"*", VARIABLE_OBJECT, BY_ROWS, false}};

octave_heading take_heading(cursor *text) {
    const char *value = take_field(text, "type");
    /* What `find` returns is wrapped around a matrix with a name of its own. */
    if (value_is(value, "lazy_index") || value_is(value, "global lazy_index"))
        value = take_field(text, "name") ? take_field(text, "type") : NULL;
    if (!value)
        return (octave_heading){0};
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(value, "\r\n"), value);
    const struct octave_type *type = types;
    while (type->pattern[1] && fnmatch(type->pattern, name, 0) != 0)
        type++;
    octave_heading heading = {{type->kind, strstr(name, "complex") != NULL, {2, {1, 1}}},
                              type->layout,
                              .stored_count = 1,
                              .is_single = strstr(name, "float") != NULL,
                              .is_known = type->pattern[1] != '\0'};
    if (type->has_sizes)
        take_sizes(text, &heading);
    if (heading.stored_count < 0 || heading.stored_count > text->end - text->at)
        heading.variable.kind = VARIABLE_DAMAGED;
    return heading;
}
