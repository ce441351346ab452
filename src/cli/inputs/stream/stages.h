/* The stages of data_load. */
#ifndef C3L_CLI_INPUTS_STREAM_STAGES_H
#define C3L_CLI_INPUTS_STREAM_STAGES_H

#include "cli/inputs/stream/data.h"

#define WEIGHT_NAME "sample_weight"

/* Each fills the dataset. A table's features take the order of the layout's names, and a label
 * that is no number is NaN among its targets. */
bool read_arrays(dataset *data);
bool read_table(dataset *data, const data_layout *layout);

/* Decides what the targets are if the layout has not, numbers the text labels, and checks them. */
bool settle_targets(dataset *data, data_layout *layout);

/* 12%, $1,200 and 3.5 mm are; 0001.png, 2024-01-31 and 10 Main Street are not. */
bool is_quantity(const char *text);

/* Lists an entry or a column once, though two files may have it. */
void report_ignored(const dataset *data, const char *name);

/* The values that a dataset owns, which may therefore be changed. */
static inline double *values_of(const io_array *array) {
    return (double *)array->view.data;
}

#endif
