/* Keeping the libraries from hanging the process, or from ending it in their own way. */
#ifndef C3L_CLI_FRAME_STARTUP_H
#define C3L_CLI_FRAME_STARTUP_H

#include <stdbool.h>

/* While this is set, a library that calls exit(), as OpenMP does when it cannot start a thread,
 * ends the process with the code for a lack of memory. */
void startup_catch_exit(bool is_catching);

#endif
