/* What --help prints. */
#ifndef C3L_CLI_FRAME_HELP_H
#define C3L_CLI_FRAME_HELP_H

#include "cli/frame/program.h"

void help_print_program(const program *self);
void help_print_command(const program *self, const command *chosen);

#endif
