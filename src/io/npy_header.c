/* A header is a Python literal: {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), } */
#include "io/failure.h"
#include "io/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* NumPy itself loads no header that is longer. */
enum { MAX_HEADER_LENGTH = 10000 };

static bool malformed(io_error *error) {
    return REFUSE(error, "the .npy header is malformed: " DAMAGED);
}

/* Where the value of `key` starts; an empty text if there is none. */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

/* A string's size is in bytes. Records are of the kind 'V'. */
static bool parse_type(const char *text, element_type *type, io_error *error) {
    enum { MOST_CHARACTERS = 1 << 20 };
    *type = (element_type){.kind = 'V'};
    if (text[0] == '[')
        return true;
    if (strlen(text) < 4 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1]))
        return malformed(error);
    long size = strtol(text + 3, NULL, 10);
    type->kind = text[2];
    type->size = size > 0 && size <= MOST_CHARACTERS ? (int)size * (text[2] == 'U' ? 4 : 1) : 0;
    type->reversed = text[1] == (HOST_IS_LITTLE_ENDIAN ? '>' : '<');
    return true;
}

static bool parse_order(const char *text, array_order *order, io_error *error) {
    *order = strncmp(text, "True", 4) == 0 ? COLUMN_MAJOR : ROW_MAJOR;
    return *order == COLUMN_MAJOR || strncmp(text, "False", 5) == 0 || malformed(error);
}

static bool parse_shape(const char *text, io_shape *shape, io_error *error) {
    *shape = (io_shape){0};
    if (*text != '(')
        return malformed(error);
    text += 1 + strspn(text + 1, " ");
    while (isdigit((unsigned char)*text)) {
        if (shape->rank == 3)
            return REFUSE_KIND(shape, error, TOO_MANY_AXES);
        char *end = NULL;
        shape->extent[shape->rank++] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, "); /* Python 2 wrote 3L */
    }
    return *text == ')' || malformed(error);
}

/* Reads the magic string, the version and the dictionary's length, and counts their bytes. */
static bool read_preamble(byte_stream stream, int64_t *preamble_size, int64_t *length,
                          io_error *error) {
    unsigned char bytes[12] = {0};
    if (!stream.read(stream.handle, bytes, 8, error))
        return false;
    int version = bytes[6];
    if (memcmp(bytes, NPY_MAGIC, 6) != 0 || version < 1 || version > 3)
        return REFUSE(error, "it is not in NumPy's .npy format; save it with numpy.save or savez");
    *preamble_size = version == 1 ? 10 : 12;
    if (!stream.read(stream.handle, bytes + 8, (size_t)*preamble_size - 8, error))
        return false;
    *length = bytes[8] | bytes[9] << 8 | bytes[10] << 16 | (int64_t)bytes[11] << 24;
    return *length <= MAX_HEADER_LENGTH || malformed(error);
}

static bool read_header(byte_stream stream, npy_header *header, io_error *error) {
    char dictionary[MAX_HEADER_LENGTH + 1];
    int64_t preamble_size = 0;
    int64_t length = 0;
    if (!read_preamble(stream, &preamble_size, &length, error) ||
        !stream.read(stream.handle, dictionary, (size_t)length, error))
        return false;
    dictionary[length] = '\0';
    return parse_type(value_of(dictionary, "descr"), &header->type, error) &&
           parse_order(value_of(dictionary, "fortran_order"), &header->order, error) &&
           parse_shape(value_of(dictionary, "shape"), &header->shape, error) &&
           shape_check_fits(header->shape, header->type.kind == 'O' ? 0 : header->type.size,
                            stream.size - preamble_size - length, error);
}

/* An array of objects may well hold numbers. A single object, such as None or a dict, does not,
 * unless it is a sparse matrix, whose module its pickle names near the start. */
static bool refuse_objects(byte_stream stream, io_shape *shape, io_error *error) {
    enum { SHORTEST_SPARSE = 400 };
    char pickle[SHORTEST_SPARSE];
    if (shape->rank == 0 && !(stream.read(stream.handle, pickle, sizeof pickle, error) &&
                              memmem(pickle, sizeof pickle, "scipy.sparse", 12)))
        shape->rank = IO_NOT_NUMERIC;
    return REFUSE(error,
                  "it holds Python objects, not numbers; save a plain array, with .toarray() "
                  "for a sparse matrix (or use scipy.sparse.save_npz, into a folder), .astype(str) "
                  "for text, or else .astype(float)");
}

bool npy_read_header(byte_stream stream, npy_header *header, io_error *error) {
    if (!read_header(stream, header, error))
        return false;
    element_type type = header->type;
    if (type.kind == 'O')
        return refuse_objects(stream, &header->shape, error);
    if (type.kind == 'V')
        return REFUSE_KIND(&header->shape, error,
                           "it holds records; save each field as a plain array of numbers");
    if (strchr("USMm", type.kind))
        return REFUSE_KIND(&header->shape, error,
                           "it holds text or times, not numbers; save it with .astype(float)");
    return element_is_supported(type) || (type.kind == 'c' && type.size > 0) || malformed(error);
}

bool npy_read_text_header(byte_stream stream, npy_header *header, io_error *error) {
    return read_header(stream, header, error) &&
           ((strchr("US", header->type.kind) && header->type.size > 0) ||
            REFUSE(error, "it is not an array of strings; save it with .astype(str)"));
}
