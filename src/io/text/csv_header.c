#include "io/text/csv_header.h"

#include "io/paths.h"
#include "io/text/csv_cells.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* A title may have a number or two in it, such as a date and a count. */
enum { MOST_ROWS_ABOVE = 1000, MOST_TITLES = 50, MOST_NUMBERS_IN_TITLE = 2 };

static bool check_file(const char *path, io_error *error) {
    struct stat status;
    if (path_has_extension(path, WORKBOOK_EXTENSIONS))
        return REFUSE(error, "a workbook cannot be read; save the sheet as CSV, and give that");
    if (stat(path, &status) != 0)
        return cannot_read(error, errno);
    return S_ISREG(status.st_mode) ||
           REFUSE(error, "a folder, pipe or device cannot be read as a table; give a file");
}

int csv_compare_names(const char *one, const char *other) {
    static const char gaps[] = " _-.";
    for (; *one && tolower((unsigned char)*one) == tolower((unsigned char)*other); one++, other++) {
        one += strspn(one + 1, gaps);
        other += strspn(other + 1, gaps);
    }
    return tolower((unsigned char)*one) - tolower((unsigned char)*other);
}

static bool has_key(const csv_row *row, const char *key) {
    for (int64_t i = 0; row->count > 1 && i < row->count; i++)
        if (csv_compare_names(row->cells[i], key) == 0)
            return true;
    return false;
}

/* numpy.savetxt writes its header as a comment. */
static void uncomment(csv_row *row, char separator) {
    row->cells[0] += strspn(row->cells[0], "# ");
    if (separator == ' ' && !*row->cells[0]) {
        row->cells++;
        row->count--;
    }
}

static bool adopt(csv_header *header, const csv_row *row, io_error *error) {
    io_texts_free(&header->names);
    header->line = row->line;
    header->has_names = true;
    header->is_quoted = row->is_quoted;
    for (int64_t i = 0; i < row->count; i++)
        if (!io_texts_append(&header->names, row->cells[i], error))
            return false;
    return true;
}

/* Takes the last row with the key before the values begin; a comment only if there is no other. */
static bool search_for_key(csv_reader *reader, const char *key, csv_header *header,
                           io_error *error) {
    bool is_plain = false;
    io_error ignored; /* the real reading reports it if it matters */
    csv_row row;
    csv_reader_show_comments(reader);
    for (int i = 0; i < MOST_ROWS_ABOVE && csv_reader_next(reader, &row, &ignored) && row.count;
         i++) {
        if (*row.cells[0] == '#' && !row.is_quoted)
            uncomment(&row, header->dialect.separator);
        int64_t numbers = row.is_comment ? 0 : csv_row_count(&row, CELL_NUMBER);
        if (has_key(&row, key) && !(is_plain && (row.is_comment || numbers > 0))) {
            is_plain = !row.is_comment;
            if (!adopt(header, &row, error))
                return false;
        } else if (numbers > (is_plain ? 0 : MOST_NUMBERS_IN_TITLE)) {
            break;
        }
    }
    return true;
}

static bool has_decimal(const char *text) {
    for (; text[0] && text[1]; text++)
        if (isdigit((unsigned char)text[0]) && text[1] == '.' && isdigit((unsigned char)text[2]))
            return true;
    return false;
}

/* A dash stands for a missing value; a longer run of them underlines a heading. None may name a
 * class, but it is no unit. */
static bool is_absent(const char *cell) {
    static const char *const WORDS[] = {"none", "nil", "missing", "offline", "error", "invalid"};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (strcasecmp(cell, WORDS[i]) == 0)
            return true;
    return strlen(cell) <= strlen("–") && !cell[strspn(cell, "-–—")];
}

static bool is_all_absent(const csv_row *row) {
    for (int64_t i = 0; i < row->count; i++)
        if (!is_absent(row->cells[i]) && !csv_cell_is_missing(row->cells[i]))
            return false;
    return true;
}

/* A row with no number may still be of values. NA,NA and -,- are. Right below a heading, so are
 * True,False, "about 1.5", and a row that starts with a date. */
static bool is_of_values(const csv_row *row, const csv_header *header) {
    if (csv_row_count(row, CELL_NUMBER) > 0)
        return !csv_row_numbers_columns(row);
    if (csv_row_count(row, CELL_MISSING) == row->count || (header->has_names && is_all_absent(row)))
        return true;
    if (row->count > header->names.count || row->line != header->line + 1)
        return false;
    return header->names.count > 1
               ? csv_row_count(row, CELL_WORD) == 0 || csv_cell_kind(row->cells[0]) == CELL_NUMERAL
               : has_decimal(row->cells[0]);
}

/* Titles may hold numbers, as in "Samples,100". They end at a heading, or at a row of another
 * length, that a row follows which starts with no name. Sets header->line to the last of them. */
