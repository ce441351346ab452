#include "io/text/octave.h"

#include "io/gzip.h"
#include "io/sparse.h"
#include "io/text/lines.h"
#include "io/text/octave_heading.h"
#include "io/text/rounding.h"
#include "io/variables.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool octave_is_text(const char *path) {
    char start[4096];
    int64_t size = 0;
    io_error unused;
    FILE *file = open_unpacked(path, &size, &unused);
    if (!file)
        return false;
    size_t length = fread(start, 1, sizeof start - 1, file);
    bool is_unreadable = ferror(file);
    (void)fclose(file);
    if (is_unreadable)
        return true;
    start[length] = '\0';
    cursor text = {start + byte_order_mark_length(start), start + length};
    if (strncmp(text.at, "# Created by Octave", 19) == 0 && strstr(text.at, "\n# name: "))
        return true;
    for (; !take_field(&text, "name"); skip_line(&text))
        if (*text.at != '#')
            return false;
    return take_heading(&text).is_known;
}

/* The whole text, which is the source's state. Its length is kept as the source's size. */
static bool load(io_source *source, io_error *error) {
    enum { CHUNK = 1 << 16 };
    FILE *file = open_unpacked(source->path, &source->file_size, error);
    if (!file)
        return false;
    size_t size = 0, capacity = 0;
    bool is_read = true;
    while (is_read && !feof(file)) {
        is_read = memory_reserve(&source->state, &capacity, size + CHUNK + 1, error);
        if (is_read) {
            size += fread((char *)source->state + size, 1, CHUNK, file);
            ((char *)source->state)[size] = '\0';
            is_read = !ferror(file) || cannot_read(error, errno);
        }
    }
    (void)fclose(file);
    source->file_size = (int64_t)size;
    return is_read;
}

static cursor cursor_at(const io_source *source, int64_t position) {
    const char *start = source->state;
    return (cursor){start + position, start + source->file_size};
}

static bool fail_at(const io_source *source, cursor text, io_error *error) {
    int64_t line = 1;
    for (const char *at = source->state; at < text.at; at++)
        line += *at == '\n';
    return FAIL_AT_LINE(error, line);
}

/* A string may hold lines that look like headings, so it is passed by its length. */
static bool skip_string(cursor *text, const octave_heading *heading) {
    size_t size = 0;
    int64_t rows = heading->layout == BY_COLUMNS ? 1 : heading->variable.shape.extent[0];
    while (rows > 0 && take_string_row(text, heading, &size))
        rows--;
    return rows == 0;
}

/* Outside a string, "length" counts the named parts of a struct, object or function handle. They
 * are not variables, though a field may well be called A. */
static bool list_variables(io_source *source, cursor *text, io_error *error) {
    int64_t parts = 0;
    while (text->at < text->end && parts <= text->end - text->at) {
        int64_t length = take_count(text, "length");
        parts += length > 0 ? length : 0;
        const char *name = take_field(text, "name");
        if (!name) {
            if (length < 0)
                skip_line(text);
            continue;
        }
        int64_t position = text->at - (const char *)source->state;
        octave_heading heading = take_heading(text);
        if (heading.variable.kind == VARIABLE_TEXT && !skip_string(text, &heading))
            return REFUSE(error, SIZES_DISAGREE);
        if (value_is(name, "<cell-element>"))
            continue;
        if (parts > 0)
            parts--;
        else if (!variable_list(source, name, strcspn(name, "\r\n"), position, heading.variable,
                                error))
            return false;
    }
    bool is_whole = parts == 0 && source->file_size > 0 && text->end[-1] == '\n';
    return is_whole || REFUSE(error, "it ends early: " DAMAGED);
}

static bool list_file(io_source *source, io_error *error) {
    if (!load(source, error))
        return false;
    cursor text = cursor_at(source, (int64_t)byte_order_mark_length(source->state));
    return list_variables(source, &text, error) || fail_at(source, text, error);
}

static bool open_octave(io_source *source, io_error *error) {
    return list_file(source, error) && variables_check(source, error);
}

static void close_octave(io_source *source) {
    free(source->state);
}

/* From 0, though the file counts from 1. */
static bool take_index(cursor *text, int64_t extent, int64_t *index, io_error *error) {
    number parsed;
    if (!take_number(text, &parsed, error))
        return false;
    if (!(parsed.value >= 1 && parsed.value <= (double)extent) ||
        parsed.value != floor(parsed.value))
        return REFUSE(error, "%g is not an index from 1 to %lld: " DAMAGED, parsed.value,
                      (long long)extent);
    *index = (int64_t)parsed.value - 1;
    return true;
}

/* Reads the k-th entry that is stored, and its place in a column-major matrix. */
static bool take_entry(cursor *text, const octave_heading *heading, int64_t k, int64_t *place,
                       number *value, io_error *error) {
    const int64_t *extent = heading->variable.shape.extent;
    octave_layout layout = heading->layout;
    int64_t row = k, column = layout == BY_COLUMNS ? 0 : k;
    if (layout == BY_ROWS) {
        row = k / extent[1];
        column = k % extent[1];
    }
    bool has_row = layout == TRIPLETS || layout == COLUMN_PERMUTATION;
    bool has_column = layout == TRIPLETS || layout == ROW_PERMUTATION;
    if ((has_row && !take_index(text, extent[0], &row, error)) ||
        (has_column && !take_index(text, extent[1], &column, error)))
        return false;
    *place = row + column * extent[0];
    *value = (number){.value = 1};
    return has_row != has_column || take_number(text, value, error);
}

