#include "cli/inputs/fleet/ranks.h"

#include <stdlib.h>
#include <string.h>

static void reduce_alone(c3l_reduction reduction, double *values, int count) {
    (void)reduction, (void)values, (void)count;
}

static void broadcast_alone(int from, void *bytes, int size) {
    (void)from, (void)bytes, (void)size;
}

static void gather_alone(const void *bytes, size_t size, void *all) {
    if (size > 0)
        memcpy(all, bytes, size);
}

team ranks = {.size = 1,
              .create_fleet = c3l_fleet_create,
              .reduce = reduce_alone,
              .broadcast = broadcast_alone,
              .gather = gather_alone};

bool ranks_agree(cli_job *job, bool succeeded) {
    double from_last = succeeded ? 0 : ranks.size - ranks.rank;
    ranks.reduce(C3L_MAXIMUM, &from_last, 1);
    if (from_last > 0)
        ranks.broadcast(ranks.size - (int)from_last, &job->why, sizeof job->why);
    return succeeded && from_last == 0;
}

int64_t ranks_total(int64_t count) {
    double total = (double)count;
    ranks.reduce(C3L_SUM, &total, 1);
    return (int64_t)total;
}

bool ranks_collect(cli_job *job, const void *bytes, size_t size, void **all, size_t *total) {
    *total = (size_t)ranks_total((int64_t)size);
    *all = ranks.rank == 0 ? malloc(*total + 1) : NULL;
    bool has_memory =
        *all || ranks.rank > 0 ||
        fail(&job->why, EXIT_RESOURCE, "rank 0 is out of memory for the others' results");
    if (!ranks_agree(job, has_memory))
        return false;
    ranks.gather(bytes, size, *all);
    return true;
}

io_range ranks_share(int64_t total) {
    int64_t least = total / ranks.size;
    int64_t with_more = total % ranks.size;
    return (io_range){ranks.rank * least + (ranks.rank < with_more ? ranks.rank : with_more),
                      least + (ranks.rank < with_more)};
}