static bool search_past_titles(csv_reader *reader, const char *key, csv_header *header,
                               io_error *error) {
    (void)key;
    csv_row row;
    csv_row title = {0}; /* the latest row with a number */
    int64_t heading_line = 0;
    for (int i = 0; i < MOST_TITLES && csv_reader_next(reader, &row, error) && row.count; i++) {
        if (csv_row_count(&row, CELL_NUMBER) == 0) {
            heading_line = row.line;
        } else if (csv_cell_is_name(row.cells[0])) {
            title = row;
        } else {
            bool has_ended = heading_line ? heading_line > title.line : title.count != row.count;
            header->line = has_ended ? title.line : 0;
            break;
        }
    }
    return true;
}

/* Takes the last row above the values, or the last but one if both are as long: names and units. */
static bool search_for_heading(csv_reader *reader, const char *key, csv_header *header,
                               io_error *error) {
    (void)key;
    csv_row row;
    while (csv_reader_next(reader, &row, error)) {
        if (row.count == 0)
            return header->has_names ||
                   REFUSE(error, "it is empty; write a header, and below it one row a line");
        if (row.line <= header->line)
            continue;
        if (is_of_values(&row, header))
            return true;
        if (row.count > 1 && row.count == header->names.count && row.line == header->line + 1)
            header->line = row.line;
        else if (!adopt(header, &row, error))
            return false;
    }
    return false;
}

static bool number_columns(csv_header *header, int64_t count, io_error *error) {
    io_texts_free(&header->names);
    header->has_names = false;
    for (int64_t i = 0; i < count; i++) {
        char name[NUMBER_TEXT_SIZE];
        *number_format((double)i + 1, name) = '\0';
        if (!io_texts_append(&header->names, name, error))
            return false;
    }
    return true;
}

/* R's write.table has no heading above its index. */
static bool head_index(csv_header *header, io_error *error) {
    io_texts names = header->names;
    header->names = (io_texts){0};
    bool ok = io_texts_append(&header->names, "", error);
    for (int64_t i = 0; ok && i < names.count; i++)
        ok = io_texts_append(&header->names, io_text(&names, i), error);
    io_texts_free(&names);
    return ok;
}

/* Without a key, one cell above a longer row is a title. */
static bool fit_names(csv_header *header, const csv_row *row, const char *key, io_error *error) {
    int64_t names = header->names.count;
    if (names > 0 && row->count == names + 1 &&
        (header->is_quoted ? row->is_quoted : !key && names > 1 && !strcmp(row->cells[0], "1")))
        return head_index(header, error);
    bool is_title = !key && names < row->count && (names == 1 || header->dialect.separator == ' ');
    return (names > 0 && !is_title) || number_columns(header, row->count, error);
}

static bool search_for_first_row(csv_reader *reader, const char *key, csv_header *header,
                                 io_error *error) {
    csv_row row;
    do {
        if (!csv_reader_next(reader, &row, error))
            row.count = 0; /* the real reading reports it */
    } while (row.count > 0 && row.line <= header->line);
    bool ok = fit_names(header, &row, key, error) &&
              (header->names.count > 0 || REFUSE(error, "a file changed while it was being read"));
    for (int64_t i = 0; ok && i < header->names.count; i++)
        ok = io_texts_append(&header->first_row, i < row.count ? row.cells[i] : "", error);
    return ok;
}

typedef bool (*header_search)(csv_reader *, const char *key, csv_header *, io_error *);

static bool search_file(header_search search, const char *path, const char *key, csv_header *header,
                        io_error *error) {
    csv_reader *reader = csv_reader_open(path, header->dialect.separator, error);
    bool is_searched = reader && search(reader, key, header, error);
    csv_reader_close(reader);
    return is_searched;
}

static bool find_without_key(const char *path, bool is_one_column, csv_header *header,
                             io_error *error) {
    if (!csv_dialect_detect(path, &header->dialect, error))
        return false;
    /* With one column no separator is at work, and so a comma is a decimal mark. */
    if (is_one_column && header->dialect.may_be_one_column)
        header->dialect.separator = ';';
    return search_file(search_past_titles, path, NULL, header, error) &&
           search_file(search_for_heading, path, NULL, header, error) &&
           search_file(search_for_first_row, path, NULL, header, error);
}

bool csv_header_find(const char *path, const char *key, bool is_one_column, csv_header *header,
                     io_error *error) {
    *header = (csv_header){0};
    if (!check_file(path, error))
        return false;
    bool is_word = key && csv_cell_kind(key) != CELL_NUMBER;
    for (const char *separator = "\t;, "; is_word && *separator && !header->line; separator++) {
        header->dialect.separator = *separator;
        if (!search_file(search_for_key, path, key, header, error))
            return false;
    }
    return header->line > 0 ? search_file(search_for_first_row, path, key, header, error)
                            : find_without_key(path, is_one_column, header, error);
}

void csv_header_free(csv_header *header) {
    io_texts_free(&header->names);
    io_texts_free(&header->first_row);
}
