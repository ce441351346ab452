/* The file of --state: the library's checkpoint, whose note holds the names of the classes and of
 * the features. */
#ifndef C3L_CLI_INPUTS_STREAM_STATE_H
#define C3L_CLI_INPUTS_STREAM_STATE_H

#include "cli/inputs/stream/data.h"

extern const flag_spec FLAG_STATE, FLAG_SLOTS, FLAG_RESIZE, FLAG_POLICY;

/* A setting or a counter, which a buffer that exists can always give. */
double state_number(const c3l_replay *buffer, const char *name);

/* Loads the checkpoint, if there is one, and sets the layout by it; otherwise *buffer stays NULL.
 * Refuses a flag that contradicts it. */
bool state_load(cli_job *job, data_layout *layout, c3l_replay **buffer);

/* Makes the buffer, unless it was loaded, and gives it the layout's classes and --resize's slots.
 */
bool state_prepare(cli_job *job, const char *policy, const data_layout *layout,
                   c3l_replay **buffer);

/* Does nothing without --state. */
bool state_save(cli_job *job, const data_layout *layout, c3l_replay *buffer);

#endif
