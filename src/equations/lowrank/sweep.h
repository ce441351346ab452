/* Runs through the terms of the series for a block of vectors, until the rest is negligible. */
#ifndef C3L_EQUATIONS_LOWRANK_SWEEP_H
#define C3L_EQUATIONS_LOWRANK_SWEEP_H

#include "equations/lowrank/shifts.h"

/* The terms to come add about |rest|^2 times the slowest time constant. `share` is that, over what
 * the terms so far have added. */
typedef struct truncation {
    double squares, added, share;
} truncation;

/* The columns of `rest` are the caller's leading ones, a random one, and the caller's extra ones.
 * The random one makes the sweep cover every mode, and so finds those that are not stable. */
typedef struct sweep {
    dynamics *dyn;
    bool transpose;
    int64_t leading;
    matrix rest;
    shift_chooser chooser;
    int64_t steps;
    double tolerance, slowest_rate;
    truncation of_leading, of_extra;
    /* |rest|^2 of all but the extra columns: at first, and when progress was last reviewed. */
    double first_squares, reviewed_squares;
    int64_t next_review;
} sweep;

/* In scratch. The extra columns may be absent, and are dropped once they have a few digits. */
sweep start_sweep(dynamics *dyn, bool transpose, matrix leading, matrix extra, double tolerance);

/* Gives the next term, for the caller to discard. False after the last, or with the error set. */
bool next_term(sweep *s, series_term *term);

/* The columns of a term's block that come from the extra ones; none once they are dropped. */
static inline matrix extra_columns(const sweep *s, matrix block) {
    return columns(block, s->leading + 1, block.cols ? block.cols - s->leading - 1 : 0);
}

#endif
