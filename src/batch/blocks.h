#ifndef C3L_BATCH_BLOCKS_H
#define C3L_BATCH_BLOCKS_H

#include "capacity/steady.h"

/* Solves steady->blocks as a fleet, and puts the results together in the system's own order. */
void solve_blocks(backend *be, const c3l_options *options, c3l_steady *steady);

#endif
