/* From the words of a command line to a command, its operand and its flags. */
#ifndef C3L_CLI_FRAME_ARGUMENTS_H
#define C3L_CLI_FRAME_ARGUMENTS_H

#include "cli/frame/program.h"

/* `words` ends with NULL. Sets *chosen once the command is known, even if a later word fails. With
 * --help or --version the line may be incomplete, and may name no command. */
bool arguments_parse(const program *self, char **words, const command **chosen, cli_job *job);

#endif
