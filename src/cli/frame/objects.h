/* The results of a library object, as its table lists them, go to the report and to --out. `kind`
 * is as for c3l_result_name, and `omitted` names results to leave out, as in "points|traced". */
#ifndef C3L_CLI_FRAME_OBJECTS_H
#define C3L_CLI_FRAME_OBJECTS_H

#include "cli/frame/job.h"

bool object_report_numbers(cli_job *job, const char *kind, const void *object, const char *omitted);

/* The vectors go in the report, and with --out every array goes in the file, one at a time. Of
 * the sparse method's modes, those are written that the report calls active, and a vector of more
 * than C3L_MAX_DIMENSION entries goes only in the file. */
bool object_write_arrays(cli_job *job, const char *kind, const void *object, const char *omitted);

#endif
