/* The column of a table that says when each row was observed. */
#ifndef C3L_CLI_INPUTS_TIMES_H
#define C3L_CLI_INPUTS_TIMES_H

#include "cli/frame/job.h"

/* What a column's name says of it: "Zeit" is a time, "t" may be, and "step_count" is not. */
typedef enum time_name { NAMES_NO_TIME, MAY_NAME_TIME, NAMES_TIME } time_name;
time_name time_name_of(const char *name);

/* Whether the text is a date, a time of day or both. A plain number is neither. */
bool time_is_stamp(const char *text);

/* Refuses times that run backwards, repeat or jump. `days` holds their dates, if those have a
 * column of their own, and else is NULL. *step is in the times' unit, or in seconds for stamps. */
bool times_check(cli_job *job, const io_table *table, const io_texts *times, const io_texts *days,
                 double *step);

#endif
