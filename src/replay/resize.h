/* A buffer changes its sizes by way of a copy, so that a failure leaves it as it was. */
#ifndef C3L_REPLAY_RESIZE_H
#define C3L_REPLAY_RESIZE_H

#include "replay/buffer.h"

/* On the buffer's device, which is entered. `sources` is as in c3l_replay_resize. */
c3l_replay *resized_copy(c3l_replay *buffer, int64_t slots, int64_t outputs, c3l_array sources);

/* Once the call has ended with `status`, which it returns: makes the buffer its copy if that is
 * C3L_OK, and frees the other. */
c3l_status replace_buffer(c3l_replay *buffer, c3l_replay *resized, c3l_status status);

#endif
