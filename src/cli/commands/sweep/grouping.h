/* Sets of states, or of modes, over which a sweep totals the capacity. */
#ifndef C3L_CLI_COMMANDS_SWEEP_GROUPING_H
#define C3L_CLI_COMMANDS_SWEEP_GROUPING_H

#include "cli/inputs/system_file.h"

extern const flag_spec FLAG_GROUPS;

typedef struct group {
    int64_t first, last, size; /* of its members, from 0 */
    char label[64];
} group;

typedef struct grouping {
    int64_t members, count;
    int64_t *group_of; /* each member */
    group *groups;
} grouping;

/* An empty grouping. Free it even after a failure. */
bool grouping_create(cli_job *job, int64_t members, grouping *self);
void grouping_free(grouping *self);

/* Members are added in ascending order, to an existing group or to group self->count. */
void grouping_add(grouping *self, int64_t member, int64_t to);
/* Names the groups as "states 1-100". */
void grouping_label(grouping *self, const char *noun);

/* These fill an empty grouping: with the runs of --groups; with runs of 1, 1, 2, 4, ... members,
 * up to `most` of them; and with a group for each set of blocks that have equal matrices. */
bool grouping_by_flag(cli_job *job, grouping *self);
void grouping_by_doubling(grouping *self, int64_t most);
bool grouping_by_identical_blocks(cli_job *job, const c3l_steady *steady, grouping *self);

#endif
