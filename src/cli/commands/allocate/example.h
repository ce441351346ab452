/* The built-in fleet, for `c3l example fleet`. It reads --rows and --seed. */
#ifndef C3L_CLI_COMMANDS_ALLOCATE_EXAMPLE_H
#define C3L_CLI_COMMANDS_ALLOCATE_EXAMPLE_H

#include "cli/frame/job.h"

#define FLEET_EXAMPLE_DESCRIPTION "For allocate: sensors of four kinds, from slow to fast"

/* Writes the table to --out, and reports `subsystems`. */
bool fleet_example_write(cli_job *job);

/* The summary's first row. */
void fleet_example_summarize(const cli_job *job);

#endif