static bool take_values(cursor *text, const octave_heading *heading, io_array *array,
                        io_error *error) {
    digit_tally digits = {0};
    int64_t count = heading->stored_count / (heading->layout == TRIPLETS ? 3 : 1);
    for (int64_t k = 0, place = 0; k < count; k++) {
        number parsed;
        if (!take_entry(text, heading, k, &place, &parsed, error))
            return false;
        int64_t rows = heading->variable.shape.extent[0];
        if (array->sparse.values)
            sparse_add(&array->sparse, place % rows, place / rows, parsed.value);
        else
            ((double *)array->view.data)[place] = parsed.value;
        tally_add(&digits, parsed);
    }
    if (heading->is_single)
        element_set_rounding(FLOAT32, array);
    else
        tally_set_rounding(&digits, array);
    skip_space(text);
    return text->at == text->end || *text->at == '#' ||
           REFUSE(error, "it has more numbers than its heading claims: " DAMAGED);
}

static void fill_range(const octave_heading *range, double *values) {
    for (int64_t i = 0; i < range->variable.shape.extent[1]; i++) {
        double value = range->base + (double)i * range->increment;
        values[i] = (value - range->limit) * range->increment > 0 ? range->limit : value;
    }
}

static bool read_octave(io_source *source, source_entry *entry, io_array *array, io_error *error) {
    cursor text = cursor_at(source, entry->position);
    octave_heading heading = take_heading(&text);
    if (!variable_check_real(heading.variable, error))
        return false;
    io_shape shape = heading.variable.shape;
    bool is_listed = heading.layout == TRIPLETS || heading.layout == DIAGONAL;
    int64_t count = heading.stored_count / (heading.layout == TRIPLETS ? 3 : 1);
    if (is_listed ? !sparse_allocate(array, shape, count, error)
                  : !array_allocate(array, shape, COLUMN_MAJOR, error))
        return false;
    array->view = with_stack_first(array->view);
    if (heading.layout == RANGE)
        fill_range(&heading, (double *)array->view.data);
    return take_values(&text, &heading, array, error) || fail_at(source, text, error);
}

static bool take_rows(cursor *text, const octave_heading *heading, recoder *coder, io_texts *texts,
                      io_error *error) {
    if (heading->variable.shape.extent[0] == 0)
        return io_texts_append(texts, "", error);
    for (int64_t i = 0; i < heading->variable.shape.extent[0]; i++) {
        size_t size = 0;
        const char *row = heading->layout == BY_ROWS ? take_string_row(text, heading, &size) : NULL;
        if (!row)
            return REFUSE(error, SIZES_DISAGREE);
        if (!append_row(coder, "UTF-8", row, size, texts, error))
            return false;
    }
    return true;
}

static bool take_cells(cursor *text, const octave_heading *array, recoder *coder, io_texts *texts,
                       io_error *error) {
    for (int64_t i = 0; i < array->stored_count; i++) {
        if (!value_is(take_field(text, "name"), "<cell-element>"))
            return REFUSE(error, SIZES_DISAGREE);
        octave_heading cell = take_heading(text);
        if (!variable_check_text(cell.variable, true, error) ||
            !take_rows(text, &cell, coder, texts, error))
            return false;
    }
    return true;
}

static bool read_octave_texts(io_source *source, source_entry *entry, io_texts *texts,
                              io_error *error) {
    cursor text = cursor_at(source, entry->position);
    octave_heading heading = take_heading(&text);
    recoder coder = {0};
    bool is_read = variable_check_text(heading.variable, false, error) &&
                   (heading.variable.kind == VARIABLE_CELL ? take_cells : take_rows)(
                       &text, &heading, &coder, texts, error);
    recoder_free(&coder);
    return is_read;
}

const format_reader octave_reader = {open_octave, variable_read_shape, read_octave, close_octave,
                                     .read_texts = read_octave_texts};

static source_entry *choose_variable(const io_source *source, const char *name, io_error *error) {
    for (int64_t i = 0; i < source->entry_count; i++)
        if (source->entry_count == 1 || (name && strcmp(source->entries[i].name, name) == 0))
            return &source->entries[i];
    failure_set(error, IO_BAD_INPUT, "it holds %lld of Octave's variables; save one to a file",
                (long long)source->entry_count);
    return NULL;
}

bool octave_read_one(const char *path, const char *name, io_shape *shape, io_array *array,
                     io_texts *texts, io_error *error) {
    io_source *source = calloc(1, sizeof *source);
    if (!source)
        return out_of_memory(error);
    *source = (io_source){.reader = &octave_reader, .path = strdup(path)};
    bool is_open = source->path ? list_file(source, error) : out_of_memory(error);
    source_entry *entry = is_open ? choose_variable(source, name, error) : NULL;
    bool is_read =
        entry && (!shape || variable_read_shape(source, entry, shape, error)) &&
        (!array || (read_octave(source, entry, array, error) && sparse_expand(array, error))) &&
        (!texts || read_octave_texts(source, entry, texts, error));
    io_close(source);
    return is_read;
}
