/* The hardware and the libraries that a results file names. */
#ifndef C3L_BENCH_COMMAND_MACHINE_H
#define C3L_BENCH_COMMAND_MACHINE_H

#include "cli/frame/job.h"

/* Makes the job's context a GPU's or the CPU's for good, where "auto" would choose for each call.
 */
bool machine_settle_device(cli_job *job);

/* It has "gpu" only if the context is a GPU's. */
json_t *machine_describe(c3l_context *context);

#endif
