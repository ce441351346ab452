#include "io/variables.h"

#include "io/arrays.h"
#include "io/failure.h"

#include "io/sparse.h"

#include <stdlib.h>
#include <string.h>

#define SAVE_PLAIN_MATRICES                                                                        \
    "structs, cells and objects such as ss models are not read; save plain matrices, as in "       \
    "[A, B, C] = ssdata(sys); save -v7 plant.mat A B C Q R"

static bool is_container(variable_info found) {
    return found.kind == VARIABLE_CELL || found.kind == VARIABLE_OBJECT;
}

bool variable_list(io_source *source, const char *name, size_t name_length, int64_t position,
                   variable_info found, io_error *error) {
    source_entry *entry = source_add_entry(source, name, name_length, position, error);
    if (!entry)
        return false;
    source_entry *first = source->entries;
    while (strcmp(first->name, entry->name) != 0)
        first++;
    if (first != entry) {
        free(entry->name);
        source->entry_count--;
    }
    first->position = position;
    first->variable = found;
    if (is_container(found))
        source->advice = SAVE_PLAIN_MATRICES;
    return true;
}

bool variables_check(const io_source *source, io_error *error) {
    for (int64_t i = 0; i < source->entry_count; i++) {
        variable_info found = source->entries[i].variable;
        if (!is_container(found) && found.kind != VARIABLE_TEXT)
            return true;
    }
    return !source->advice || REFUSE(error, "it holds no matrix: %s", source->advice);
}

c3l_array with_stack_first(c3l_array view) {
    return view.rank == 3 ? view_permuted(view, (const int[]){2, 0, 1}) : view;
}

static bool read_shape(variable_info found, io_shape *shape, io_error *error) {
    if (found.kind == VARIABLE_TEXT)
        return REFUSE_KIND(shape, error, "it holds text, not numbers; save a numeric matrix");
    if (is_container(found))
        return REFUSE_KIND(shape, error, "it is not a numeric matrix: " SAVE_PLAIN_MATRICES);
    if (found.kind != VARIABLE_DAMAGED && found.shape.rank > 3)
        return REFUSE_KIND(shape, error, TOO_MANY_AXES);
    if (found.kind == VARIABLE_DAMAGED || shape_count(found.shape) < 0)
        return REFUSE(error, SIZES_DISAGREE);
    *shape = shape_of(with_stack_first(view_dense(NULL, found.shape, COLUMN_MAJOR)));
    return true;
}

bool variable_read_shape(io_source *source, source_entry *entry, io_shape *shape, io_error *error) {
    (void)source;
    return read_shape(entry->variable, shape, error);
}

bool variable_check_real(variable_info found, io_error *error) {
    io_shape shape;
    return read_shape(found, &shape, error) && (!found.is_complex || REFUSE(error, COMPLEX_VALUES));
}

bool variable_check_text(variable_info found, bool is_in_cell, io_error *error) {
    if (found.kind == VARIABLE_DAMAGED || (found.shape.rank == 2 && shape_count(found.shape) < 0))
        return REFUSE(error, SIZES_DISAGREE);
    bool is_text = found.kind == VARIABLE_TEXT && !(is_in_cell && found.shape.extent[0] > 1);
    return (found.shape.rank == 2 && (is_text || (found.kind == VARIABLE_CELL && !is_in_cell))) ||
           REFUSE(error, "it is not a list of names; save a character matrix or a cell array of "
                         "character vectors, as cellstr makes of a string or categorical array");
}

static double element_at(stored_elements list, int64_t index) {
    double value = 0;
    elements_convert(list.type, (const char *)list.bytes + index * list.type.size, 1, &value);
    return value;
}

bool take_columns(io_shape shape, stored_elements starts, stored_elements rows,
                  stored_elements values, io_array *array, io_error *error) {
    if (shape.rank != 2 || starts.count != shape.extent[1] + 1 || element_at(starts, 0) != 0)
        return REFUSE(error, SIZES_DISAGREE);
    if (!sparse_allocate(array, shape, rows.count, error))
        return false;
    for (int64_t j = 0, k = 0; j < shape.extent[1]; j++) {
        double end = element_at(starts, j + 1);
        if (!(end >= (double)k && end <= (double)rows.count && end <= (double)values.count))
            return REFUSE(error, SIZES_DISAGREE);
        for (; k < (int64_t)end; k++) {
            double row = element_at(rows, k);
            if (!(row >= 0 && row < (double)shape.extent[0]))
                return REFUSE(error, SIZES_DISAGREE);
            sparse_add(&array->sparse, (int64_t)row, j, element_at(values, k));
        }
    }
    return true;
}

bool append_row(recoder *coder, const char *encoding, const void *bytes, size_t size,
                io_texts *texts, io_error *error) {
    if (!recode(coder, "UTF-8", encoding, bytes, size, error))
        return false;
    while (coder->size > 0 && coder->text[coder->size - 1] == ' ')
        coder->text[--coder->size] = '\0';
    return io_texts_append(texts, coder->text, error);
}

bool append_rows(recoder *coder, io_shape shape, stored_elements units, io_texts *texts,
                 io_error *error) {
    size_t rows = (size_t)shape.extent[0], width = (size_t)shape.extent[1];
    size_t unit = (size_t)units.type.size;
    if (shape_count(shape) == 0)
        return io_texts_append(texts, "", error);
    if (units.count != shape_count(shape) || unit > 4)
        return REFUSE(error, SIZES_DISAGREE);
    char *row = malloc(width * unit);
    bool is_taken = row || out_of_memory(error);
    for (size_t i = 0; is_taken && i < rows; i++) {
        for (size_t j = 0; j < width; j++)
            memcpy(row + j * unit, (const char *)units.bytes + (i + j * rows) * unit, unit);
        is_taken = append_row(coder, unicode_encoding(units.type.size, units.type.reversed), row,
                              width * unit, texts, error);
    }
    free(row);
    return is_taken;
}
