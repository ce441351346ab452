#include "io/text/market.h"

#include "io/sparse.h"
#include "io/text/lines.h"
#include "io/text/rounding.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 6 };

typedef struct market_file {
    line_reader lines;
    char *words[MAX_WORDS]; /* of the current line */
    int word_count;         /* 0 at the end of the file */

    bool is_sparse, is_pattern, is_complex;
    int mirror; /* the factor from an entry to the one across the diagonal; 0 if general */
    int64_t rows, columns, stored_count;
    digit_tally digits;
} market_file;

/* Skips blank lines, and comments once the banner is read. */
static bool next_words(market_file *file, bool skips_comments, io_error *error) {
    file->word_count = 0;
    while (file->word_count == 0) {
        if (!lines_next(&file->lines, error))
            return false;
        if (!file->lines.text)
            return true;
        char *rest = NULL;
        char *word = strtok_r(file->lines.text, " \t", &rest);
        if (word && skips_comments && word[0] == '%')
            continue;
        for (; word && file->word_count < MAX_WORDS; word = strtok_r(NULL, " \t", &rest))
            file->words[file->word_count++] = word;
    }
    return true;
}

static bool word_is(const market_file *file, int position, const char *expected) {
    return position < file->word_count && strcasecmp(file->words[position], expected) == 0;
}

static bool read_banner(market_file *file, io_error *error) {
    if (!next_words(file, false, error))
        return false;
    file->is_complex = word_is(file, 3, "complex");
    file->is_sparse = word_is(file, 2, "coordinate");
    file->is_pattern = file->is_sparse && word_is(file, 3, "pattern");
    file->mirror = word_is(file, 4, "symmetric") || word_is(file, 4, "hermitian");
    file->mirror -= word_is(file, 4, "skew-symmetric");
    bool is_real = word_is(file, 3, "real") || word_is(file, 3, "double") ||
                   word_is(file, 3, "integer") || word_is(file, 3, "unsigned-integer");
    if (word_is(file, 0, "%%MatrixMarket") && word_is(file, 1, "matrix") &&
        (file->is_sparse || word_is(file, 2, "array")) &&
        (is_real || file->is_pattern || file->is_complex) &&
        (file->mirror || word_is(file, 4, "general")))
        return true;
    return REFUSE_LINE(error, 1,
                       "it is not a Matrix Market banner; start the file with one such as "
                       "%%%%MatrixMarket matrix coordinate real general");
}

static bool parse_count(const char *text, int64_t *count) {
    char *end = NULL;
    *count = strtoll(text, &end, 10);
    return !*end && *count >= 0;
}

/* A dense file lists each column from the top, or only what mirroring does not give. */
static int64_t first_stored_row(const market_file *file, int64_t column) {
    return file->mirror ? column + (file->mirror < 0) : 0;
}

static io_shape matrix_shape(const market_file *file) {
    return (io_shape){2, {file->rows, file->columns}};
}

static bool check_size(market_file *file, io_error *error) {
    if (file->mirror && file->rows != file->columns)
        return REFUSE(error, "a symmetric matrix must be square; correct the size or the banner");
    if (!shape_check_fits(matrix_shape(file), 0, 0, error))
        return false;
    if (!file->is_sparse)
        file->stored_count = file->mirror ? file->rows * (file->rows + file->mirror) / 2
                                          : file->rows * file->columns;
    /* A number takes at least a digit and a line ending. */
    return shape_check_fits((io_shape){1, {file->stored_count}}, 2, file->lines.file_size, error);
}

static bool read_size(market_file *file, io_error *error) {
    if (!next_words(file, true, error))
        return false;
    if (file->word_count != (file->is_sparse ? 3 : 2) ||
        !parse_count(file->words[0], &file->rows) || !parse_count(file->words[1], &file->columns) ||
        (file->is_sparse && !parse_count(file->words[2], &file->stored_count)))
        return REFUSE_LINE(error, file->lines.number, "expected the numbers of %s: " DAMAGED,
                           file->is_sparse ? "rows, columns and entries" : "rows and columns");
    return check_size(file, error) || FAIL_AT_LINE(error, file->lines.number);
}

static bool open_market(market_file *file, const char *path, io_error *error) {
    return lines_open(&file->lines, path, error) && read_banner(file, error) &&
           read_size(file, error);
}

