#include "io/mat/tagged.h"

#include "io/arrays.h"
#include "io/failure.h"
#include "io/mat/module.h"

#include <matio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t word_at(const mat_bytes *bytes, size_t offset) {
    uint32_t word = 0;
    if (offset + sizeof word <= bytes->size)
        memcpy(&word, bytes->at + offset, sizeof word);
    return bytes->reversed ? __builtin_bswap32(word) : word;
}

tag tag_at(const mat_bytes *bytes, size_t offset) {
    uint32_t first = word_at(bytes, offset);
    if (first >> 16) /* up to four bytes are packed into the tag */
        return (tag){first & 0xffff, first >> 16, offset + 4, offset + MAT_TAG_SIZE};
    uint32_t size = word_at(bytes, offset + 4);
    size_t contents = offset + MAT_TAG_SIZE;
    return (tag){first, size, contents, contents + ((size_t)size + 7) / 8 * 8};
}

/* Of size 0 if it is neither a number nor a unit of text. */
static element_type type_of(const mat_bytes *bytes, tag element) {
    static const struct {
        char kind;
        int size;
    } types[] = {[MAT_T_INT8] = {'i', 1},   [MAT_T_UINT8] = {'u', 1},  [MAT_T_INT16] = {'i', 2},
                 [MAT_T_UINT16] = {'u', 2}, [MAT_T_INT32] = {'i', 4},  [MAT_T_UINT32] = {'u', 4},
                 [MAT_T_INT64] = {'i', 8},  [MAT_T_UINT64] = {'u', 8}, [MAT_T_SINGLE] = {'f', 4},
                 [MAT_T_DOUBLE] = {'f', 8}, [MAT_T_UTF8] = {'u', 1},   [MAT_T_UTF16] = {'u', 2},
                 [MAT_T_UTF32] = {'u', 4}};
    uint32_t type = element.type <= MAT_T_UTF32 ? element.type : 0;
    return (element_type){types[type].kind, types[type].size, bytes->reversed};
}

/* None, if the element is of no such type or is cut short. */
static stored_elements contents_of(const mat_bytes *bytes, tag element) {
    element_type type = type_of(bytes, element);
    if (type.size == 0 || element.contents + element.size > bytes->size)
        return (stored_elements){0};
    return (stored_elements){type, bytes->at + element.contents,
                             element.size / (uint32_t)type.size};
}

static variable_kind kind_of(const mat_bytes *bytes, uint32_t class, const mat_heading *heading) {
    if (class == MAT_C_CHAR)
        return VARIABLE_TEXT;
    if (class == MAT_C_CELL)
        return VARIABLE_CELL;
    /* Octave gives a sparse logical matrix the class of a dense one; its row indices come first. */
    if (class == MAT_C_SPARSE ||
        (class == MAT_C_UINT8 && heading->is_logical && heading->values.type == MAT_T_INT32))
        return VARIABLE_SPARSE;
    if (class < MAT_C_DOUBLE || class > MAT_C_UINT64)
        return class ? VARIABLE_OBJECT : VARIABLE_DAMAGED;
    io_shape shape = heading->variable.shape;
    if (shape.rank > 3)
        return VARIABLE_DENSE;
    int64_t count = shape_count(shape), size = type_of(bytes, heading->values).size;
    bool is_filled = count * size == heading->values.size && (size > 0 || count == 0);
    return is_filled ? VARIABLE_DENSE : VARIABLE_DAMAGED;
}

mat_heading heading_at(const mat_bytes *bytes, size_t offset) {
    tag whole = tag_at(bytes, offset), flags = tag_at(bytes, whole.contents);
    uint32_t bits = word_at(bytes, flags.contents), class = bits & 0xff;
    /* An object of a classdef, such as a string, table or ss model, has no dimensions. */
    tag dimensions = class == MAT_C_OPAQUE ? (tag){.next = flags.next} : tag_at(bytes, flags.next);
    tag name = tag_at(bytes, dimensions.next);
    if (whole.type != MAT_T_MATRIX || type_of(bytes, name).size != 1 || name.next > bytes->size ||
        name.contents + name.size > name.next)
        return (mat_heading){0};
    mat_heading heading = {.variable.is_complex = bits & MAT_F_COMPLEX,
                           .name = name,
                           .values = tag_at(bytes, name.next),
                           .is_single = class == MAT_C_SINGLE,
                           .is_logical = bits & MAT_F_LOGICAL};
    io_shape *shape = &heading.variable.shape;
    shape->rank = (int)(dimensions.size / 4);
    for (size_t axis = 0; axis < 3 && axis < dimensions.size / 4; axis++)
        shape->extent[axis] = word_at(bytes, dimensions.contents + 4 * axis);
    heading.variable.kind = bytes->is_damaged ? VARIABLE_DAMAGED : kind_of(bytes, class, &heading);
    return heading;
}

