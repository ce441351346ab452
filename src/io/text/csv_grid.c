#include "io/text/csv_grid.h"

#include "io/text/csv_cells.h"
#include "io/texts.h"

#include <math.h>
#include <string.h>

/* The last row above the numbers. */
typedef struct heading {
    int64_t line, count;
    bool has_corner; /* its first cell stands over row labels, whatever they look like */
    bool names_columns, numbers_columns;
    io_error if_values; /* what is wrong with it, should it prove to be a row of values */
} heading;

typedef struct grid_reader {
    csv_grid *grid;
    csv_dialect dialect;
    heading above;
    int64_t margin; /* the cells to the left of the numbers */
    bool has_labels, labels_are_words;
    bool first_row_ascends; /* in integers, by one */
    int64_t integers;       /* cells with no decimal mark or exponent */
    size_t capacity;
    int64_t most; /* rows or columns */
} grid_reader;

static bool is_number(const char *text) {
    number parsed;
    return number_parse(text, &parsed);
}

/* Whether it is a number, or stands for one. */
static bool is_value(const char *text) {
    return *text && !csv_cell_is_name(text);
}

static int64_t leading_empty_cells(const csv_row *row) {
    int64_t count = 0;
    while (!*row->cells[count])
        count++;
    return count;
}

static int64_t count_cells(const csv_row *row, bool (*matches)(const char *)) {
    int64_t count = 0;
    for (int64_t i = 0; i < row->count; i++)
        count += matches(row->cells[i]);
    return count;
}

/* A row of values starts with a number, or with a label and then two numbers or no other word. */
static bool is_heading(const csv_row *row) {
    if (csv_row_numbers_columns(row))
        return true;
    int64_t first = leading_empty_cells(row);
    char *const *cell = row->cells + first;
    if (is_number(cell[0]) || (first + 2 < row->count && is_number(cell[1]) && is_number(cell[2])))
        return false;
    return count_cells(row, is_number) == 0 || count_cells(row, csv_cell_is_name) > 1;
}

static void note_heading(grid_reader *reader, const csv_row *row) {
    heading *above = &reader->above;
    above->line = row->line;
    above->numbers_columns = csv_row_numbers_columns(row);
    bool continues_corner = above->has_corner && above->count == row->count; /* a row of units */
    above->count = row->count;
    above->has_corner = continues_corner || above->numbers_columns ||
                        (leading_empty_cells(row) == 1 && row->count > 1);
    above->names_columns = above->numbers_columns || count_cells(row, is_value) == 0;
    if (above->names_columns || above->if_values.failure != IO_OK)
        return;
    csv_dialect dialect = reader->dialect;
    number parsed;
    int64_t column = leading_empty_cells(row);
    column += csv_cell_is_name(row->cells[column]);
    while (csv_cell_number(&dialect, row, column, &parsed, &above->if_values))
        column++;
}

/* Whether the first cell of the first row of values is an index, not a value. */
static bool is_numeric_label(const heading *above, const csv_row *row) {
    /* R's write.table names only the columns of values. */
    bool heading_is_short = above->names_columns && above->count > 1 &&
                            above->count == row->count - 1 && strcmp(row->cells[0], "1") == 0;
    return heading_is_short || (above->has_corner && above->count == row->count);
}

/* Now that the first row of values is known: was the row above rightly skipped? */
static bool check_heading(const heading *above, const csv_row *row, io_error *error) {
    if (above->count == row->count && !above->names_columns) {
        *error = above->if_values;
        return false;
    }
    bool lacks_column = above->has_corner && *row->cells[0] && above->count > row->count;
    if (lacks_column || (above->numbers_columns && (above->count != row->count || !*row->cells[0])))
        return REFUSE_LINE(error, above->line,
                           "it is ambiguous, as it heads the columns but line %lld is not a label "
                           "and a value for each; remove any heading and empty columns",
                           (long long)row->line);
    return true;
}

/* The row's length without the notes at its end: words, in columns that have a heading. */
static int64_t length_without_notes(const heading *above, const csv_row *row) {
    int64_t length = row->count;
    if (!above->names_columns || length > above->count)
        return length;
    while (length > 1 && !is_value(row->cells[length - 1]))
        length--;
    return length;
}

/* Takes the layout of every row from the first. */
static bool begin_values(grid_reader *reader, const csv_row *row, io_error *error) {
    const heading *above = &reader->above;
    if (!check_heading(above, row, error))
        return false;
    int64_t empty = leading_empty_cells(row);
    reader->labels_are_words = csv_cell_is_name(row->cells[empty]);
    reader->has_labels = reader->labels_are_words || (!empty && is_numeric_label(above, row));
    reader->margin = empty + reader->has_labels;
    int64_t columns = length_without_notes(above, row) - reader->margin;
    reader->grid->columns = columns > 0 ? columns : 1; /* a label needs a value after it */
    reader->grid->first_line = row->line;
    number first;
    reader->first_row_ascends = reader->margin == 0 && above->count != row->count &&
                                count_cells(row, csv_cell_is_integer) == row->count &&
                                number_parse(row->cells[0], &first) &&
                                csv_row_ascends(row, 0, first.value);
    return true;
}

