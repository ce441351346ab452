/* What the commands that solve a matrix equation share. */
#ifndef C3L_CLI_COMMANDS_EQUATION_H
#define C3L_CLI_COMMANDS_EQUATION_H

#include "cli/frame/output.h"
#include "cli/inputs/input.h"

/* Solves a plain equation, or a whole stack. `residual` has an entry for each item. */
typedef c3l_status (*equation_solver)(const input_file *file, c3l_array X, c3l_array residual);

static inline result_sizes one_square(int64_t states) {
    return (result_sizes){states * states, states * states};
}

/* Solves every item of a loaded file, writes X and reports the worst residual. */
bool equation_solve_all(input_file *file, int64_t states, equation_solver solve);

/* Reports the largest of a vector of residuals under `key`, and the device. */
bool equation_report(cli_job *job, const char *key, const result *residuals);

void equation_summarize(const cli_job *job, const char *equation);

/* The summary's row on the residual under `key`, and on where it was computed. */
void equation_summarize_residual(const cli_job *job, const char *key);

#endif
