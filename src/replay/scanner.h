/* Takes a batch through the scans of kernels/shared/replay/, a tile at a time. */
#ifndef C3L_REPLAY_SCANNER_H
#define C3L_REPLAY_SCANNER_H

#include "replay/rows.h"

typedef struct scanner {
    c3l_replay *buffer;
    const row_source *source;
    tile_rows ws, rows;
    int64_t first; /* the row of the batch that `rows` begins with */
    matrix products, misfits, vectors, members;
} scanner;

/* Takes all the memory that the scans need and checks every row, so that after it only a failing
 * device can stop them. False on failure, with the buffer as it was. */
bool scanner_open(c3l_replay *buffer, const row_source *source, scanner *reader);
/* Ends the call. A failure since the opening leaves the buffer damaged. */
c3l_status scanner_close(scanner *reader);

/* Brings the tile that begins at a multiple of SCAN_ROWS to the device. */
void scanner_seek(scanner *reader, int64_t first);

/* Scans that tile. `slots` has an entry for each of its rows, which SCAN_PUT and SCAN_REFRESH read
 * and the others write. */
void scanner_run(scanner *reader, scan_kind kind, double *slots);

/* Lists the `count` slots that a herding policy would give up, and takes them out of `herds`, which
 * is a copy of the buffer's. */
void scan_evictions_of(c3l_replay *buffer, matrix herds, int64_t count, double *slots);

/* Announces changes to some points. If they are many, the posterior is refitted, not updated. */
void expect_changes(c3l_replay *buffer, const double *slots, int64_t count);

#endif