static bool check_layout(const grid_reader *reader, const csv_row *row, io_error *error) {
    long long first_line = reader->grid->first_line;
    long long expected = reader->margin + reader->grid->columns;
    long long length = length_without_notes(&reader->above, row);
    /* A word where a value belongs gets its own message, from parsing. */
    if (row->count < expected || length > expected)
        return REFUSE_LINE(
            error, row->line,
            "the row has length %lld where line %lld has %lld; give every row the same "
            "number of values, and start a line of notes with #",
            length, first_line, expected);
    if (leading_empty_cells(row) < reader->margin - reader->has_labels)
        return REFUSE_LINE(error, first_line,
                           "it starts with an empty cell, unlike line %lld; fill the cell",
                           (long long)row->line);
    return true;
}

/* One word atop a column of numbers is more likely a slip than a label. */
static bool check_label(const grid_reader *reader, const csv_row *row, io_error *error) {
    if (!reader->labels_are_words || reader->above.has_corner ||
        !is_number(row->cells[reader->margin - 1]))
        return true;
    return REFUSE_LINE(error, reader->grid->first_line,
                       "it starts with text where line %lld has a number; correct the cell, or "
                       "start a line of notes with #",
                       (long long)row->line);
}

static bool reserve_row(grid_reader *reader, const csv_row *row, io_error *error) {
    csv_grid *grid = reader->grid;
    bool is_too_wide = grid->columns > reader->most;
    /* One row more may yet prove to be a header. */
    if (is_too_wide || grid->rows > reader->most)
        return REFUSE_LINE(error, row->line,
                           "the table has too many %s; the limit is %lld rows or columns",
                           is_too_wide ? "columns" : "rows", (long long)reader->most);
    size_t size = (size_t)((grid->rows + 1) * grid->columns) * sizeof *grid->values;
    return memory_reserve((void **)&grid->values, &reader->capacity, size, error);
}

static bool append_values(grid_reader *reader, const csv_row *row, io_error *error) {
    csv_grid *grid = reader->grid;
    /* A possible header's digits say nothing of the values' rounding. */
    bool may_be_header = grid->rows == 0 && reader->first_row_ascends;
    for (int64_t j = 0; j < grid->columns; j++) {
        number parsed;
        if (!csv_cell_number(&reader->dialect, row, reader->margin + j, &parsed, error))
            return false;
        grid->values[grid->rows * grid->columns + j] = parsed.value;
        reader->integers += !parsed.decimal_mark && !parsed.has_exponent;
        grid->has_zero_decimal |= parsed.last_place == -1 && parsed.value == floor(parsed.value);
        if (!may_be_header)
            tally_add(&grid->digits, parsed);
    }
    grid->rows++;
    return true;
}

static bool take_row(grid_reader *reader, const csv_row *row, io_error *error) {
    if (reader->grid->rows == 0 && is_heading(row)) {
        note_heading(reader, row);
        return true;
    }
    if (reader->grid->rows == 0 && !begin_values(reader, row, error))
        return false;
    return check_layout(reader, row, error) && check_label(reader, row, error) &&
           reserve_row(reader, row, error) && append_values(reader, row, error);
}

static bool refuse_empty(const heading *above, io_error *error) {
    if (above->if_values.failure == IO_OK)
        return REFUSE(error, "it holds no numbers; write one row of the matrix a line, with "
                             "commas, semicolons, tabs or spaces between the values");
    *error = above->if_values;
    return false;
}

/* pandas heads columns 0,1,2. Other runs, such as 101,102, stand out only above decimals. */
static bool may_have_header(const grid_reader *reader) {
    const csv_grid *grid = reader->grid;
    return reader->first_row_ascends && grid->rows > 1 &&
           (grid->values[0] == 0 || (grid->columns > 1 && reader->integers == grid->columns));
}

bool csv_grid_read(const char *path, csv_dialect dialect, int64_t most, csv_grid *grid,
                   io_error *error) {
    *grid = (csv_grid){0};
    grid_reader reader = {.grid = grid, .dialect = dialect, .most = most ? most : INT64_MAX};
    csv_reader *rows = csv_reader_open(path, dialect.separator, error);
    csv_row row = {0};
    bool is_read = rows && csv_reader_next(rows, &row, error);
    while (is_read && row.count > 0)
        is_read = take_row(&reader, &row, error) && csv_reader_next(rows, &row, error);
    csv_reader_close(rows);
    if (is_read && grid->rows == 0)
        return refuse_empty(&reader.above, error);
    grid->may_have_header = is_read && may_have_header(&reader);
    return is_read && csv_dialect_confirm(&reader.dialect, error);
}
