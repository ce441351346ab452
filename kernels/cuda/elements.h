/* Numbers in callers' arrays, of any element type. For .cu files alone. */
#ifndef C3L_KERNELS_CUDA_ELEMENTS_H
#define C3L_KERNELS_CUDA_ELEMENTS_H

#include "kernels/cuda/launch.h"

static __device__ __forceinline__ double read_element(const void *data, int type, int64_t offset) {
    switch (type) {
    case C3L_FLOAT32:
        return ((const float *)data)[offset];
    case C3L_INT64:
        return (double)((const int64_t *)data)[offset];
    case C3L_INT32:
        return ((const int32_t *)data)[offset];
    default:
        return ((const double *)data)[offset];
    }
}

static __device__ __forceinline__ void write_element(void *data, int type, int64_t offset,
                                                     double value) {
    if (type == C3L_FLOAT32)
        ((float *)data)[offset] = (float)value;
    else
        ((double *)data)[offset] = value;
}

static __device__ __forceinline__ int64_t offset_in(const c3l_array &stack, int64_t item, int i,
                                                    int j) {
    return item * stack.strides[0] + i * stack.strides[1] + j * stack.strides[2];
}

static __device__ __forceinline__ double read_stack(const c3l_array &stack, int64_t item, int i,
                                                    int j) {
    return read_element(stack.data, stack.type, offset_in(stack, item, i, j));
}

static __device__ __forceinline__ void write_stack(const c3l_array &stack, int64_t item, int i,
                                                   int j, double value) {
    write_element((void *)stack.data, stack.type, offset_in(stack, item, i, j), value);
}

/* These two take a stack of single numbers, which may be absent. */
static __device__ __forceinline__ double number_or_one(const c3l_array &stack, int64_t item) {
    return stack.data ? read_stack(stack, item, 0, 0) : 1.0;
}

static __device__ __forceinline__ void write_if_wanted(const c3l_array &stack, int64_t item,
                                                       double value) {
    if (stack.data)
        write_stack(stack, item, 0, 0, value);
}

#endif
