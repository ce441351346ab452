#include "io/text/csv_matrix.h"

#include "io/arrays.h"
#include "io/text/csv_grid.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Rows like 0,5 are two integers or one decimal, and a first row 0,1,2 is values or a header. */
enum { AS_SEPARATED, AS_DECIMALS, GRIDS, MOST_READINGS = 2 * GRIDS };

typedef struct reading {
    int grid;
    bool has_header;
} reading;

typedef struct text_matrix {
    csv_grid grids[GRIDS]; /* their values are NULL once they have been handed out */
    reading readings[MOST_READINGS];
    int count, current;
    int fitting, rival; /* in the first combination that fits, and in another */
    bool has_semicolons;
} text_matrix;

typedef struct text_folder {
    bool has_choice; /* table_choose_readings has been called */
    text_matrix matrices[];
} text_folder;

static void add_readings(text_matrix *matrix, int grid) {
    matrix->readings[matrix->count++] = (reading){grid, false};
    if (matrix->grids[grid].may_have_header)
        matrix->readings[matrix->count++] = (reading){grid, true};
}

static void free_grids(text_matrix *matrix) {
    for (int i = 0; i < GRIDS; i++) {
        free(matrix->grids[i].values);
        matrix->grids[i].values = NULL;
    }
}

static bool find_readings(const source_entry *entry, text_matrix *matrix, io_error *error) {
    csv_dialect dialect;
    io_error unused;
    free_grids(matrix);
    matrix->count = 0;
    if (!csv_dialect_detect(entry->file, &dialect, error))
        return false;
    if (csv_grid_read(entry->file, dialect, entry->most, &matrix->grids[AS_SEPARATED], error))
        add_readings(matrix, AS_SEPARATED);
    matrix->has_semicolons = dialect.separates_numbers && dialect.separator == ';';
    dialect.separator = ';';
    if (dialect.may_be_one_column &&
        csv_grid_read(entry->file, dialect, entry->most, &matrix->grids[AS_DECIMALS], &unused))
        add_readings(matrix, AS_DECIMALS);
    return matrix->count > matrix->current || (matrix->count > 0 && REFUSE(error, DAMAGED));
}

static io_shape shape_as(const text_matrix *matrix, int index) {
    reading chosen = matrix->readings[index];
    const csv_grid *grid = &matrix->grids[chosen.grid];
    return (io_shape){2, {grid->rows - chosen.has_header, grid->columns}};
}

static bool refuse_readings(const text_matrix *matrix, int one, int other, io_error *error) {
    io_shape first = shape_as(matrix, one);
    io_shape second = shape_as(matrix, other);
    bool is_of_commas = matrix->readings[one].grid != matrix->readings[other].grid;
    return REFUSE_LINE(
        error, matrix->grids[matrix->readings[one].grid].first_line,
        "%s, so the matrix may be %" PRId64 " x %" PRId64 " or %" PRId64 " x %" PRId64 "; %s",
        is_of_commas ? "a row like 0,5 is ambiguous: it is two numbers, or one with a decimal comma"
                     : "a first row like 0,1,2 is ambiguous: it is values, or a header",
        first.extent[0], first.extent[1], second.extent[0], second.extent[1],
        is_of_commas ? "write 0.0,5.0 for two, or 0.5 for one"
                     : "write values as 0.0,1.0,2.0, or remove the header (pandas: header=False)");
}

static text_folder *state_of(io_source *folder, io_error *error) {
    if (!folder->state)
        folder->state =
            calloc(1, sizeof(text_folder) + (size_t)folder->entry_count * sizeof(text_matrix));
    if (!folder->state)
        out_of_memory(error);
    return folder->state;
}

/* The entry's matrix, with one reading of it current; NULL on failure. */
static text_matrix *matrix_of(io_source *folder, const source_entry *entry, io_error *error) {
    text_folder *state = state_of(folder, error);
    text_matrix *matrix = state ? &state->matrices[entry - folder->entries] : NULL;
    bool ok = matrix && (matrix->count > 0 || find_readings(entry, matrix, error)) &&
              (matrix->count == 1 || state->has_choice || refuse_readings(matrix, 0, 1, error));
    return ok ? matrix : NULL;
}

