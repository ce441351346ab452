/* Streams, and buffers on the device that the program is built for. */
#ifndef C3L_TESTS_REPLAY_HARNESS_H
#define C3L_TESTS_REPLAY_HARNESS_H

#include "backend/placement.h"
#include "support/solves.h"

/* Opens `context`. The buffers and checkpoints made here last until the test ends. */
void open_device(void);
void close_device(void);
#define REPLAY_SUITE(name) TestSuite(name, .init = open_device, .fini = close_device)

bool is_on_cpu(void);
/* The rig is slow, so CUDA gets the smaller size. */
int64_t sized(int64_t on_cpu, int64_t on_cuda);
c3l_memory device_memory(void);

/* `y` is a column of labels, or else `outputs` real targets. */
typedef struct examples {
    dense X, y, weights;
    c3l_targets targets;
    int64_t outputs;
} examples;

/* Clusters whose classes come in overlapping turns, the first for longest. */
examples labelled_stream(int64_t rows, int64_t width, int64_t classes, uint64_t seed);
examples regression_stream(int64_t rows, int64_t width, int64_t outputs, uint64_t seed);
examples stream_part(examples all, int64_t first, int64_t count);
examples stream_at(examples all, dense positions); /* a column, which may end in -1s */

typedef struct tuning {
    double sigma, ridge, eta, gamma;
    bool raw_features;
} tuning;

extern const tuning DEFAULTS;

c3l_replay *tuned_buffer(c3l_context *owner, const char *policy, int64_t slots, examples like,
                         uint64_t seed, tuning options);
c3l_replay *buffer_for(const char *policy, int64_t slots, examples like);

c3l_array weights_for(const c3l_replay *buffer, examples rows);
c3l_status try_offer(c3l_replay *buffer, examples rows, c3l_array slots);
/* Offers the rows `batch` at a time, and checks that the slots agree with the positions. */
void offer_all(c3l_replay *buffer, examples rows, int64_t batch);

int64_t number_of(const c3l_replay *buffer, const char *name);
dense positions_of(const c3l_replay *buffer);
/* Whether its slots hold these positions, in any order. */
bool holds(const c3l_replay *buffer, const double *positions);
dense class_counts_of(const c3l_replay *buffer);
dense scores_of(const c3l_replay *buffer, const char *criterion, examples rows);
dense stored_scores_of(const c3l_replay *buffer, const char *criterion);

/* The largest difference of two entries, each over the larger of 1 and the expected entry. */
double worst_error(dense found, dense expected);

typedef struct checkpoint {
    unsigned char *bytes;
    int64_t size;
} checkpoint;

checkpoint checkpoint_of(const c3l_replay *buffer);
c3l_replay *loaded(c3l_context *owner, checkpoint saved);
bool same_bytes(checkpoint a, checkpoint b);

#endif
