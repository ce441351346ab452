/* What the digits that a file shows say about how its numbers were rounded. */
#ifndef C3L_IO_TEXT_ROUNDING_H
#define C3L_IO_TEXT_ROUNDING_H

#include "io/text/numbers.h"

/* What the numbers seen so far have in common. Starts as {0}. */
typedef struct digit_tally {
    int64_t count, with_exponent; /* of the numbers that are not 0 */
    int most_digits;
    int finest_place, coarsest_place;
} digit_tally;

/* With this many digits, text loses nothing of a double. */
enum { FULL_PRECISION_DIGITS = 17 };

void tally_add(digit_tally *tally, number parsed);
void tally_set_rounding(const digit_tally *tally, io_array *array);

#endif
