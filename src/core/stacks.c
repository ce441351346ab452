#include "core/stacks.h"

#include <stdlib.h>

static bool count_items(c3l_context *context, const char *name, int64_t items, item_count *count) {
    if (items < 0)
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT, "%s has a negative length",
                      name);
    else if (items > C3L_MAX_SUBSYSTEMS)
        FAIL_ARGUMENT(&context->error, name, C3L_PAST_LIMIT,
                      "%s has %lld items, past the limit of %d", name, (long long)items,
                      C3L_MAX_SUBSYSTEMS);
    else if (count->source && items != count->items)
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s has %lld items; it must have %lld to match %s", name, (long long)items,
                      (long long)count->items, count->source);
    else if (!count->source)
        *count = (item_count){items, name};
    return context->error.status == C3L_OK;
}

/* A stack of no items needs no data. */
static c3l_array first_item(c3l_array stack) {
    static const double unread = 0;
    stack.data = stack.shape[0] == 0 ? &unread : stack.data;
    return stack_item(stack, 0);
}

bool input_item(c3l_context *context, const char *name, c3l_array array, vector_reading reading,
                item_count *count, c3l_array *item) {
    if (array.rank == 3 && !count_items(context, name, array.shape[0], count))
        return false;
    *item = array.rank == 3 ? first_item(array) : array;
    return array_as_matrix(context, name, reading, item);
}

bool numbers_as_stack(c3l_context *context, const char *name, item_count *count, c3l_array *array) {
    if (array->rank != 0 && array->rank != 1) {
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s has rank %d; it must be a vector or one number", name, array->rank);
        return false;
    }
    if (array->rank == 1 && !count_items(context, name, array->shape[0], count))
        return false;
    array->shape[0] = array->rank ? array->shape[0] : 1;
    array->strides[0] = array->rank ? array->strides[0] : 0;
    array->shape[1] = array->shape[2] = array->strides[1] = array->strides[2] = 1;
    array->rank = 3;
    c3l_array item = first_item(*array);
    return array_as_matrix(context, name, VECTOR_IS_COLUMN, &item);
}

/* Each axis must step past all that the axes with shorter strides cover. */
static bool has_distinct_entries(c3l_array stack) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t covered = 0;
        for (int other = 0; other < 3; other++)
            if (other != axis && llabs(stack.strides[other]) <= llabs(stack.strides[axis]))
                covered += llabs(stack.strides[other]) * (stack.shape[other] - 1);
        if (stack.shape[axis] > 1 && llabs(stack.strides[axis]) <= covered)
            return false;
    }
    return true;
}

bool require_output_stack(c3l_context *context, const char *name, int64_t items, int64_t rows,
                          int64_t cols, c3l_array array) {
    if (is_none(array))
        return true;
    if (array.rank != 3) {
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s has rank %d; it must be a stack, of rank 3", name, array.rank);
        return false;
    }
    if (!count_items(context, name, array.shape[0], &(item_count){items, "the input"}))
        return false;
    c3l_array item = first_item(array);
    if (array_as_output(context, name, rows, cols, &item) && items > 0 &&
        !has_distinct_entries(array))
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s is an output whose strides make its entries overlap", name);
    return context->error.status == C3L_OK;
}

bool vector_as_output_stack(c3l_context *context, const char *name, int64_t items,
                            c3l_array *array) {
    return is_none(*array) ||
           (numbers_as_stack(context, name, &(item_count){items, "the input"}, array) &&
            require_output_stack(context, name, items, 1, 1, *array));
}

void set_status(c3l_array statuses, int64_t item, c3l_status status) {
    int64_t offset = item ? item * statuses.strides[0] : 0;
    if (statuses.type == C3L_FLOAT64)
        ((double *)statuses.data)[offset] = status;
    else if (statuses.type == C3L_FLOAT32)
        ((float *)statuses.data)[offset] = (float)status;
    else if (statuses.type == C3L_INT64)
        ((int64_t *)statuses.data)[offset] = status;
    else
        ((int32_t *)statuses.data)[offset] = (int32_t)status;
}

bool clear_statuses(c3l_context *context, int64_t items, c3l_array statuses) {
    c3l_array stack = statuses;
    if (!numbers_as_stack(context, "status", &(item_count){items, "the input"}, &stack))
        return false;
    if (stack.memory != C3L_HOST)
        fail(&context->error, C3L_INVALID_ARGUMENT, "status must be in host memory");
    stack.type = C3L_FLOAT64;
    if (!require_output_stack(context, "status", items, 1, 1, stack))
        return false;
    for (int64_t item = 0; item < items; item++)
        set_status(statuses, item, C3L_OK);
    return true;
}

c3l_array array_of(const backend *be, matrix A) {
    c3l_array view = c3l_array_column_major(A.data, A.rows, A.cols, A.col_step);
    view.strides[0] = A.row_step;
    return be->gpu < 0 ? view : c3l_array_on_cuda(view, be->gpu);
}

c3l_array shared_stack(const backend *be, matrix A, int64_t items) {
    return c3l_array_stack(array_of(be, A), items, 0);
}

c3l_array stack_of_columns(const backend *be, matrix entries, int64_t rows) {
    return c3l_array_stack(array_of(be, column_major(entries.data, rows, 1, rows)),
                           entries.rows / rows, rows);
}

c3l_array diagonals_as_columns(c3l_array stack, int64_t n) {
    stack.strides[1] = stack.shape[1] > 1   ? stack.strides[1]
                       : stack.shape[2] > 1 ? stack.strides[2]
                                            : 0;
    stack.shape[1] = n;
    stack.shape[2] = 1;
    return stack.data ? stack : c3l_array_none();
}

c3l_array column_of_stack(c3l_array stack) {
    stack.rank = 2;
    return stack;
}

void store_entries(backend *be, const char *name, matrix entries, c3l_array out) {
    if (is_none(out) && entries.rows > 0)
        FAIL_ARGUMENT(be->error, name, C3L_INVALID_ARGUMENT, "%s is missing: its data is NULL",
                      name);
    if (vector_as_output_stack(be->context, name, entries.rows, &out) &&
        within_reach(be, name, out) && entries.rows > 0)
        be->ops->store(be, entries, column_of_stack(out));
}
