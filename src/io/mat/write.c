/* Version 5 without compression, which MATLAB, Octave and SciPy all load. */
#include "io/arrays.h"
#include "io/failure.h"
#include "io/mat/module.h"
#include "io/texts.h"

#include <errno.h>
#include <matio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct mat_output {
    mat_t *file;
    const char *path;
    int64_t expected_size;
} mat_output;

static int last_system_error(void) {
    return errno ? errno : EIO;
}

static void *create_mat(const char *path, io_error *error) {
    mat_output *output = malloc(sizeof *output);
    if (!output) {
        out_of_memory(error);
        return NULL;
    }
    mat_t *file = Mat_CreateVer(path, "MATLAB 5.0 MAT-file, written by c3l", MAT_FT_MAT5);
    *output = (mat_output){file, path, MAT_HEADER_SIZE};
    if (file)
        return output;
    cannot_write(error, last_system_error());
    free(output);
    return NULL;
}

/* MATLAB has no rank under 2, and keeps a stack's number last. */
static c3l_array as_matlab_array(c3l_array view) {
    if (view.rank == 3)
        return view_permuted(view, (const int[]){1, 2, 0});
    for (; view.rank < 2; view.rank++)
        view.shape[view.rank] = view.strides[view.rank] = 1;
    return view;
}

static int64_t element_size(int64_t bytes) {
    return MAT_TAG_SIZE + (bytes + 7) / 8 * 8;
}

/* A tag around four elements: flags, dimensions, name and values. */
static int64_t variable_size(const char *name, c3l_array view, int64_t entry_size) {
    int64_t name_length = (int64_t)strlen(name);
    return MAT_TAG_SIZE + element_size(8) + element_size(4 * (int64_t)view.rank) +
           element_size(name_length > 4 ? name_length : 0) +
           element_size(shape_count(shape_of(view)) * entry_size);
}

static bool check_size(int64_t size, io_error *error) {
    return size <= INT32_MAX ||
           REFUSE(error, "an array in a .mat file may take at most 2 GiB; write a .npz instead");
}

static bool check_numbers(int64_t numbers, io_error *error) {
    return check_size(numbers > INT32_MAX ? numbers : numbers * (int64_t)sizeof(double), error);
}

/* matio ignores what fwrite and fclose return, so the file's length has to tell. */
static bool check_written(const mat_output *output, int status, io_error *error) {
    int code = last_system_error();
    struct stat written;
    if (status == MATIO_E_NO_ERROR && stat(output->path, &written) == 0 &&
        written.st_size == output->expected_size)
        return true;
    return cannot_write(error, code);
}

/* Frees the variable, which is NULL if there was no memory for it. */
static bool write_variable(mat_output *output, matvar_t *variable, int64_t size, io_error *error) {
    if (!variable)
        return out_of_memory(error);
    output->expected_size += size;
    errno = 0;
    int status = Mat_VarWrite(output->file, variable, MAT_COMPRESSION_NONE);
    bool is_written = check_written(output, status, error);
    Mat_VarFree(variable);
    return is_written;
}

/* The view's data are doubles or, for MAT_T_UTF16, characters. */
static bool write_dense(mat_output *output, const char *name, c3l_array view, enum matio_types type,
                        io_error *error) {
    enum matio_classes class = type == MAT_T_DOUBLE ? MAT_C_DOUBLE : MAT_C_CHAR;
    size_t dimensions[3] = {0};
    for (int axis = 0; axis < view.rank; axis++)
        dimensions[axis] = (size_t)view.shape[axis];
    matvar_t *variable = Mat_VarCreate(name, class, type, view.rank, dimensions, (void *)view.data,
                                       MAT_F_DONT_COPY_DATA);
    return write_variable(output, variable, variable_size(name, view, (int64_t)Mat_SizeOf(type)),
                          error);
}

