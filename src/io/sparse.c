#include "io/sparse.h"

#include "io/failure.h"

#include <math.h>
#include <stdlib.h>

/* The three vectors are one allocation, which starts with the values. */
bool sparse_allocate(io_array *array, io_shape shape, int64_t most, io_error *error) {
    if (shape.extent[0] > INT32_MAX || shape.extent[1] > INT32_MAX || most > INT32_MAX)
        return REFUSE(error, "a sparse matrix may have at most %d rows, columns and entries",
                      INT32_MAX);
    double *values = malloc((size_t)(most + 1) * (sizeof(double) + 2 * sizeof(int32_t)));
    if (!values)
        return out_of_memory(error);
    int32_t *indices = (int32_t *)(values + most);
    array->sparse =
        (io_sparse){shape.extent[0], shape.extent[1], 0, values, indices, indices + most};
    return true;
}

bool sparse_expand(io_array *array, io_error *error) {
    io_sparse list = array->sparse;
    if (!list.values)
        return true;
    double *dense =
        array_allocate(array, (io_shape){2, {list.rows, list.columns}}, COLUMN_MAJOR, error);
    for (int64_t k = 0; dense && k < list.count; k++)
        dense[list.row_of[k] + list.column_of[k] * list.rows] += list.values[k];
    free(list.values);
    array->sparse = (io_sparse){0};
    return dense != NULL;
}

bool sparse_check_finite(const io_sparse *list, io_error *error) {
    for (int64_t k = 0; k < list->count; k++)
        if (!isfinite(list->values[k]))
            return REFUSE(error,
                          "row %d, column %d: the value is %s; replace it with a finite number",
                          list->row_of[k] + 1, list->column_of[k] + 1,
                          isnan(list->values[k]) ? "NaN" : "infinite");
    return true;
}
