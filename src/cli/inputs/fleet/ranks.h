/* The processes that run one job together: one for c3l, and MPI's ranks for c3l-mpi. Rank 0 alone
 * writes files and prints. Every rank must make each call here but the last. */
#ifndef C3L_CLI_INPUTS_FLEET_RANKS_H
#define C3L_CLI_INPUTS_FLEET_RANKS_H

#include "cli/frame/job.h"

typedef struct team {
    int rank, size;
    c3l_status (*create_fleet)(c3l_context *context, c3l_fleet **fleet);
    void (*reduce)(c3l_reduction reduction, double *values, int count);
    void (*broadcast)(int from, void *bytes, int size);
    /* Puts every rank's bytes, one after another, in rank 0's `all`. */
    void (*gather)(const void *bytes, size_t size, void *all);
} team;

/* One process, unless c3l-mpi has replaced it. */
extern team ranks;

/* Whether every rank succeeded. If not, all get the failure of the first that did not. */
bool ranks_agree(cli_job *job, bool succeeded);

int64_t ranks_total(int64_t count);

/* As `gather`, into memory that rank 0 must free. Elsewhere *all is NULL. */
bool ranks_collect(cli_job *job, const void *bytes, size_t size, void **all, size_t *total);

/* This rank's share of `total` items. It needs no other rank. */
io_range ranks_share(int64_t total);

#endif
