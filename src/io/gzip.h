/* Files that may be gzipped. */
#ifndef C3L_IO_GZIP_H
#define C3L_IO_GZIP_H

#include "io/io.h"

#include <stdio.h>

/* A stream of the file's bytes, unpacked if need be; NULL on failure. It cannot seek, and reading
 * fails with EBADMSG where a gzipped file is damaged. It has at most *size bytes. */
FILE *open_unpacked(const char *path, int64_t *size, io_error *error);

#endif
