/* The blocks that a system's zero pattern leaves unconnected. */
#ifndef C3L_MODEL_PARTITION_H
#define C3L_MODEL_PARTITION_H

#include "equations/dense/filter.h"

/* Block b has the states from states[first_state[b]] up to states[first_state[b + 1]], ascending,
 * and its outputs likewise. It may have no outputs, and an output that sees no state is in no
 * block. Blocks of one shape are neighbours. The lists are in host memory. */
typedef struct partition {
    int64_t count; /* 0 for a system that is solved whole */
    int32_t *states, *first_state;
    int32_t *outputs, *first_output;
} partition;

/* The weight may be absent. */
partition find_partition(backend *be, model system, matrix weight);
void free_partition(partition blocks);

/* Writes each state's block into a vector. */
void label_states(backend *be, partition blocks, matrix labels);

/* Makes `cause` the error, naming the block. */
void blame_block(backend *be, partition blocks, int64_t b, error cause);

#endif
