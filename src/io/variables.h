/* MATLAB's and Octave's variables, whichever format holds them. A reader lists each with its kind
 * and shape, and looks no further into one that is not asked for. */
#ifndef C3L_IO_VARIABLES_H
#define C3L_IO_VARIABLES_H

#include "io/elements.h"
#include "io/formats.h"
#include "io/texts.h"

/* A later variable replaces an earlier one of its name, as when Octave loads an appended file. */
bool variable_list(io_source *source, const char *name, size_t name_length, int64_t position,
                   variable_info found, io_error *error);
/* Refuses a listed file that holds objects and no matrix. */
bool variables_check(const io_source *source, io_error *error);

/* The `read_shape` of each such format. */
bool variable_read_shape(io_source *source, source_entry *entry, io_shape *shape, io_error *error);
/* Refuses all but a real matrix or stack. */
bool variable_check_real(variable_info found, io_error *error);
/* Refuses all but a character matrix or cell array; in a cell, all but one row of characters. */
bool variable_check_text(variable_info found, bool is_in_cell, io_error *error);
c3l_array with_stack_first(c3l_array view);

typedef struct stored_elements {
    element_type type;
    const void *bytes;
    int64_t count;
} stored_elements;

/* Column j has entries starts[j] to starts[j + 1] - 1, and entry k lies in row rows[k]. */
bool take_columns(io_shape shape, stored_elements starts, stored_elements rows,
                  stored_elements values, io_array *array, io_error *error);

/* Appends a string to the list, without the spaces that pad it. */
bool append_row(recoder *coder, const char *encoding, const void *bytes, size_t size,
                io_texts *texts, io_error *error);
/* The same for each row of a column-major matrix of UTF-8, UTF-16 or UTF-32 units. */
bool append_rows(recoder *coder, io_shape shape, stored_elements units, io_texts *texts,
                 io_error *error);

#define SIZES_DISAGREE                                                                             \
    "it claims more than the file holds, or its sizes or checksum are wrong: " DAMAGED

#endif
