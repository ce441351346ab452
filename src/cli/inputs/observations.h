/* OBSERVATIONS: a row of outputs for each step. */
#ifndef C3L_CLI_INPUTS_OBSERVATIONS_H
#define C3L_CLI_INPUTS_OBSERVATIONS_H

#include "cli/frame/job.h"

typedef struct observations {
    io_array rows;
    io_texts names; /* of the outputs; none unless the file has a header */
    io_texts times; /* as written; none unless the file has them */
    double step;    /* between the times, as times_check gives it; NaN without them */
} observations;

/* Reads the job's operand, which must have `width` outputs. Free them even after a failure. */
bool observations_read(cli_job *job, int64_t width, observations *found);
void observations_free(observations *found);

/* The part of observations_read for a CSV. */
bool observations_read_table(cli_job *job, int64_t width, observations *found);
/* Fails unless a row has `width` values. `line` is 0 for an array. */
bool observations_check_width(cli_job *job, int64_t line, int64_t found, int64_t width);

#endif
