/* What a program with several outputs needs of them, beyond io.h. */
#ifndef C3L_IO_SINK_H
#define C3L_IO_SINK_H

#include "io/io.h"

/* As it was given. */
const char *io_sink_path(const io_sink *sink);

/* For a file that is read and then replaced: fails if another process is doing the same. */
bool io_lock(io_sink *sink, io_error *error);

/* Puts finished files in place, in order, and takes the earlier ones back if one fails. The sinks
 * are still to be abandoned. */
bool io_commit_together(io_sink *const *sinks, int count, io_error *error);

#endif
