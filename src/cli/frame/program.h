/* A program is a table of commands. */
#ifndef C3L_CLI_FRAME_PROGRAM_H
#define C3L_CLI_FRAME_PROGRAM_H

#include "cli/frame/output.h"

typedef struct command {
    const char *name;
    const char *usage;   /* what follows the name */
    const char *purpose; /* one line */
    const char *details;
    const char *example; /* what follows the name */

    const char *operand; /* what the usage calls it; NULL if there is none */
    bool operand_is_optional, operand_repeats;
    const flag_spec *const *flags; /* besides those of every command */
    const char *options; /* those of the library that it takes as flags, as in "tolerance|dense" */
    const char *needs;   /* as in "bits|nats steps": either of the first two flags, and the third */

    /* Does the work and fills the job's report. Returns whether there is a report to print, which
     * there may be after a failure too. */
    bool (*run)(cli_job *job);
    /* Prints the report for a person; NULL if `run` has. */
    void (*summarize)(const cli_job *job);
} command;

typedef struct program {
    const char *name;
    const char *purpose;
    const char *example;
    const command *const *commands; /* ends with NULL */
    const command *implied;         /* the one that runs if none is named, or NULL */

    /* For a program that runs as several processes, of which all but one are silent. */
    bool is_silent;
    c3l_status (*create_context)(const char *device, c3l_context **context);
    bool (*agree)(cli_job *job, bool succeeded); /* whether all succeeded */
} program;

/* Runs the command line and returns the exit code. */
int program_run(const program *self, int argc, char **argv);

#endif
