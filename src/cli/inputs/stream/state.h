/* The file of --state: the library's checkpoint, whose note holds the names of the classes and of
 * the features. */
#ifndef C3L_CLI_INPUTS_STREAM_STATE_H
#define C3L_CLI_INPUTS_STREAM_STATE_H

#include "cli/inputs/stream/data.h"

extern const flag_spec FLAG_STATE, FLAG_SLOTS, FLAG_POLICY;

/* Loads the checkpoint, if there is one, and sets the layout by it; otherwise *buffer stays NULL.
 * Refuses a flag that contradicts it. */
bool state_load(cli_job *job, data_layout *layout, c3l_replay **buffer);

/* Does nothing without --state. */
bool state_save(cli_job *job, const data_layout *layout, c3l_replay *buffer);

#endif
