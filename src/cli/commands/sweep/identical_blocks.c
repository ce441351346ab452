/* Which of a system's unconnected blocks are copies of each other. */
#include "cli/commands/sweep/grouping.h"

#include "cli/frame/memory.h"
#include <stdlib.h>

typedef struct list {
    int64_t count;
    int64_t *at;
} list;

typedef struct block {
    list states, outputs; /* ascending */
    int64_t group;
} block;

/* A number or a vector stands for a diagonal matrix, and an absent weight for the identity. */
static double entry(c3l_array matrix, bool is_symmetric, int64_t i, int64_t j) {
    const double *values = matrix.data;
    if (!values)
        return i == j;
    if (is_symmetric && (matrix.shape[0] == 1 || matrix.shape[1] == 1))
        return i == j ? values[matrix.shape[0] == matrix.shape[1] ? 0 : i] : 0;
    return values[i * matrix.strides[0] + j * matrix.strides[1]];
}

static bool are_parts_equal(const system_matrices *system, int index, const block *one,
                            const block *other) {
    bool has_output_rows = index == SYSTEM_C || index == SYSTEM_R;
    bool is_symmetric = index != SYSTEM_A && index != SYSTEM_C;
    list rows[] = {has_output_rows ? one->outputs : one->states,
                   has_output_rows ? other->outputs : other->states};
    list columns[] = {index == SYSTEM_R ? one->outputs : one->states,
                      index == SYSTEM_R ? other->outputs : other->states};
    c3l_array matrix = system->of[index].view;
    for (int64_t i = 0; i < rows[0].count; i++) {
        for (int64_t j = 0; j < columns[0].count; j++)
            if (entry(matrix, is_symmetric, rows[0].at[i], columns[0].at[j]) !=
                entry(matrix, is_symmetric, rows[1].at[i], columns[1].at[j]))
                return false;
    }
    return true;
}

static bool are_identical(const system_matrices *system, const block *one, const block *other) {
    static const int COMPARED[] = {SYSTEM_A, SYSTEM_C, SYSTEM_Q, SYSTEM_R, SYSTEM_WEIGHT};
    bool same =
        one->states.count == other->states.count && one->outputs.count == other->outputs.count;
    for (size_t i = 0; same && i < sizeof COMPARED / sizeof *COMPARED; i++)
        same = are_parts_equal(system, COMPARED[i], one, other);
    return same;
}

/* Takes room from *pool for the block of state `first`. An output is that of any state it sees. */
static block gather_block(c3l_array C, const double *block_of, int64_t first, int64_t **pool) {
    block found = {.states.at = *pool};
    for (int64_t state = first; state < C.shape[1]; state++)
        if (block_of[state] == block_of[first])
            found.states.at[found.states.count++] = state;
    found.outputs.at = found.states.at + found.states.count;
    for (int64_t output = 0; output < C.shape[0]; output++) {
        int64_t seen = 0;
        while (seen < found.states.count && entry(C, false, output, found.states.at[seen]) == 0)
            seen++;
        if (seen < found.states.count)
            found.outputs.at[found.outputs.count++] = output;
    }
    *pool = found.outputs.at + found.outputs.count;
    return found;
}

static void group_states(const system_matrices *system, const double *block_of, block *blocks,
                         int64_t *pool, grouping *self) {
    for (int64_t state = 0; state < self->members; state++) {
        block *own = &blocks[(int64_t)block_of[state]];
        if (own->states.count == 0) {
            *own = gather_block(system->of[SYSTEM_C].view, block_of, state, &pool);
            while (own->group < self->count &&
                   !are_identical(system, own,
                                  &blocks[(int64_t)block_of[self->groups[own->group].first]]))
                own->group++;
        }
        grouping_add(self, state, own->group);
    }
}

bool grouping_by_identical_blocks(cli_job *job, const system_matrices *system,
                                  const c3l_steady *steady, grouping *self) {
    int64_t states = self->members;
    int64_t outputs = system->of[SYSTEM_C].view.shape[0];
    double *block_of = memory_allocate(job, "the blocks", states);
    block *blocks = calloc((size_t)states, sizeof *blocks);
    int64_t *pool = calloc((size_t)(states + outputs), sizeof *pool);
    bool ok = block_of && blocks && pool;
    ok = ok ? job_check(job, c3l_steady_get_array(steady, "state_blocks",
                                                  c3l_array_vector(block_of, states)))
            : memory_ran_out(job);
    if (ok)
        group_states(system, block_of, blocks, pool, self);
    free(block_of);
    free(blocks);
    free(pool);
    return ok;
}
