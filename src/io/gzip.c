#include "io/gzip.h"

#include "io/arrays.h"
#include "io/failure.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef C3L_HAVE_ZLIB
#include <zlib.h>

static ssize_t read_gzip(void *packed, char *bytes, size_t size) {
    size_t count = gzfread(bytes, 1, size, packed);
    int status = Z_OK;
    gzerror(packed, &status);
    if (status != Z_OK && status != Z_ERRNO)
        errno = status == Z_MEM_ERROR ? ENOMEM : EBADMSG;
    return status == Z_OK ? (ssize_t)count : -1;
}

static int close_gzip(void *packed) {
    return gzclose(packed) == Z_OK ? 0 : EOF;
}

static FILE *open_gzip(const char *path, io_error *error) {
    gzFile packed = gzopen(path, "rbe");
    cookie_io_functions_t functions = {.read = read_gzip, .close = close_gzip};
    FILE *file = packed ? fopencookie(packed, "r", functions) : NULL;
    if (!file) {
        cannot_read(error, errno);
        gzclose(packed);
    }
    return file;
}
#else
static FILE *open_gzip(const char *path, io_error *error) {
    (void)path;
    failure_set(error, IO_BAD_INPUT,
                "this c3l was built without zlib; unpack the file with gunzip");
    return NULL;
}
#endif

FILE *open_unpacked(const char *path, int64_t *size, io_error *error) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rbe") : NULL;
    if (!file) {
        cannot_read(error, errno);
        return NULL;
    }
    *size = status.st_size;
    char magic[2];
    if (pread(fileno(file), magic, 2, 0) != 2 || memcmp(magic, "\x1F\x8B", 2) != 0)
        return file;
    (void)fclose(file);
    *size *= MAX_DEFLATE_RATIO;
    return open_gzip(path, error);
}