/* From 0, though the file counts from 1. */
typedef struct position {
    int64_t row, column;
} position;

static bool parse_position(const market_file *file, position *at, io_error *error) {
    int64_t row = 0, column = 0;
    if (!parse_count(file->words[0], &row) || !parse_count(file->words[1], &column) || row < 1 ||
        row > file->rows || column < 1 || column > file->columns)
        return REFUSE(error,
                      "(%.30s, %.30s) is not a position in the %lld x %lld matrix; count rows and "
                      "columns from 1",
                      file->words[0], file->words[1], (long long)file->rows,
                      (long long)file->columns);
    *at = (position){row - 1, column - 1};
    return at->row >= first_stored_row(file, at->column) ||
           REFUSE(error, "a symmetric file lists only the lower triangle; remove this entry, or "
                         "write 'general' in the banner");
}

static bool parse_value(market_file *file, double *value, io_error *error) {
    const char *text = file->is_pattern ? "1" : file->words[file->word_count - 1];
    number parsed;
    if (!number_parse(text, &parsed) || parsed.decimal_mark == ',') {
        number_explain(text, error);
        return false;
    }
    tally_add(&file->digits, parsed);
    *value = parsed.value;
    return true;
}

static void place(io_array *array, int64_t row, int64_t column, double value) {
    if (array->sparse.values)
        sparse_add(&array->sparse, row, column, value);
    else
        ((double *)array->view.data)[row + column * array->view.shape[0]] = value;
}

/* A sparse file's line sets `at`. Entries that repeat a position add up, as in SciPy. */
static bool add_entry(market_file *file, position at, io_array *array, io_error *error) {
    int expected = (file->is_sparse ? 2 : 0) + (file->is_pattern ? 0 : 1);
    if (file->word_count == 0)
        return REFUSE(error, "it ends before the %lld entries that the header claims: " DAMAGED,
                      (long long)file->stored_count);
    if (file->word_count != expected)
        return REFUSE(error, "an entry is a line of %d number%s; correct the line or the banner",
                      expected, expected > 1 ? "s" : "");
    double value = 0;
    if ((file->is_sparse && !parse_position(file, &at, error)) || !parse_value(file, &value, error))
        return false;
    place(array, at.row, at.column, value);
    if (file->mirror && at.row != at.column)
        place(array, at.column, at.row, file->mirror * value);
    return true;
}

static position next_dense_position(const market_file *file, position at) {
    if (at.row + 1 < file->rows)
        return (position){at.row + 1, at.column};
    return (position){first_stored_row(file, at.column + 1), at.column + 1};
}

static bool read_entries(market_file *file, io_array *array, io_error *error) {
    position at = {first_stored_row(file, 0), 0};
    for (int64_t i = 0; i < file->stored_count; i++, at = next_dense_position(file, at)) {
        if (!next_words(file, true, error))
            return false;
        if (!add_entry(file, at, array, error))
            return FAIL_AT_LINE(error, file->lines.number);
    }
    if (!next_words(file, true, error))
        return false;
    return file->word_count == 0 ||
           REFUSE_LINE(error, file->lines.number,
                       "there are more than the %lld entries that the header claims; correct it",
                       (long long)file->stored_count);
}

static bool allocate_entries(const market_file *file, io_array *array, io_error *error) {
    int64_t most = file->stored_count * (file->mirror ? 2 : 1);
    return file->is_sparse ? sparse_allocate(array, matrix_shape(file), most, error)
                           : array_allocate(array, matrix_shape(file), COLUMN_MAJOR, error) != NULL;
}

bool market_read_shape(const char *path, io_shape *shape, bool *is_sparse, io_error *error) {
    market_file file = {0};
    bool is_read = open_market(&file, path, error);
    *is_sparse = file.is_sparse;
    *shape = matrix_shape(&file);
    lines_close(&file.lines);
    return is_read;
}

bool market_read(const char *path, io_array *array, io_error *error) {
    market_file file = {0};
    bool is_read = open_market(&file, path, error) &&
                   (!file.is_complex || REFUSE_LINE(error, 1, COMPLEX_VALUES)) &&
                   allocate_entries(&file, array, error) && read_entries(&file, array, error);
    tally_set_rounding(&file.digits, array);
    lines_close(&file.lines);
    return is_read;
}
