#include "io/text/rounding.h"

#include <math.h>

/* People type fewer digits or decimals than this, and programs that round keep at least as many. */
enum { ROUNDED_DIGITS = 4 };

void tally_add(digit_tally *tally, number parsed) {
    if (parsed.significant_digits == 0)
        return;
    if (tally->count == 0 || parsed.last_place < tally->finest_place)
        tally->finest_place = parsed.last_place;
    if (tally->count == 0 || parsed.last_place > tally->coarsest_place)
        tally->coarsest_place = parsed.last_place;
    if (parsed.significant_digits > tally->most_digits)
        tally->most_digits = parsed.significant_digits;
    tally->with_exponent += parsed.has_exponent;
    tally->count++;
}

static bool looks_exact(const digit_tally *tally) {
    bool all_integers = tally->with_exponent == 0 && tally->finest_place >= 0;
    bool many_decimals = tally->with_exponent == 0 && tally->finest_place <= -ROUNDED_DIGITS &&
                         tally->most_digits > 1;
    return all_integers || tally->most_digits >= FULL_PRECISION_DIGITS ||
           (tally->most_digits < ROUNDED_DIGITS && !many_decimals);
}

/* %e and %g keep a number of digits, and %f a number of decimals. Once trailing zeros are dropped,
 * the two look alike, and both bounds are given: the one that does not apply is then small. */
void tally_set_rounding(const digit_tally *tally, io_array *array) {
    if (looks_exact(tally))
        return;
    bool fixed_decimals = tally->finest_place == tally->coarsest_place && tally->with_exponent == 0;
    if (!fixed_decimals && tally->most_digits >= ROUNDED_DIGITS)
        array->relative_error = 0.5 * pow(10, 1 - tally->most_digits);
    if (tally->with_exponent < tally->count)
        array->absolute_error = 0.5 * pow(10, tally->finest_place);
}
