#include "cli/frame/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 80, LABEL_WIDTH = 11 };

void text_print_wrapped(int column, int indent, const char *text) {
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < indent ? indent - column : column > 0;
        column += printf("%*s%.*s", gap, "", length, word);
        word += length;
    }
    putchar('\n');
}

short_text text_in_lower_case(const char *name) {
    short_text lower = {""};
    for (size_t i = 0; name[i] && i + 1 < sizeof lower.text; i++)
        lower.text[i] = (char)tolower((unsigned char)name[i]);
    return lower;
}

void text_print_row(const char *label, const char *format, ...) {
    char sentence[8192];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(sentence, sizeof sentence, format, values);
    va_end(values);
    text_print_wrapped(printf("%s", label), LABEL_WIDTH, sentence);
}
