#ifndef C3L_BENCH_COMMAND_COMMANDS_H
#define C3L_BENCH_COMMAND_COMMANDS_H

#include "cli/frame/program.h"

extern const command run_benchmarks_command, show_results_command, compare_results_command;

#endif
