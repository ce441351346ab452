/* Text for a person. */
#ifndef C3L_CLI_FRAME_TEXT_H
#define C3L_CLI_FRAME_TEXT_H

#include <stdint.h>

/* Continues a line of standard output that has reached `column`, in lines that start at `indent`.
 */
void text_print_wrapped(int column, int indent, const char *text);

/* One row of a summary: a label, and a sentence wrapped beside it. */
__attribute__((format(printf, 2, 3))) void text_print_row(const char *label, const char *format,
                                                          ...);

typedef struct short_text {
    char text[64];
} short_text;

/* The start of a name with its ASCII letters in lower case, to look up in a list of words. */
short_text text_in_lower_case(const char *name);

/* The ending of a noun of which there are `count`. */
static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
