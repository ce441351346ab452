/* A file's sample time, as MATLAB's Ts or python-control's dt. It is 0 in continuous time, and must
 * agree with the command line. */
#ifndef C3L_CLI_INPUTS_SYSTEM_TIME_H
#define C3L_CLI_INPUTS_SYSTEM_TIME_H

#include "cli/inputs/system_file.h"

/* Checks the entries that are one number, or one for each of the job's items, and reports them. */
bool system_time_read(system_file *self);
/* The same for values that have been read. */
bool system_time_check(system_file *self, const char *name, c3l_array steps);

#endif
