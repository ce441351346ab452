/* A MAT-file of version 7.3 is an HDF5 file. A variable is a dataset with its axes reversed, or for
 * a sparse matrix a group, and has its class in an attribute. An HDF5 call that is given a failed
 * call's result fails too, so a chain of them needs one check. */
#include "io/arrays.h"
#include "io/failure.h"
#include "io/mat/module.h"
#include "io/variables.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

/* Even if an allocation failed: HDF5 allocates whatever a damaged size asks for. */
static bool unreadable(io_error *error) {
    return REFUSE(error, "HDF5 cannot read it: " DAMAGED);
}

/* Leaves `value` as it is unless the object has such an attribute, with one value. */
static void read_attribute(hid_t object, const char *name, hid_t type, void *value) {
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, type, value);
    H5Sclose(space);
    H5Aclose(attribute);
}

/* A dataset with no class is judged by its type. */
static variable_kind kind_of(hid_t object) {
    char class[32] = "";
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, sizeof class);
    read_attribute(object, "MATLAB_class", text, class);
    H5Tclose(text);
    if (strcmp(class, "char") == 0)
        return VARIABLE_TEXT;
    if (strcmp(class, "cell") == 0)
        return VARIABLE_CELL;
    static const char *const numeric[] = {"",      "double", "single", "logical",
                                          "int8",  "int16",  "int32",  "int64",
                                          "uint8", "uint16", "uint32", "uint64"};
    for (size_t i = 0; i < sizeof numeric / sizeof *numeric; i++)
        if (strcmp(class, numeric[i]) == 0)
            return VARIABLE_DENSE;
    return VARIABLE_OBJECT;
}

/* Of a dataset, as MATLAB orders the axes; false if the file could not hold it. */
static bool read_extents(hid_t set, int64_t file_size, io_shape *shape) {
    hsize_t extents[H5S_MAX_RANK];
    hid_t space = H5Dget_space(set);
    shape->rank = H5Sget_simple_extent_dims(space, extents, NULL);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    for (int axis = 0; axis < 3 && axis < shape->rank; axis++)
        shape->extent[axis] = (int64_t)extents[shape->rank - 1 - axis];
    return shape->rank > 3 || (shape->rank >= 0 && count == shape_count(*shape) && count >= 0 &&
                               count <= file_size * MAX_DEFLATE_RATIO);
}

static bool read_all(hid_t set, hid_t type, void *values) {
    return H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
}

/* An empty array's dataset lists its dimensions. */
static bool read_empty_extents(hid_t set, io_shape *shape) {
    int64_t rank = shape->rank > 3 ? -1 : shape_count(*shape);
    *shape = (io_shape){.rank = rank > 3 ? 4 : (int)rank};
    return rank > 3 ||
           (rank > 0 && read_all(set, H5T_NATIVE_INT64, shape->extent) && shape_count(*shape) == 0);
}

static H5T_class_t class_of(hid_t set, size_t *size) {
    hid_t type = H5Dget_type(set);
    H5T_class_t class = H5Tget_class(type);
    *size = H5Tget_size(type);
    H5Tclose(type);
    return class;
}

static variable_info describe_sparse(hid_t group, int64_t file_size) {
    size_t size = 0;
    io_shape starts = {0};
    variable_info found = {VARIABLE_SPARSE, .shape = {2, {-1}}};
    read_attribute(group, "MATLAB_sparse", H5T_NATIVE_INT64, &found.shape.extent[0]);
    hid_t jc = H5Dopen2(group, "jc", H5P_DEFAULT), data = H5Dopen2(group, "data", H5P_DEFAULT);
    bool is_sound = read_extents(jc, file_size, &starts) && starts.rank <= 3;
    found.shape.extent[1] = is_sound ? shape_count(starts) - 1 : -1;
    found.is_complex = class_of(data, &size) == H5T_COMPOUND;
    H5Dclose(jc);
    H5Dclose(data);
    return found;
}

static variable_info describe(hid_t object, int64_t file_size) {
    variable_info found = {.kind = kind_of(object)};
    if (H5Aexists(object, "MATLAB_sparse") > 0)
        return describe_sparse(object, file_size);
    if (found.kind == VARIABLE_OBJECT || H5Iget_type(object) == H5I_GROUP)
        return (variable_info){.kind = VARIABLE_OBJECT};
    int is_empty = 0;
    read_attribute(object, "MATLAB_empty", H5T_NATIVE_INT, &is_empty);
    if (!read_extents(object, file_size, &found.shape) ||
        (is_empty && !read_empty_extents(object, &found.shape)))
        return (variable_info){.kind = VARIABLE_DAMAGED};
    size_t size = 0;
    H5T_class_t class = class_of(object, &size);
    found.is_complex = class == H5T_COMPOUND;
    if (class == H5T_STRING || (class == H5T_REFERENCE && found.kind != VARIABLE_CELL))
        found.kind = VARIABLE_OBJECT;
    return found;
}

static hid_t file_of(const io_source *source) {
    return *(const hid_t *)source->state;
}

typedef struct listing {
    io_source *source;
    io_error *error;
} listing;

/* #refs# and #subsystem# hold the contents of cells and objects. */
static herr_t list_link(hid_t root, const char *name, const H5L_info_t *link, void *state) {
    const listing *to = state;
    if (name[0] == '#' || link->type != H5L_TYPE_HARD)
        return 0;
    hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    variable_info found = describe(object, to->source->file_size);
    H5Oclose(object);
    return variable_list(to->source, name, strlen(name), 0, found, to->error) ? 0 : 1;
}

