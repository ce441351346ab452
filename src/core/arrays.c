#include "core/arrays.h"

#include <stdlib.h>

static bool refuse(c3l_context *context, const char *name, const char *fault) {
    FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT, "%s %s", name, fault);
    return false;
}

static bool check_view(c3l_context *context, const char *name, c3l_array array) {
    if (array.rank == 3)
        return refuse(context, name, "is a stack of matrices, where one matrix is needed");
    if (array.rank < 0 || array.rank > 3)
        return refuse(context, name, "has a rank outside 0 to 3");
    for (int axis = 0; axis < array.rank; axis++)
        if (array.shape[axis] < 1)
            return refuse(context, name, "is empty");
    if (!array.data)
        return refuse(context, name, "is missing: its data is NULL");
    if (array.type < C3L_FLOAT64 || array.type > C3L_INT32)
        return refuse(context, name, "has an unknown element type");
    if (array.memory != C3L_HOST && (array.memory != C3L_CUDA || array.device < 0))
        return refuse(context, name, "is neither in host memory nor on a GPU");
    return context->error.status == C3L_OK;
}

bool require_within_limit(c3l_context *context, const char *name, int64_t rows, int64_t cols) {
    if (rows > C3L_MAX_DIMENSION || cols > C3L_MAX_DIMENSION)
        FAIL_ARGUMENT(&context->error, name, C3L_PAST_LIMIT,
                      "%s is %lld by %lld, past the limit of %d either way", name, (long long)rows,
                      (long long)cols, C3L_MAX_DIMENSION);
    return context->error.status == C3L_OK;
}

bool array_as_tall(c3l_context *context, const char *name, vector_reading reading,
                   c3l_array *array) {
    if (!check_view(context, name, *array))
        return false;
    if (array->rank < 2) {
        int along = reading == VECTOR_IS_ROW;
        int64_t length = array->rank ? array->shape[0] : 1;
        int64_t stride = array->rank ? array->strides[0] : 1;
        array->shape[along] = length;
        array->strides[along] = stride;
        array->shape[!along] = array->strides[!along] = 1;
        array->rank = 2;
    }
    if (array->shape[0] > INT32_MAX || array->shape[1] > INT32_MAX)
        FAIL_ARGUMENT(&context->error, name, C3L_PAST_LIMIT,
                      "%s is %lld by %lld, past the limit of %d either way", name,
                      (long long)array->shape[0], (long long)array->shape[1], INT32_MAX);
    return context->error.status == C3L_OK;
}

bool array_as_matrix(c3l_context *context, const char *name, vector_reading reading,
                     c3l_array *array) {
    return array_as_tall(context, name, reading, array) &&
           require_within_limit(context, name, array->shape[0], array->shape[1]);
}

bool require_shape(c3l_context *context, const char *name, c3l_array array, int64_t rows,
                   int64_t cols, const char *reason) {
    if (array.shape[0] != rows || array.shape[1] != cols)
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s is %lld by %lld; it must be %lld by %lld %s", name,
                      (long long)array.shape[0], (long long)array.shape[1], (long long)rows,
                      (long long)cols, reason);
    return context->error.status == C3L_OK;
}

bool array_as_square(c3l_context *context, const char *name, c3l_array *array) {
    if (array_as_matrix(context, name, VECTOR_IS_COLUMN, array) &&
        array->shape[0] != array->shape[1])
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s is %lld by %lld; it must be square", name, (long long)array->shape[0],
                      (long long)array->shape[1]);
    return context->error.status == C3L_OK;
}

/* Catches a leading dimension that is too small, and a stride of zero. */
static bool overlaps_itself(c3l_array array) {
    int64_t down = array.shape[0] > 1 ? llabs(array.strides[0]) : INT64_MAX;
    int64_t across = array.shape[1] > 1 ? llabs(array.strides[1]) : INT64_MAX;
    return down == 0 || across == 0 ||
           (across / array.shape[0] < down && down / array.shape[1] < across);
}

bool array_as_output(c3l_context *context, const char *name, int64_t rows, int64_t cols,
                     c3l_array *array) {
    if (!array_as_tall(context, name, cols == 1 ? VECTOR_IS_COLUMN : VECTOR_IS_ROW, array) ||
        !require_shape(context, name, *array, rows, cols, "to hold the result"))
        return false;
    if (array->type != C3L_FLOAT64 && array->type != C3L_FLOAT32)
        return refuse(context, name, "is an output, so it must be float64 or float32");
    if (overlaps_itself(*array))
        return refuse(context, name, "is an output whose strides make its entries overlap");
    return true;
}

bool within_reach(backend *be, const char *name, c3l_array array) {
    if (array.memory == C3L_CUDA && be->gpu < 0)
        FAIL_ARGUMENT(be->error, name, C3L_INVALID_ARGUMENT,
                      "%s is on GPU %d, but this job runs on the CPU; use a \"cuda:%d\" context",
                      name, array.device, array.device);
    else if (array.memory == C3L_CUDA && array.device != be->gpu)
        FAIL_ARGUMENT(be->error, name, C3L_INVALID_ARGUMENT,
                      "%s is on GPU %d, but this context runs on GPU %d; use one context a GPU",
                      name, array.device, be->gpu);
    return !failed(be);
}

void load(backend *be, const char *name, c3l_array from, matrix to) {
    if (within_reach(be, name, from) && !is_empty(to))
        be->ops->load(be, from, to);
}

bool is_abbreviated(c3l_array array, int64_t n) {
    int64_t count = array.shape[0] * array.shape[1];
    return count == 1 || (count == n && (array.shape[0] == 1 || array.shape[1] == 1));
}

bool require_square_shape(c3l_context *context, const char *name, c3l_array array, int64_t n) {
    return require_shape(context, name, array, n, n,
                         "to match the system, or its diagonal, or one number");
}

void store(backend *be, const char *name, matrix from, c3l_array to) {
    if (array_as_output(be->context, name, from.rows, from.cols, &to) && within_reach(be, name, to))
        be->ops->store(be, from, to);
}

static c3l_array view_of(matrix host) {
    c3l_array view = c3l_array_column_major(host.data, host.rows, host.cols, host.col_step);
    view.strides[0] = host.row_step;
    return view;
}

void upload(backend *be, matrix host, matrix to) {
    if (!failed(be) && !is_empty(to))
        be->ops->load(be, view_of(host), to);
}

void download(backend *be, matrix from, matrix host) {
    if (!failed(be) && !is_empty(from))
        be->ops->store(be, from, view_of(host));
}
