/* The policies as docs/methods.md states them, a row at a time and with everything computed afresh.
 * Each returns the position that ends in each slot. */
#ifndef C3L_TESTS_REPLAY_PLAIN_H
#define C3L_TESTS_REPLAY_PLAIN_H

#include "refit.h"

dense plain_infors(examples all, int64_t slots, uint64_t seed, tuning options);
dense plain_infogs(examples all, int64_t slots, int64_t batch, tuning options);
dense plain_gss(examples all, int64_t slots, uint64_t seed);
dense plain_herding(examples all, int64_t slots);

#endif
