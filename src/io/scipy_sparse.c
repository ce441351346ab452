#include "io/scipy_sparse.h"

#include "io/failure.h"
#include "io/formats.h"
#include "io/sparse.h"

#include <math.h>
#include <string.h>

#define MEMBERS_DISAGREE "the members of the sparse matrix do not fit each other: " DAMAGED

static source_entry *member(const io_source *archive, const char *name) {
    for (int64_t i = 0; i < archive->entry_count; i++)
        if (strcmp(archive->entries[i].name, name) == 0)
            return &archive->entries[i];
    return NULL;
}

bool scipy_is_sparse(const io_source *archive) {
    return member(archive, "format") && member(archive, "shape") && member(archive, "data");
}

static bool read_member(io_source *archive, const char *name, io_array *array, io_error *error) {
    source_entry *entry = member(archive, name);
    return (entry ? archive->reader->read(archive, entry, array, error)
                  : REFUSE(error, "it is missing: " DAMAGED)) ||
           FAIL_AT(error, "member %s", name);
}

static int64_t length_of(const io_array *array) {
    return shape_count(shape_of(array->view));
}

/* Entry k of a vector, if it is a whole number from 0 up to `end`; else -1. */
static int64_t index_at(const io_array *array, int64_t k, int64_t end) {
    double value = k < length_of(array) ? ((const double *)array->view.data)[k] : -1;
    return value >= 0 && value < (double)end && value == floor(value) ? (int64_t)value : -1;
}

static double value_at(c3l_array data, int64_t i, int64_t j, int64_t k) {
    return (
        (const double *)data.data)[i * data.strides[0] + j * data.strides[1] + k * data.strides[2]];
}

typedef struct members {
    io_array data, first, second;
} members;

static bool take_coordinates(const members *m, io_sparse *list) {
    for (int64_t k = 0; k < length_of(&m->data); k++) {
        int64_t row = index_at(&m->first, k, list->rows);
        int64_t column = index_at(&m->second, k, list->columns);
        if (row < 0 || column < 0)
            return false;
        sparse_add(list, row, column, ((const double *)m->data.view.data)[k]);
    }
    return true;
}

/* Compressed rows of blocks, which are 1 x 1 unless the data have rank 3. */
static bool take_rows(const members *m, io_sparse *list) {
    c3l_array data = m->data.view;
    int64_t height = data.rank == 3 ? data.shape[1] : 1, width = data.rank == 3 ? data.shape[2] : 1;
    if (data.rank % 2 == 0 || height * width == 0 ||
        length_of(&m->first) != list->rows / height + 1)
        return false;
    for (int64_t i = 0, k = 0; i < list->rows / height; i++) {
        int64_t end = index_at(&m->first, i + 1, data.shape[0] + 1);
        if (index_at(&m->first, i, data.shape[0] + 1) != k || end < k)
            return false;
        for (; k < end; k++) {
            int64_t j = index_at(&m->second, k, list->columns / width);
            if (j < 0)
                return false;
            for (int64_t n = 0; n < height * width; n++)
                sparse_add(list, i * height + n / width, j * width + n % width,
                           value_at(data, k, n / width, n % width));
        }
    }
    return true;
}

static io_sparse flipped(io_sparse list) {
    return (io_sparse){list.columns, list.rows,      list.count,
                       list.values,  list.column_of, list.row_of};
}

static bool take_columns(const members *m, io_sparse *list) {
    io_sparse transpose = flipped(*list);
    bool fits = take_rows(m, &transpose);
    *list = flipped(transpose);
    return fits;
}

/* data[k, j] lies in column j, on the diagonal that is offsets[k] above the main one. */
static bool take_diagonals(const members *m, io_sparse *list) {
    c3l_array data = m->data.view;
    if (data.rank != 2 || data.shape[0] != length_of(&m->first))
        return false;
    for (int64_t k = 0; k < data.shape[0]; k++)
        for (int64_t j = 0; j < data.shape[1] && j < list->columns; j++) {
            double row = (double)j - ((const double *)m->first.view.data)[k];
            if (row >= 0 && row < (double)list->rows)
                sparse_add(list, (int64_t)row, j, value_at(data, k, j, 0));
        }
    return true;
}

static const struct layout {
    const char *format, *first, *second;
    bool (*take)(const members *m, io_sparse *list);
} LAYOUTS[] = {{"csr", "indptr", "indices", take_rows},
               {"bsr", "indptr", "indices", take_rows},
               {"csc", "indptr", "indices", take_columns},
               {"coo", "row", "col", take_coordinates},
               {"dia", "offsets", "offsets", take_diagonals}};

static const struct layout *read_layout(io_source *archive, io_error *error) {
    io_texts format = {0};
    const struct layout *found = NULL;
    if (archive->reader->read_texts(archive, member(archive, "format"), &format, error)) {
        for (size_t i = 0; format.count == 1 && i < sizeof LAYOUTS / sizeof *LAYOUTS; i++)
            found = strcmp(io_text(&format, 0), LAYOUTS[i].format) == 0 ? &LAYOUTS[i] : found;
        if (!found)
            failure_set(error, IO_BAD_INPUT,
                        "its sparse format is unknown; save it after .tocsr()");
    }
    io_texts_free(&format);
    return found;
}

static bool read_entries(io_source *archive, io_shape shape, io_array *array, io_error *error) {
    members m = {0};
    const struct layout *layout = read_layout(archive, error);
    bool is_read = layout && read_member(archive, "data", &m.data, error) &&
                   read_member(archive, layout->first, &m.first, error) &&
                   read_member(archive, layout->second, &m.second, error) &&
                   sparse_allocate(array, shape, length_of(&m.data), error) &&
                   (layout->take(&m, &array->sparse) || REFUSE(error, MEMBERS_DISAGREE));
    array->relative_error = m.data.relative_error;
    array->absolute_error = m.data.absolute_error;
    io_array_free(&m.data);
    io_array_free(&m.first);
    io_array_free(&m.second);
    return is_read;
}

static bool read_shape(io_source *archive, io_shape *shape, io_error *error) {
    io_array sizes = {0};
    bool is_read = scipy_is_sparse(archive) ? read_member(archive, "shape", &sizes, error)
                                            : REFUSE(error, MEMBERS_DISAGREE);
    *shape = (io_shape){.rank = 2};
    for (int axis = 0; is_read && axis < 2; axis++) {
        shape->extent[axis] = index_at(&sizes, axis, INT32_MAX);
        is_read = (length_of(&sizes) == 2 && shape->extent[axis] >= 0) ||
                  REFUSE(error, "it is not a matrix of under 2^31 rows and columns");
    }
    io_array_free(&sizes);
    return is_read;
}

bool scipy_read_sparse(const char *path, io_shape *shape, io_array *array, io_error *error) {
    io_shape found;
    io_source *archive = io_open(path, error);
    bool is_read = archive && read_shape(archive, shape ? shape : &found, error) &&
                   (!array || read_entries(archive, shape ? *shape : found, array, error));
    io_close(archive);
    return is_read;
}
