/* A SYSTEM: what the entries of a user's file mean, and the systems that they make. */
#ifndef C3L_CLI_INPUTS_SYSTEM_FILE_H
#define C3L_CLI_INPUTS_SYSTEM_FILE_H

#include "cli/inputs/input.h"

extern const flag_spec FLAG_NOISE, FLAG_CONTINUOUS, FLAG_DT;
/* The flags of every command that reads a SYSTEM. */
#define SYSTEM_FLAGS &FLAG_NOISE, &FLAG_CONTINUOUS, &FLAG_DT

enum { SYSTEM_A, SYSTEM_C, SYSTEM_Q, SYSTEM_R, SYSTEM_B, SYSTEM_WEIGHT, SYSTEM_SIGMA0, SYSTEM_TS };

/* A steady state is of one system, and heeds its weight; a horizon heeds its Sigma0 as well. A
 * filter needs neither and may be one of a stack. */
typedef enum system_use { FOR_STEADY_STATE, FOR_HORIZON, FOR_FILTER } system_use;

typedef struct system_file {
    input_file file;
    int64_t states, outputs;
} system_file;

/* Reads the job's operand, and reports its sizes and what was assumed. Close self->file after. */
bool system_file_load(system_file *self, cli_job *job, system_use use);

/* Makes the system of a file that holds no stack, and closes the file to free its memory. */
bool system_file_create(system_file *self, c3l_system **system);

/* The matrices as the library takes them: repaired, with B applied, and sampled. Each is a view of
 * the file's values or of memory of its own, and is indexed as the inputs are. */
typedef struct system_matrix {
    c3l_array view;
    double *owned;
} system_matrix;

typedef struct system_matrices {
    system_matrix of[MAX_INPUTS];
} system_matrices;

/* As system_file_create, but leaves the file open and gives the matrices too. Free them even after
 * a failure. */
bool system_file_create_keeping(system_file *self, system_matrices *matrices, c3l_system **system);
void system_matrices_free(system_matrices *matrices);

/* All of the above for a file of one system. *system is to be destroyed even after a failure. */
bool system_file_read(cli_job *job, system_use use, c3l_system **system);

/* c3l_steady_solve, with advice for an unstable system. */
bool system_solve_steady(cli_job *job, const c3l_system *system, c3l_steady **steady);

/* What a loss measures, for a summary. */
const char *system_describe_loss(const cli_job *job);

/* The summary's first rows: the sizes, what was assumed and what was ignored. */
void system_file_summarize(const cli_job *job);
void system_summarize_sizes(const cli_job *job, const char *label);
void system_summarize_assumptions(const cli_job *job, const json_t *report, const char *label);

#endif
