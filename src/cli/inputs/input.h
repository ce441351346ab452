/* The named entries of a command's file. They are found and measured first, and read only once
 * their shapes are known to fit each other and the memory. */
#ifndef C3L_CLI_INPUTS_INPUT_H
#define C3L_CLI_INPUTS_INPUT_H

#include "cli/frame/job.h"

extern const flag_spec FLAG_IGNORE;

/* A number counts as 1 x 1, and a one-dimensional array as one row. */
typedef struct input {
    const char *name; /* as the file spells it; NULL if it is absent */
    int64_t entry;
    io_shape shape; /* as the file has it */
    int64_t rows, columns;
    int64_t items;     /* 0 unless it is a stack */
    bool stays_sparse; /* it is to be read as a list of entries, if the file has it so */
    io_array array;
} input;

/* A file of arrays, or the columns of a table. */
typedef struct input_file {
    cli_job *job;
    io_source *source;
    io_table *table;
    json_t *left_out; /* its keys are the entries that --ignore names */
} input_file;

/* Opens the job's operand: as a table if `key` names its first column. Closing may be repeated. */
bool input_file_open(input_file *file, cli_job *job, const char *key);
void input_file_close(input_file *file);

int64_t input_count(const input_file *file);
const char *input_name(const input_file *file, int64_t entry);
/* As io_find, but blind to what --ignore names. */
bool input_find(const input_file *file, const char *name, int64_t *entry);

typedef enum spelling { OTHER_NAME, OTHER_CASE, EXACT_NAME } spelling;

/* How near an entry comes to any of `names`, which have spaces between them. */
spelling input_spelling(const input_file *file, int64_t entry, const char *names);

/* With `may_be_stray`, text or an object is no failure, and has no rows. */
bool input_measure(input_file *file, int64_t entry, bool may_be_stray, input *matrix);
/* Reads the values, if it has not yet; of a fleet's stack, this rank's items. */
bool input_read(input_file *file, input *matrix);
void input_free(input *matrix);

static inline bool input_is_number(const input *matrix) {
    return matrix->rows == 1 && matrix->columns == 1;
}

static inline bool input_is_vector(const input *matrix) {
    return matrix->items == 0 && (matrix->rows == 1 || matrix->columns == 1);
}

/* Makes a vector a stack of numbers. */
void input_take_as_numbers(input *vector);

/* The matrix or stack; c3l_array_none() if it is absent. */
c3l_array input_view(const input *matrix);

/* Fails with what the file lacks, what it must hold and what it does hold. */
bool input_fail_missing(cli_job *job, const char *path, const io_source *source, const char *name,
                        const char *wanted);
/* Fails with "FILE: NAME is ROWS x COLUMNS, but ...". */
__attribute__((format(printf, 3, 4))) bool input_misfit(input_file *file, const input *matrix,
                                                        const char *format, ...);
/* Adds to the job's failure how to leave an entry out. Returns false. */
bool input_advise_ignoring(cli_job *job, const char *name);

/* The summary's row on the entries left unread, if there are any. */
void input_summarize_ignored(const cli_job *job);

#endif
