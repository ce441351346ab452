/* A chunk of a batch, with its host arrays packed side by side so that each way takes one copy. */
#ifndef C3L_BACKEND_CUDA_STAGING_H
#define C3L_BACKEND_CUDA_STAGING_H

#include "kernels/shared/batch_arrays.h"

#include <stdbool.h>

/* The inputs come first, then the outputs, then `certain`. Device arrays stay where they are. */
typedef struct staged_batch {
    batch work;
    bool *certain;
    size_t input_bytes, bytes;
} staged_batch;

/* The layout of `chunk` at `memory`, on the host or the device. With NULL only the sizes count. */
staged_batch staged_at(char *memory, const batch *chunk);

/* Between the caller's arrays and their places in host memory. */
void pack_inputs(const batch *chunk, const staged_batch *staged, int threads);
void unpack_outputs(const staged_batch *staged, const batch *chunk, bool *certain, int threads);

#endif
