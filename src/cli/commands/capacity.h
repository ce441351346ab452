/* How a command is told its capacity, and how it reports it. */
#ifndef C3L_CLI_COMMANDS_CAPACITY_H
#define C3L_CLI_COMMANDS_CAPACITY_H

#include "cli/frame/job.h"

extern const flag_spec FLAG_BITS, FLAG_NATS, FLAG_TARGET_LOSS, FLAG_BOUND_ONLY;

/* Adds --bits or --nats in both units, the one that was given exactly, and returns the nats. */
double report_capacity(cli_job *job);
/* The summary's row on that. */
void report_summarize_capacity(const cli_job *job);

#endif