bool csv_matrix_read_shape(io_source *folder, const source_entry *entry, io_shape *shape,
                           io_error *error) {
    const text_matrix *matrix = matrix_of(folder, entry, error);
    if (matrix)
        *shape = shape_as(matrix, matrix->current);
    return matrix != NULL;
}

bool csv_matrix_read(io_source *folder, const source_entry *entry, io_array *array,
                     io_error *error) {
    text_matrix *matrix = matrix_of(folder, entry, error);
    if (!matrix)
        return false;
    reading chosen = matrix->readings[matrix->current];
    csv_grid *grid = &matrix->grids[chosen.grid];
    if (!grid->values && !find_readings(entry, matrix, error))
        return false;
    io_shape shape = shape_as(matrix, matrix->current);
    if (chosen.has_header)
        memmove(grid->values, grid->values + grid->columns,
                (size_t)shape_count(shape) * sizeof *grid->values);
    *array = (io_array){.view = view_dense(grid->values, shape, ROW_MAJOR), .from_table = true};
    grid->values = NULL;
    tally_set_rounding(&grid->digits, array);
    return true;
}

void csv_matrix_close(io_source *folder) {
    text_folder *state = folder->state;
    for (int64_t i = 0; i < folder->entry_count; i++)
        free_grids(&state->matrices[i]);
    free(state);
}

/* Steps through the combinations as an odometer does, and says whether there was one more. */
static bool next_combination(text_matrix *matrices, int64_t count) {
    for (text_matrix *matrix = matrices; matrix < matrices + count; matrix++) {
        if (++matrix->current < matrix->count)
            return true;
        matrix->current = 0;
    }
    return false;
}

/* Counts what is far-fetched in the current combination:
 * - 1,0 over 0,1 as a column, since every small identity is written so. Beside a file with
 *   semicolons it is not, so that such a file is refused there; its meaning never changes;
 * - a header in just some files, when all start with 0,1,2 as pandas' do. */
static int count_oddities(const text_matrix *matrices, int64_t count) {
    bool has_semicolons = false;
    for (int64_t i = 0; i < count; i++)
        has_semicolons = has_semicolons || matrices[i].has_semicolons;
    int oddities = 0;
    int64_t files = 0;
    int64_t candidates = 0;
    int64_t headers = 0;
    for (const text_matrix *matrix = matrices; matrix < matrices + count; matrix++) {
        reading chosen = matrix->readings[matrix->current];
        const csv_grid *grid = &matrix->grids[chosen.grid];
        oddities += matrix->readings[0].grid != chosen.grid && grid->rows > 1 &&
                    grid->has_zero_decimal && !has_semicolons;
        files += matrix->count > 0;
        candidates += grid->may_have_header;
        headers += chosen.has_header;
    }
    return oddities + (candidates == files && headers > 0 && headers < files);
}

/* Returns how many combinations fit with the fewest oddities, and notes two of them. */
static int count_fits(text_matrix *matrices, int64_t count, bool (*shapes_fit)(void *),
                      void *context) {
    int fits = 0;
    int fewest = INT_MAX;
    do {
        if (!shapes_fit(context))
            continue;
        int oddities = count_oddities(matrices, count);
        if (oddities > fewest)
            continue;
        fits = oddities < fewest ? 1 : fits + 1;
        fewest = oddities;
        for (int64_t i = 0; i < count; i++)
            *(fits > 1 ? &matrices[i].rival : &matrices[i].fitting) = matrices[i].current;
    } while (next_combination(matrices, count));
    return fits;
}

bool table_choose_readings(io_source *source, bool (*shapes_fit)(void *), void *context,
                           io_error *error) {
    if (source->reader != folder_reader(error))
        return true;
    text_folder *state = state_of(source, error);
    if (!state)
        return false;
    state->has_choice = true;
    text_matrix *matrices = state->matrices;
    int fits = count_fits(matrices, source->entry_count, shapes_fit, context);
    for (int64_t i = 0; i < source->entry_count; i++) {
        text_matrix *matrix = &matrices[i];
        matrix->current = matrix->fitting;
        if (fits > 1 && matrix->rival != matrix->fitting) {
            refuse_readings(matrix, matrix->fitting, matrix->rival, error);
            return FAIL_AT(error, "%s", source->entries[i].file);
        }
    }
    return true;
}
