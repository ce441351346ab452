/* Why a run failed: an exit code and a message for the user. */
#ifndef C3L_CLI_FRAME_FAILURE_H
#define C3L_CLI_FRAME_FAILURE_H

#include <stdbool.h>

typedef enum exit_code {
    EXIT_DONE = 0,
    EXIT_INVALID = 2,     /* bad usage or input */
    EXIT_NO_SOLUTION = 3, /* or accuracy not reached */
    EXIT_RESOURCE = 4     /* memory, device or write failure */
} exit_code;

typedef struct failure {
    exit_code code;
    char message[2048];
} failure;

/* Both return false, so that a caller can return their result. */
__attribute__((format(printf, 3, 4))) bool fail(failure *why, exit_code code, const char *format,
                                                ...);
__attribute__((format(printf, 2, 3))) bool failure_append(failure *why, const char *format, ...);

#endif
