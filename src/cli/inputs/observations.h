/* OBSERVATIONS: a row of outputs for each step. */
#ifndef C3L_CLI_INPUTS_OBSERVATIONS_H
#define C3L_CLI_INPUTS_OBSERVATIONS_H

#include "cli/frame/job.h"

/* Reads the job's operand as a matrix with `width` columns. Free it even after a failure. */
bool observations_read(cli_job *job, int64_t width, io_array *rows);

#endif
