/* What a replay buffer holds. */
#ifndef C3L_REPLAY_BUFFER_H
#define C3L_REPLAY_BUFFER_H

#include "core/replay_ops.h"
#include "linalg/algebra.h"
#include "replay/policy.h"

#include <c3l/replay.h>

/* A checkpoint holds this struct as it is. */
typedef struct replay_settings {
    int64_t slots, width, targets, outputs;
    uint64_t seed;
    int64_t raw_features;
    double sigma, ridge, eta, gamma;
} replay_settings;

#define LEAST_FEATURE_UNIT 1e-100

/* What version 2 of the checkpoint added, which it too holds as it is. */
typedef struct replay_extras {
    trust_counts trust;
    double feature_unit;    /* what "infogs" divides features by; 0 until it has seen some */
    int64_t grows_classes;  /* 1 if a new label adds classes */
    int64_t lacks_features; /* 1 once a row has come without them */
} replay_extras;

/* The matrices that lie on the buffer's device. The last three come with the first fit. */
typedef enum buffer_part {
    PART_POINTS, /* a column [y; x] for each slot */
    PART_MEMO,   /* the policy's own, if it chooses in a scan */
    PART_GROUPS, /* each slot's class or cell, under a herding policy */
    PART_VOTERS, /* these two are the window of "trusted" */
    PART_VOTER_NOTES,
    PART_POSTERIOR, /* in either form of kernels/shared/replay/job.h */
    PART_FACTOR,    /* these two are workspace for a refit, which so cannot run out of memory */
    PART_SPARE,
    PART_COUNT
} buffer_part;

struct c3l_replay {
    backend *be;
    const replay_policy *policy;
    replay_settings settings;
    linear_model model;

    matrix parts[PART_COUNT];
    stream_counts counts;
    replay_extras extras;
    int64_t admissions, samples; /* the second counts the slots that were ever drawn */
    bool is_fitted;              /* always, between calls, for a policy that scores */
    bool is_damaged;             /* by a call that failed after it began to change the buffer */

    /* On the host. */
    int64_t *positions;
    int32_t *deck;  /* the slots in order, which a sample shuffles and puts back */
    double *memo;   /* of a policy that chooses on the host */
    int32_t *index; /* what that policy derives from its memo; max(slots, outputs) long */
    void *note;
    int64_t note_size;
};

static inline int64_t fewer(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t more(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline const struct replay_ops *ops_of(const c3l_replay *buffer) {
    return buffer->be->ops->replay;
}

/* How many voters the window holds. */
static inline int64_t voters_held(const replay_policy *rule, trust_counts trust) {
    return fewer(trust.entered, window_length(rule->scan));
}

linear_model model_of(replay_settings settings);
bool require_settings(c3l_context *context, const replay_policy *rule, replay_settings settings);

/* Opens a call that is to put a new buffer in *replay, which is NULL meanwhile. */
bool buffer_expect(c3l_context *context, c3l_replay **replay);
/* Enters the context's device and makes an empty buffer there; NULL on failure. */
c3l_replay *buffer_new(c3l_context *context, const replay_policy *rule, replay_settings settings);
/* The same on a device that is entered. The caller destroys the buffer even after a failure. */
c3l_replay *buffer_new_on(backend *be, const replay_policy *rule, replay_settings settings);
void set_feature_unit(c3l_replay *buffer, double unit);
/* Ends the call, and gives the caller the buffer or, on failure, destroys it. */
c3l_status buffer_deliver(c3l_context *context, c3l_replay *made, c3l_replay **replay);

/* Opens a call on a buffer. False if it is NULL or damaged; `buffer_end` then gives the status. */
bool buffer_open(const c3l_replay *buffer);
/* Moves an "auto" buffer if `work` is better done on a GPU, enters its device and checks that the
 * arrays are within reach. False on failure. */
bool buffer_enter(c3l_replay *buffer, job work);
c3l_status buffer_end(const c3l_replay *buffer);

/* Gives the buffer the parts that a posterior needs, unless it has them. */
void reserve_posterior(c3l_replay *buffer);

void replace_note(c3l_replay *buffer, const void *note, int64_t size);

#endif