static bool take_sparse(const mat_bytes *bytes, mat_heading heading, io_array *array,
                        io_error *error) {
    tag starts = tag_at(bytes, heading.values.next), values = tag_at(bytes, starts.next);
    stored_elements rows = contents_of(bytes, heading.values);
    /* MATLAB stores a logical value in one byte, and may tag it as a double all the same. */
    if (heading.is_logical && values.size <= rows.count)
        values.type = MAT_T_UINT8;
    return take_columns(heading.variable.shape, contents_of(bytes, starts), rows,
                        contents_of(bytes, values), array, error);
}

static bool take_dense(mat_bytes *bytes, mat_heading heading, io_array *array, io_error *error) {
    stored_elements stored = contents_of(bytes, heading.values);
    if (stored.count != shape_count(heading.variable.shape))
        return REFUSE(error, SIZES_DISAGREE);
    if (stored.count > 0)
        memmove(bytes->at, stored.bytes, heading.values.size);
    double *values = realloc(bytes->at, (size_t)(stored.count + 1) * sizeof *values);
    if (!values)
        return out_of_memory(error);
    bytes->at = (unsigned char *)values;
    if (!element_is_double(stored.type))
        elements_convert(stored.type, values, stored.count, values);
    array->view = with_stack_first(view_dense(values, heading.variable.shape, COLUMN_MAJOR));
    *bytes = (mat_bytes){0};
    return true;
}

bool take_numbers(mat_bytes *bytes, io_array *array, io_error *error) {
    mat_heading heading = heading_at(bytes, 0);
    if (!variable_check_real(heading.variable, error))
        return false;
    if (heading.is_single)
        element_set_rounding(FLOAT32, array);
    return heading.variable.kind == VARIABLE_SPARSE ? take_sparse(bytes, heading, array, error)
                                                    : take_dense(bytes, heading, array, error);
}

static bool take_rows(const mat_bytes *bytes, mat_heading heading, recoder *coder, io_texts *texts,
                      io_error *error) {
    io_shape shape = heading.variable.shape;
    stored_elements units = contents_of(bytes, heading.values);
    if (heading.values.type != MAT_T_UTF8 || units.count == shape_count(shape))
        return append_rows(coder, shape, units, texts, error);
    /* SciPy's dimensions count characters, where Octave's count their bytes. */
    recoder wide = {0};
    bool is_taken = recode(&wide, HOST_UTF32, "UTF-8", units.bytes, (size_t)units.count, error);
    units = (stored_elements){{'u', 4, false}, wide.text, (int64_t)wide.size / 4};
    is_taken = is_taken && append_rows(coder, shape, units, texts, error);
    recoder_free(&wide);
    return is_taken;
}

static bool take_cells(const mat_bytes *bytes, mat_heading array, recoder *coder, io_texts *texts,
                       io_error *error) {
    size_t offset = array.name.next;
    for (int64_t left = shape_count(array.variable.shape); left > 0; left--) {
        mat_heading cell = heading_at(bytes, offset);
        if (!variable_check_text(cell.variable, true, error) ||
            !take_rows(bytes, cell, coder, texts, error))
            return false;
        offset = cell.values.next;
    }
    return true;
}

bool take_texts(const mat_bytes *bytes, io_texts *texts, io_error *error) {
    mat_heading heading = heading_at(bytes, 0);
    recoder coder = {0};
    bool is_taken = variable_check_text(heading.variable, false, error) &&
                    (heading.variable.kind == VARIABLE_CELL ? take_cells : take_rows)(
                        bytes, heading, &coder, texts, error);
    recoder_free(&coder);
    return is_taken;
}
