#include "io/text/csv_write.h"

#include "io/text/numbers.h"

#include <math.h>
#include <string.h>

static bool could_be_formula(const char *text) {
    char first = text[strspn(text, " \t\r\n")];
    number parsed;
    return first && strchr("=+-@", first) && !number_parse(text, &parsed);
}

/* Semicolons and tabs separate cells in some spreadsheets, and # starts a comment for others. */
static bool needs_quotes(const char *text) {
    size_t plain = strcspn(text, ",;\t\"\r\n");
    return text[plain] || text[0] == '#' || text[0] == ' ' || (plain > 0 && text[plain - 1] == ' ');
}

static void write_text(FILE *file, const char *text) {
    bool is_quoted = needs_quotes(text);
    if (is_quoted)
        putc_unlocked('"', file);
    if (could_be_formula(text))
        putc_unlocked('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    if (is_quoted)
        putc_unlocked('"', file);
}

static void write_cell(FILE *file, const table_column *column, int64_t row) {
    if (column->text) {
        write_text(file, column->text(column->source, row));
        return;
    }
    double value = ((const double *)column->numbers.data)[row * column->numbers.strides[0]];
    char digits[NUMBER_TEXT_SIZE];
    if (!isnan(value))
        fwrite_unlocked(digits, 1, (size_t)(number_format(value, digits) - digits), file);
}

void csv_write_table(FILE *file, const table_column *columns, int count, int64_t rows) {
    for (int i = 0; i < count; i++) {
        write_text(file, columns[i].name);
        putc_unlocked(i + 1 < count ? ',' : '\n', file);
    }
    for (int64_t row = 0; row < rows && !ferror_unlocked(file); row++)
        for (int i = 0; i < count; i++) {
            write_cell(file, &columns[i], row);
            putc_unlocked(i + 1 < count ? ',' : '\n', file);
        }
}
