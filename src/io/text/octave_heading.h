/* In Octave's text format each variable is a heading of lines such as "# name: A", "# type: matrix"
 * and "# rows: 2", and then its values. The parts of a struct or cell follow it as variables. */
#ifndef C3L_IO_TEXT_OCTAVE_HEADING_H
#define C3L_IO_TEXT_OCTAVE_HEADING_H

#include "io/formats.h"
#include "io/text/numbers.h"

/* A place in a text that ends in '\0', and whose strings may hold any byte. */
typedef struct cursor {
    const char *at, *end;
} cursor;

void skip_space(cursor *text);
void skip_line(cursor *text);
/* If the next line that is not blank is "# key: value", moves past it and returns the value, which
 * ends with that line; else NULL. */
const char *take_field(cursor *text, const char *key);
/* The same for a count; -1 if there is none. */
int64_t take_count(cursor *text, const char *key);
bool value_is(const char *value, const char *expected);

typedef enum octave_layout {
    BY_ROWS,
    BY_COLUMNS,
    DIAGONAL,
    TRIPLETS,
    ROW_PERMUTATION,
    COLUMN_PERMUTATION,
    RANGE
} octave_layout;

typedef struct octave_heading {
    variable_info variable;
    octave_layout layout;
    int64_t stored_count;          /* of the numbers that follow */
    double base, limit, increment; /* of a range */
    bool is_single, is_known;
} octave_heading;

/* Reads from the type to the first value. A string's width is that of its first row. */
octave_heading take_heading(cursor *text);
/* Moves past a row of a string of that heading, and returns its bytes; NULL if it is damaged. */
const char *take_string_row(cursor *text, const octave_heading *heading, size_t *size);
bool take_number(cursor *text, number *parsed, io_error *error);

#endif
