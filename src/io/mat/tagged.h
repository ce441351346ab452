/* After its header, a file of version 5 to 7 is a row of elements: a tag (type and size), then the
 * bytes. A variable is one element, deflated or not, made of its flags, dimensions, name and
 * values. */
#ifndef C3L_IO_MAT_TAGGED_H
#define C3L_IO_MAT_TAGGED_H

#include "io/variables.h"

/* A variable, or the start of one, as it is once inflated. */
typedef struct mat_bytes {
    unsigned char *at;
    size_t size, capacity;
    bool reversed, is_damaged; /* as far as inflating it has shown */
} mat_bytes;

typedef struct tag {
    uint32_t type, size;
    size_t contents, next; /* offsets in the bytes */
} tag;

/* All zeros past the end. */
tag tag_at(const mat_bytes *bytes, size_t offset);

typedef struct mat_heading {
    variable_info variable;
    tag name, values; /* the name's type is 0 if it cannot be found */
    bool is_single, is_logical;
} mat_heading;

/* Needs the bytes only as far as the tag of the values. */
mat_heading heading_at(const mat_bytes *bytes, size_t offset);

/* Both take a whole variable. A dense one gives up its memory, to save a copy. */
bool take_numbers(mat_bytes *bytes, io_array *array, io_error *error);
bool take_texts(const mat_bytes *bytes, io_texts *texts, io_error *error);

#endif
