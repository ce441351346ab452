/* A curve in the report, in the table of --out, and in the summary. */
#ifndef C3L_CLI_COMMANDS_SWEEP_RESULTS_H
#define C3L_CLI_COMMANDS_SWEEP_RESULTS_H

#include "cli/commands/sweep/curve.h"

void results_report(cli_job *job, const curve *traced);
bool results_write(cli_job *job, const curve *traced);
void results_summarize(const cli_job *job);

#endif
