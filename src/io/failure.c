#include "io/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void failure_set(io_error *error, io_failure failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->failure = failure;
}

void failure_prefix(io_error *error, const char *format, ...) {
    /* A very long path is cut short, so that the cause still fits. */
    char place[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    const io_error inner = *error;
    failure_set(error, inner.failure, "%s: %s", place, inner.message);
}

void failure_set_read(io_error *error, int code) {
    if (code == ENOMEM)
        out_of_memory(error);
    else if (code == EBADMSG)
        failure_set(error, IO_BAD_INPUT, "cannot be unpacked: " DAMAGED);
    else
        failure_set(error, IO_BAD_INPUT, "cannot be read (%s); check the path and its permissions",
                    strerror(code));
}

void failure_set_write(io_error *error, int code) {
    bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    failure_set(error, IO_WRITE_FAILED, "cannot be written (%s); %s", strerror(code),
                is_full ? "free some space or write to another disk"
                        : "check that the folder exists and that you may write there");
}
