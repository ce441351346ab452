/* A steady state, solved block by block where the zero pattern allows. */
#ifndef C3L_BATCH_BLOCKS_H
#define C3L_BATCH_BLOCKS_H

#include "batch/solve.h"
#include "capacity/steady.h"

/* Solves steady->model. Call `discard_steady` afterwards, even after a failure. */
void solve_steady(backend *be, const c3l_options *options, c3l_steady *steady);

/* Where a block's rows or columns lie in the whole matrix. A block that no output sees is given one
 * of pure noise, which lies nowhere. */
typedef struct span {
    int64_t count;
    const int32_t *places;
} span;

span block_span(const c3l_steady *steady, axis along, int64_t b);

/* Neighbouring blocks of one shape, from the block `first` on, as stacks in host memory. */
typedef struct block_run {
    int64_t first;
    c3l_model model;
    c3l_array results[BATCH_OUTPUTS];
} block_run;

/* Goes to the next run, or from a zeroed one to the first. False after the last. */
bool next_block_run(const c3l_steady *steady, block_run *run);

/* The steady state of one block of a run, from its item's model and results, on a worker. Discard
 * it afterwards. */
c3l_steady load_block_steady(backend *be, const c3l_model *given, const c3l_array *results);

#endif
