/* DATA: rows of features with their labels or real targets, from arrays or from a CSV table. */
#ifndef C3L_CLI_INPUTS_STREAM_DATA_H
#define C3L_CLI_INPUTS_STREAM_DATA_H

#include "cli/frame/job.h"
#include "io/table.h"

extern const flag_spec FLAG_CLASSES, FLAG_LABEL, FLAG_TARGET;
/* The flags of every command that reads DATA. */
#define DATA_FLAGS &FLAG_CLASSES, &FLAG_LABEL, &FLAG_TARGET

/* The library's options that both commands take as flags. */
#define REPLAY_OPTIONS "sigma|ridge|eta|gamma|raw_features"

/* What the files of one job must agree on. A checkpoint sets it, or else the first file does. */
typedef struct data_layout {
    const char *origin; /* that file; NULL until then */
    int64_t width;
    c3l_targets targets;
    int64_t outputs;       /* classes, or the real targets of a row */
    bool classes_are_set;  /* if not, `outputs` grows with the labels */
    json_t *feature_names; /* NULL unless they came from a header */
    json_t *label_names;   /* by class; NULL unless labels are text */
} data_layout;

/* A layout that knows only --classes. */
data_layout layout_start(const cli_job *job);
void layout_free(data_layout *layout);

typedef struct dataset {
    cli_job *job;
    const char *path;
    bool needs_weights, may_lack_features;

    int64_t rows;
    io_array features;       /* a matrix, which may have no columns */
    io_array targets;        /* a vector of labels, or a matrix */
    io_array weights;        /* a vector, if they are needed */
    bool targets_are_column; /* stored as n x 1, which is how to ask for one real target */

    io_texts label_texts; /* as a CSV or an array of strings has them */

    io_table *table; /* these two only for a CSV */
    json_t *feature_names;
} dataset;

/* The caller fills in the first four members, and frees the data even after a failure. Entries
 * and columns that are not used join the report's `ignored`. */
bool data_load(dataset *data, data_layout *layout);
void data_free(dataset *data);

/* Up to `count` rows from `first` on, or c3l_array_none() if the array was not read. */
c3l_array data_rows(const io_array *array, int64_t first, int64_t count);

/* As job_check, but the message names this file. */
bool check_for_file(cli_job *job, const char *path, c3l_status status);
/* The same for a call that was given the rows from `first` on. */
bool data_check(const dataset *data, int64_t first, c3l_status status);

/* Fails with "FILE: line N: ..." for a CSV, and "FILE: row N: ..." otherwise. */
__attribute__((format(printf, 3, 4))) bool data_refuse_row(const dataset *data, int64_t row,
                                                           const char *format, ...);

/* Reports `rows` and the layout, and prints them as the summary's first rows. */
void data_report(const dataset *data, const data_layout *layout);
void data_summarize(const cli_job *job);

#endif
