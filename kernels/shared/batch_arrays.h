/* Many problems of one kind and size. */
#ifndef C3L_KERNELS_SHARED_BATCH_ARRAYS_H
#define C3L_KERNELS_SHARED_BATCH_ARRAYS_H

#include "kernels/shared/batch.h"

#include <c3l/array.h>

/* Every array has rank 3, with the item first and a first stride of 0 in an input that all items
 * share. One that is absent or not wanted has no data. Inputs are of any type and outputs of a
 * floating type, each with any strides, on the host or on the back end's device. */
typedef struct batch {
    batch_kind kind;
    int64_t count, states, outputs;
    double tolerance;
    c3l_array in[BATCH_INPUTS], out[BATCH_OUTPUTS];
} batch;

static inline int64_t element_bytes(c3l_array array) {
    return array.type == C3L_FLOAT32 || array.type == C3L_INT32 ? 4 : 8;
}

/* For an array in host memory. */
static inline double array_element(c3l_array array, int64_t offset) {
    switch (array.type) {
    case C3L_FLOAT64:
        return ((const double *)array.data)[offset];
    case C3L_FLOAT32:
        return ((const float *)array.data)[offset];
    case C3L_INT64:
        return (double)((const int64_t *)array.data)[offset];
    default:
        return ((const int32_t *)array.data)[offset];
    }
}

static inline int64_t largest_side(const batch *work) {
    return work->states > work->outputs ? work->states : work->outputs;
}

/* Swaps the last two axes of a matrix or a stack. */
static inline c3l_array transposed_array(c3l_array array) {
    c3l_array result = array;
    for (int last = 1; last <= 2; last++) {
        result.shape[array.rank - last] = array.shape[array.rank - 3 + last];
        result.strides[array.rank - last] = array.strides[array.rank - 3 + last];
    }
    return result;
}

static inline c3l_array stack_part(c3l_array stack, int64_t first, int64_t count) {
    if (stack.data)
        stack.data = (const char *)stack.data + first * stack.strides[0] * element_bytes(stack);
    stack.shape[0] = count;
    return stack;
}

/* One item as a matrix, or c3l_array_none(). */
static inline c3l_array stack_item(c3l_array stack, int64_t item) {
    c3l_array one = stack_part(stack, item, 1);
    one.rank = 2;
    for (int axis = 0; axis < 2; axis++) {
        one.shape[axis] = stack.shape[axis + 1];
        one.strides[axis] = stack.strides[axis + 1];
    }
    return stack.data ? one : c3l_array_none();
}

static inline batch batch_part(const batch *whole, int64_t first, int64_t count) {
    batch part = *whole;
    part.count = count;
    for (int i = 0; i < BATCH_INPUTS; i++)
        part.in[i] = stack_part(whole->in[i], first, count);
    for (int i = 0; i < BATCH_OUTPUTS; i++)
        part.out[i] = stack_part(whole->out[i], first, count);
    return part;
}

#endif
