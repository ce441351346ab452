/* The processes that run one job together: one for c3l, and MPI's ranks for c3l-mpi. Rank 0 alone
 * writes files and prints. A function here that takes a team must be called by all of it. */
#ifndef C3L_CLI_FRAME_TEAM_H
#define C3L_CLI_FRAME_TEAM_H

#include "cli/frame/failure.h"
#include "io/io.h"
#include <c3l/fleet.h>

typedef struct team {
    int rank, size;
    c3l_status (*create_context)(const char *device, c3l_context **context);
    c3l_status (*create_fleet)(c3l_context *context, c3l_fleet **fleet);
    void (*reduce)(c3l_reduction reduction, double *values, int count);
    void (*broadcast)(int from, void *bytes, int size);
    /* Puts every rank's bytes, one after another, in rank 0's `all`. */
    void (*gather)(const void *bytes, size_t size, void *all);
} team;

extern const team LONE_PROCESS;

/* Whether every rank succeeded. If not, all get the failure of the first that did not. */
bool team_agree(const team *ranks, bool succeeded, failure *why);

int64_t team_total(const team *ranks, int64_t count);

/* As `gather`, into memory that rank 0 must free. Elsewhere *all is NULL. */
bool team_collect(const team *ranks, const void *bytes, size_t size, void **all, size_t *total,
                  failure *why);

/* This rank's share of `total` items. It needs no other rank. */
io_range team_share(const team *ranks, int64_t total);

#endif
