/* Replacing a file all at once, through a temporary one beside it. */
#ifndef C3L_IO_REPLACEMENT_H
#define C3L_IO_REPLACEMENT_H

#include "io/io.h"

typedef struct replacement {
    char *target;    /* with symbolic links followed, so that they survive */
    char *temporary; /* the draft; after `replacement_commit`, the old file or NULL */
    bool was_absent; /* the target, until `replacement_commit` */
    char *lock;      /* the lock file, while it is held */
    int lock_descriptor;
    struct replacement *next; /* among those that the process has planned */
} replacement;

/* Checks that `path` can be replaced and is not already to be, under any spelling. Leaves nothing
 * on disk: a long job may yet be killed. `replacement_free` follows either way. */
bool replacement_plan(replacement *file, const char *path, io_error *error);
/* Refuses a file that this process plans to replace. */
bool replacement_check_input(const char *path, io_error *error);
/* Fails if another process holds the lock on this target. `replacement_free` releases it. */
bool replacement_lock(replacement *file, io_error *error);
/* Creates the temporary file, empty, for the caller to open by name. */
bool replacement_begin(replacement *file, io_error *error);
/* Flushes the temporary file, which must be closed, to the disk. */
bool replacement_flush(replacement *file, io_error *error);
/* Renames it, once it is flushed. */
bool replacement_commit(replacement *file, io_error *error);
/* Puts the old file back, on a file system that can exchange two names. */
void replacement_undo(replacement *file);
/* Removes the temporary file if it is still there. */
void replacement_free(replacement *file);

#endif
