/* A queue of a batch's items for the dense solvers. Small ones are solved on the CPU, a thread
 * each, wherever their arrays lie; large ones in turn, on the batch's device. */
#ifndef C3L_BATCH_FALLBACK_H
#define C3L_BATCH_FALLBACK_H

#include "batch/solve.h"

typedef struct redo redo;

/* NULL once the error is set. It borrows `work` and `options`. */
redo *redo_create(backend *be, const batch *work, const c3l_options *options,
                  failure_policy policy);
void redo_destroy(redo *queue);

/* An item may wait in the queue until it is flushed. */
void redo_item(redo *queue, int64_t item);
void redo_flush(redo *queue);

#endif
