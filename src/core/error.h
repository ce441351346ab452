/* A sticky error: the first failure of a call stands, and later operations do nothing. */
#ifndef C3L_CORE_ERROR_H
#define C3L_CORE_ERROR_H

#include <c3l/status.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct error {
    c3l_status status;
    int64_t item;      /* of a batch or a fleet, if one is to blame; otherwise -1 */
    char argument[32]; /* to blame, or empty */
    char message[512];
} error;

__attribute__((format(printf, 3, 4))) static inline c3l_status fail(error *sink, c3l_status status,
                                                                    const char *format, ...) {
    if (sink->status == C3L_OK) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(sink->message, sizeof sink->message, format, arguments);
        va_end(arguments);
        sink->status = status;
        sink->item = -1;
        sink->argument[0] = 0;
    }
    return sink->status;
}

/* Lays a failure, if there is one that has no culprit yet, to the argument `name`. */
static inline void blame_argument(error *sink, const char *name) {
    if (sink->status != C3L_OK && !sink->argument[0])
        (void)snprintf(sink->argument, sizeof sink->argument, "%s", name);
}

/* `fail`, for a fault in one argument. */
#define FAIL_ARGUMENT(sink, name, ...)                                                             \
    ((sink)->status == C3L_OK ? (fail(sink, __VA_ARGS__), blame_argument(sink, name)) : (void)0)

/* Whether a failure lies in an item's own numbers, so that the other items may go on. */
static inline bool is_items_fault(c3l_status status) {
    return status == C3L_INVALID_DATA || status == C3L_UNSTABLE || status == C3L_NO_SOLUTION ||
           status == C3L_INACCURATE;
}

#endif
