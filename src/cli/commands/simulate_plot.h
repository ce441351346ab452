/* What `simulate --plot` draws. */
#ifndef C3L_CLI_COMMANDS_SIMULATE_PLOT_H
#define C3L_CLI_COMMANDS_SIMULATE_PLOT_H

#include "cli/frame/job.h"

bool simulate_plot(cli_job *job, const c3l_agent *agent, const c3l_simulation *simulation);

#endif
