/* Host memory for the command's own arrays. The library checks its own. */
#ifndef C3L_CLI_FRAME_MEMORY_H
#define C3L_CLI_FRAME_MEMORY_H

#include "cli/frame/job.h"

/* Whether that many doubles are free: malloc would promise more than there is. */
bool memory_check(cli_job *job, double count);

/* Zeros, to be freed by `free`; NULL after a failure, whose message names `purpose`. */
double *memory_allocate(cli_job *job, const char *purpose, int64_t count);
/* Both of those, for an array that may be large. */
double *memory_claim(cli_job *job, const char *purpose, int64_t count);

/* Fails for want of a little memory. */
static inline bool memory_ran_out(cli_job *job) {
    fail(&job->why, EXIT_RESOURCE, "out of memory. Free some, or use a larger machine");
    return false;
}

#endif