/* Its values are three elements: the rows, the columns' starts and the numbers. */
static bool write_mat_sparse(void *state, const char *name, io_sparse matrix, io_error *error) {
    int64_t size = variable_size(name, c3l_array_row_major(NULL, matrix.count, 1, 1), 8) +
                   element_size(4 * matrix.count) + element_size(4 * (matrix.columns + 1));
    if (!check_size(size, error))
        return false;
    mat_uint32_t *starts = calloc((size_t)matrix.columns + 1, sizeof *starts);
    if (!starts)
        return out_of_memory(error);
    for (int64_t k = 0; k < matrix.count; k++)
        starts[matrix.column_of[k] + 1]++;
    for (int64_t j = 0; j < matrix.columns; j++)
        starts[j + 1] += starts[j];
    mat_uint32_t count = (mat_uint32_t)matrix.count;
    mat_sparse_t columns = {count,        (mat_uint32_t *)matrix.row_of,    count,
                            starts,       (mat_uint32_t)matrix.columns + 1, count,
                            matrix.values};
    size_t dimensions[] = {(size_t)matrix.rows, (size_t)matrix.columns};
    matvar_t *variable = Mat_VarCreate(name, MAT_C_SPARSE, MAT_T_DOUBLE, 2, dimensions, &columns,
                                       MAT_F_DONT_COPY_DATA);
    bool is_written = write_variable(state, variable, size, error);
    free(starts);
    return is_written;
}

/* matio takes a variable in one piece, so a view in any other layout is copied. */
static bool write_gathered(mat_output *output, const char *name, c3l_array view, io_error *error) {
    io_array copy = {0};
    double *values = array_allocate(&copy, shape_of(view), COLUMN_MAJOR, error);
    if (!values)
        return false;
    view_gather(view, COLUMN_MAJOR, 0, shape_count(shape_of(view)), values);
    bool is_written = write_dense(output, name, copy.view, MAT_T_DOUBLE, error);
    io_array_free(&copy);
    return is_written;
}

static bool write_mat(void *state, const char *name, c3l_array view, io_error *error) {
    view = as_matlab_array(view);
    if (!check_size(variable_size(name, view, sizeof(double)), error))
        return false;
    if (view.data && view_is_dense(view, COLUMN_MAJOR))
        return write_dense(state, name, view, MAT_T_DOUBLE, error);
    return write_gathered(state, name, view, error);
}

/* One row of a character matrix, whose entries are `rows` apart, padded with spaces. A pair of
 * surrogates would keep SciPy from loading the file. */
static void put_row(const recoder *row, int64_t width, int64_t rows, uint16_t *units) {
    enum { REPLACEMENT_CHARACTER = 0xFFFD };
    const uint32_t *points = (const void *)row->text;
    for (int64_t i = 0; i < width; i++) {
        uint32_t point = (size_t)i < row->size / sizeof *points ? points[i] : ' ';
        units[i * rows] = (uint16_t)(point <= UINT16_MAX ? point : REPLACEMENT_CHARACTER);
    }
}

static bool write_mat_text(void *state, const table_column *column, int64_t rows, io_error *error) {
    int64_t width = column_width(column, rows);
    c3l_array view = c3l_array_column_major(NULL, rows, width, rows);
    if (!check_size(variable_size(column->name, view, sizeof(uint16_t)), error))
        return false;
    uint16_t *units = calloc((size_t)(rows * width) + 1, sizeof *units);
    if (!units)
        return out_of_memory(error);
    recoder coder = {0};
    bool is_valid = true;
    for (int64_t row = 0; is_valid && row < rows; row++) {
        const char *text = column->text(column->source, row);
        is_valid = recode(&coder, HOST_UTF32, "UTF-8", text, strlen(text), error);
        if (is_valid)
            put_row(&coder, width, rows, units + row);
    }
    recoder_free(&coder);
    view.data = units;
    bool is_written = is_valid && write_dense(state, column->name, view, MAT_T_UTF16, error);
    free(units);
    return is_written;
}

static bool finish_mat(void *state, io_error *error) {
    mat_output *output = state;
    errno = 0;
    bool is_written = check_written(output, Mat_Close(output->file), error);
    free(output);
    return is_written;
}

static void discard_mat(void *state) {
    io_error ignored;
    finish_mat(state, &ignored);
}

const format_writer c3l_mat_writer = {create_mat,  write_mat,     write_mat_text,  finish_mat,
                                      discard_mat, check_numbers, write_mat_sparse};
