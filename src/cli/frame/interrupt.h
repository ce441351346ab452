/* Tidying up after Ctrl-C. A factorisation can run for minutes without a chance to cancel it, so a
 * thread of its own does the tidying and then ends the process by the same signal. */
#ifndef C3L_CLI_FRAME_INTERRUPT_H
#define C3L_CLI_FRAME_INTERRUPT_H

#include <stdbool.h>

/* From now on a signal that is sent to end the process calls `tidy` first. Fails if no thread can
 * be started. */
bool interrupt_watch(void (*tidy)(void));

/* `tidy` does not run between these two. */
void interrupt_hold(void);
void interrupt_release(void);

/* While they are held: drops every such signal from now on, as the run has taken effect. */
void interrupt_ignore(void);

#endif
