/* Chooses ADI's shifts as it goes, from what is left of the residual. */
#ifndef C3L_EQUATIONS_LOWRANK_SHIFTS_H
#define C3L_EQUATIONS_LOWRANK_SHIFTS_H

#include "equations/lowrank/dynamics.h"

enum { SHIFTS_AT_A_TIME = 4 };

typedef struct shift_chooser {
    dynamics *dyn;
    bool transpose;
    matrix window; /* the sum of the columns of each of the latest terms, in a ring */
    int64_t seen;
    double complex planned[SHIFTS_AT_A_TIME];
    int left; /* of those */
} shift_chooser;

/* Its window is in scratch. */
shift_chooser start_shifts(dynamics *dyn, bool transpose);
double complex next_shift(shift_chooser *chooser, matrix rest);
/* Shows it a block of a term: the columns that come from those of `rest`. */
void note_block(shift_chooser *chooser, matrix block);

#endif
