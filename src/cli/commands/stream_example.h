/* The built-in stream, for `c3l example stream`. It reads --rows and --seed. */
#ifndef C3L_CLI_COMMANDS_STREAM_EXAMPLE_H
#define C3L_CLI_COMMANDS_STREAM_EXAMPLE_H

#include "cli/frame/job.h"

extern const flag_spec FLAG_ROWS;

#define STREAM_EXAMPLE_DESCRIPTION                                                                 \
    "For select: five tasks of two classes in turn, the third ten times as long as the others"

/* Writes DATA to --out, as arrays or as a table, and reports `rows`, `features` and `classes`. */
bool stream_example_write(cli_job *job);

/* The summary's first row. */
void stream_example_summarize(const cli_job *job);

#endif
