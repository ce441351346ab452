/* Octave's text format, which its `save` writes by default, gzipped or not. */
#ifndef C3L_IO_TEXT_OCTAVE_H
#define C3L_IO_TEXT_OCTAVE_H

#include "io/formats.h"

/* Whether the comments that the file opens with give a variable's name and type. Also true if
 * they cannot be unpacked, so that reading the file says why. */
bool octave_is_text(const char *path);

extern const format_reader octave_reader;

/* For a file that stands for one array: its only variable, or else the one called `name`, which may
 * be NULL. Reads the shape, the values or the texts, whichever is not NULL. */
bool octave_read_one(const char *path, const char *name, io_shape *shape, io_array *array,
                     io_texts *texts, io_error *error);

#endif
