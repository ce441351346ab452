/* The matrices that a command takes from its file. They are found and measured first, and read only
 * once their shapes are known to fit each other and the memory. */
#ifndef C3L_CLI_INPUTS_INPUT_H
#define C3L_CLI_INPUTS_INPUT_H

#include "cli/frame/job.h"

/* A number counts as 1 x 1, and a one-dimensional array as one row. */
typedef struct input {
    const char *name; /* as the file spells it; NULL if it is absent or ignored */
    int64_t entry;
    io_shape shape; /* as the file has it */
    int64_t rows, columns;
    io_array array;
} input;

enum { MAX_INPUTS = 8 };

typedef struct input_file {
    cli_job *job;
    const char *wanted; /* the matrices that the command needs, for when one is missing */
    io_source *source;
    input inputs[MAX_INPUTS]; /* indexed by the command's own enum */
} input_file;

/* Opens the job's operand. Closing frees all that was read, and may be repeated. */
bool input_file_open(input_file *file, cli_job *job, const char *wanted);
void input_file_close(input_file *file);

/* Calls `find`, which finds the matrices and checks their shapes. Where a text file has two
 * readings, that picks the one. */
bool input_find_all(input_file *file, bool (*find)(void *context), void *context);

/* Finds the entry `name`, or `alias` if that is not NULL; an optional one may be absent. */
bool input_require(input_file *file, input *matrix, const char *name, const char *alias);
bool input_find_optional(input_file *file, input *matrix, const char *name);
/* Finds the entry if it is one number, which *value then receives; any other is ignored. */
bool input_find_number(input_file *file, input *number, const char *name, double *value);
void input_ignore(input *matrix);

/* Fails with what the file lacks, what it must hold and what it does hold. */
bool input_fail_missing(cli_job *job, const char *path, const io_source *source, const char *name,
                        const char *wanted);
/* Fails with "FILE: NAME is ROWS x COLUMNS, but ...". */
__attribute__((format(printf, 3, 4))) bool input_misfit(input_file *file, const input *matrix,
                                                        const char *format, ...);

bool input_read(input_file *file, input *matrix);

/* Whether its values, once read, were stored with fewer digits than float64 has. */
static inline bool input_is_rounded(const input *matrix) {
    return matrix->array.relative_error > 0 || matrix->array.absolute_error > 0;
}

/* The numbers in one item's results: in them all, and in the largest matrix. */
typedef struct result_sizes {
    int64_t total, largest;
} result_sizes;

/* Once the shapes fit: counts the job's items, checks the library's job `kind` against the limits
 * and the memory, reads the values, and reports the entries left unread. */
bool input_file_load(input_file *file, const char *kind, int64_t states, int64_t outputs,
                     result_sizes results);

/* The matrix or stack; c3l_array_none() if it is absent. */
c3l_array input_view(const input *matrix);

/* The summary's row on the entries left unread, if there are any. */
void input_summarize_ignored(const cli_job *job);

#endif