static bool open_hdf5(io_source *source, io_error *error) {
    /* HDF5 prints a page for each failure, and after a damaged file another at exit. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t *file = source->state = malloc(sizeof *file);
    if (!file)
        return out_of_memory(error);
    *file = H5Fopen(source->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    herr_t status =
        H5Literate(*file, H5_INDEX_NAME, H5_ITER_INC, NULL, list_link, &(listing){source, error});
    return status < 0 ? unreadable(error) : status == 0 && variables_check(source, error);
}

static void close_hdf5(io_source *source) {
    H5Fclose(file_of(source));
    free(source->state);
}

static bool read_doubles(hid_t set, io_shape shape, io_array *array, io_error *error) {
    double *values = array_allocate(array, shape, COLUMN_MAJOR, error);
    size_t size = 0;
    if (class_of(set, &size) == H5T_FLOAT)
        element_set_rounding((element_type){'f', (int)size, false}, array);
    return values && (shape_count(shape) == 0 || read_all(set, H5T_NATIVE_DOUBLE, values) ||
                      unreadable(error));
}

/* A matrix of zeros has no rows or values, which leaves the list empty. The caller frees it. */
static bool read_list(hid_t group, const char *name, int64_t file_size, stored_elements *list,
                      io_error *error) {
    if (H5Lexists(group, name, H5P_DEFAULT) == 0)
        return true;
    io_shape shape = {0};
    io_array array = {0};
    hid_t set = H5Dopen2(group, name, H5P_DEFAULT);
    bool is_read = read_extents(set, file_size, &shape) && shape.rank <= 3
                       ? read_doubles(set, shape, &array, error)
                       : unreadable(error);
    H5Dclose(set);
    *list = (stored_elements){{'f', 8, false}, array.view.data, is_read ? shape_count(shape) : 0};
    return is_read;
}

static bool read_sparse(hid_t group, int64_t file_size, io_shape shape, io_array *array,
                        io_error *error) {
    stored_elements starts = {0}, rows = {0}, values = {0};
    bool is_read = read_list(group, "jc", file_size, &starts, error) &&
                   read_list(group, "ir", file_size, &rows, error) &&
                   read_list(group, "data", file_size, &values, error) &&
                   take_columns(shape, starts, rows, values, array, error);
    free((void *)starts.bytes);
    free((void *)rows.bytes);
    free((void *)values.bytes);
    return is_read;
}

static bool read_hdf5(io_source *source, source_entry *entry, io_array *array, io_error *error) {
    variable_info found = entry->variable;
    if (!variable_check_real(found, error))
        return false;
    hid_t object = H5Oopen(file_of(source), entry->name, H5P_DEFAULT);
    bool is_read = found.kind == VARIABLE_SPARSE
                       ? read_sparse(object, source->file_size, found.shape, array, error)
                       : read_doubles(object, found.shape, array, error);
    H5Oclose(object);
    array->view = with_stack_first(array->view);
    return is_read;
}

static bool read_rows(hid_t set, io_shape shape, recoder *coder, io_texts *texts, io_error *error) {
    size_t size = 0;
    bool is_wide = class_of(set, &size) == H5T_INTEGER && size == 4;
    int64_t count = shape_count(shape);
    void *units = calloc((size_t)count + 1, sizeof(uint32_t));
    if (!units)
        return out_of_memory(error);
    stored_elements stored = {{'u', is_wide ? 4 : 2, false}, units, count};
    bool is_read =
        count == 0 || read_all(set, is_wide ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT16, units)
            ? append_rows(coder, shape, stored, texts, error)
            : unreadable(error);
    free(units);
    return is_read;
}

static bool read_cells(hid_t set, int64_t file_size, int64_t count, recoder *coder, io_texts *texts,
                       io_error *error) {
    hobj_ref_t *cells = calloc((size_t)count + 1, sizeof *cells);
    if (!cells)
        return out_of_memory(error);
    bool is_read = count == 0 || read_all(set, H5T_STD_REF_OBJ, cells) || unreadable(error);
    for (int64_t i = 0; is_read && i < count; i++) {
        hid_t cell = H5Rdereference2(set, H5P_DEFAULT, H5R_OBJECT, &cells[i]);
        variable_info found = describe(cell, file_size);
        is_read = variable_check_text(found, true, error) &&
                  read_rows(cell, found.shape, coder, texts, error);
        H5Oclose(cell);
    }
    free(cells);
    return is_read;
}

static bool read_hdf5_texts(io_source *source, source_entry *entry, io_texts *texts,
                            io_error *error) {
    variable_info found = entry->variable;
    if (!variable_check_text(found, false, error))
        return false;
    recoder coder = {0};
    hid_t set = H5Oopen(file_of(source), entry->name, H5P_DEFAULT);
    bool is_read =
        found.kind == VARIABLE_CELL
            ? read_cells(set, source->file_size, shape_count(found.shape), &coder, texts, error)
            : read_rows(set, found.shape, &coder, texts, error);
    H5Oclose(set);
    recoder_free(&coder);
    return is_read;
}

const format_reader hdf5_reader = {open_hdf5, variable_read_shape, read_hdf5, close_hdf5,
                                   .read_texts = read_hdf5_texts};
