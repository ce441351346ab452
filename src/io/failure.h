/* Setting an io_error. Inner layers say what is wrong, and outer ones put the place in front. */
#ifndef C3L_IO_FAILURE_H
#define C3L_IO_FAILURE_H

#include "io/io.h"

__attribute__((format(printf, 3, 4))) void failure_set(io_error *error, io_failure failure,
                                                       const char *format, ...);
/* Turns the message into "PLACE: message". */
__attribute__((format(printf, 2, 3))) void failure_prefix(io_error *error, const char *format, ...);

/* Each is false, for `return REFUSE(...)`. Macros let a static analyser see that. */
#define FAIL(error, failure, ...) (failure_set(error, failure, __VA_ARGS__), false)
#define REFUSE(error, ...) FAIL(error, IO_BAD_INPUT, __VA_ARGS__)
/* For a reader's `read_shape`: the entry is sound, but it is not an array of numbers. */
#define REFUSE_KIND(shape, error, ...) ((shape)->rank = IO_NOT_NUMERIC, REFUSE(error, __VA_ARGS__))
#define FAIL_AT(error, ...) (failure_prefix(error, __VA_ARGS__), false)

/* How messages about the same cause end, whatever the format. */
#define DAMAGED "the file is truncated or damaged; copy or save it again"
#define NOT_REAL "only real matrices are supported; save the real part if that is what is meant"
#define COMPLEX_VALUES "the values are complex, and " NOT_REAL
#define TOO_MANY_AXES "it has more than 3 dimensions; save a matrix or a stack of matrices"

static inline bool out_of_memory(io_error *error) {
    return FAIL(error, IO_NO_MEMORY, "out of memory; close other programs or use a larger machine");
}

/* `code` is an errno value. */
void failure_set_read(io_error *error, int code);
void failure_set_write(io_error *error, int code);

static inline bool cannot_read(io_error *error, int code) {
    failure_set_read(error, code);
    return false;
}

static inline bool cannot_write(io_error *error, int code) {
    failure_set_write(error, code);
    return false;
}

#endif
