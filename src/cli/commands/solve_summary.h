/* What `solve` tells a person. */
#ifndef C3L_CLI_COMMANDS_SOLVE_SUMMARY_H
#define C3L_CLI_COMMANDS_SOLVE_SUMMARY_H

#include "cli/frame/job.h"

void solve_summarize(const cli_job *job);

#endif
