/* A replay buffer sees each example of a stream once, and chooses which few to keep.
 *
 * It holds each slot's features, target and position in the stream; the caller keeps the payload,
 * such as images or logits. Its scores are those of a Bayesian linear model of the targets, fitted
 * to the stored points, and follow Sun, Calandriello, Hu, Li and Titsias, "Information-theoretic
 * Online Memory Selection for Continual Learning".
 *
 * A batch has n rows, where n is 0 or more and has no limit:
 *   features   n x width, of any type; a vector is one row
 *   targets    a vector of n labels, whole numbers from 0 of any type; or n x outputs real numbers,
 *              where a vector is the one column or the one row
 * Arrays of slots, positions and counts are vectors of any of the four types, in outputs too. Every
 * array may be on the host or on the context's GPU. Slots and positions count from 0.
 *
 * A row that is not finite, or has a label out of range or a negative weight, fails the call with
 * C3L_INVALID_DATA before anything changes; c3l_context_failed_item says which row. So does, with
 * C3L_INACCURATE, one that is to be scored and whose features are so large that the ridge would be
 * lost in their round-off. If a GPU fails halfway through an offer or a refresh, the buffer refuses
 * all later calls. */
#ifndef C3L_REPLAY_H
#define C3L_REPLAY_H

#include <c3l/array.h>
#include <c3l/options.h>

#define C3L_MAX_SLOTS 2147483647

typedef struct c3l_replay c3l_replay;

typedef enum c3l_targets { C3L_LABELS = 0, C3L_REAL_TARGETS = 1 } c3l_targets;

/* An empty buffer. `outputs` counts the real targets of one row, or the classes; with 0 classes, it
 * adds them as their labels come. It reads the options "sigma", "ridge", "eta", "gamma" and
 * "raw_features", which only scores, "infors" and "infogs" depend on. The policies are:
 *   "trusted"     herding, with each target checked by a vote of recent rows; the one to start with
 *   "infors"      reservoir sampling among the rows whose MIC passes a running threshold
 *   "infogs"      greedy swaps by MIC; the one policy whose choices depend on the batches' sizes
 *   "reservoir"   a uniform sample
 *   "weighted"    a sample by the caller's weights
 *   "balanced"    a uniform sample of each class, in equal shares; needs labels
 *   "gss"         GSS-Greedy, where a row of features is the example's gradient
 *   "herding"     equal shares whose means follow the classes' means; needs labels
 *
 * "reservoir", "weighted" and "balanced" never read features. Their `width` may be 0, and their
 * features c3l_array_none(), but a buffer that was offered rows without features cannot score.
 *
 * In an "auto" context a buffer starts on the CPU, and moves to the GPU for good when it is first
 * given an array that lies there, or rows to score that repay the move. */
C3L_API c3l_status c3l_replay_create(c3l_context *context, const char *policy, int64_t slots,
                                     int64_t width, c3l_targets targets, int64_t outputs,
                                     uint64_t seed, const c3l_options *options,
                                     c3l_replay **replay);
C3L_API void c3l_replay_destroy(c3l_replay *replay);

/* The policies and the criteria, the default first: NULL once `index` is past the last. */
C3L_API const char *c3l_replay_policy_name(int64_t index);
C3L_API const char *c3l_replay_criterion_name(int64_t index);

/* Shows the buffer the stream's next rows. `slots` gets, for each, the slot that it now holds or
 * -1, so no slot comes twice; it may be c3l_array_none(). `weights` has an entry for each row under
 * "weighted", and is c3l_array_none() under the other policies.
 *
 * While there are empty slots, every policy puts each row in the first of them. So to score against
 * a given memory, offer it to a "reservoir" buffer with as many slots as it has rows. */
C3L_API c3l_status c3l_replay_offer(c3l_replay *replay, c3l_array features, c3l_array targets,
                                    c3l_array weights, c3l_array slots);

/* Replaces the features of stored points, as training moves them. A row is skipped if its slot is
 * -1 or no longer holds the point at its position; the last row for a point counts. */
C3L_API c3l_status c3l_replay_refresh(c3l_replay *replay, c3l_array slots, c3l_array positions,
                                      c3l_array features);

/* Changes the number of slots, and adds classes unless `outputs` is 0. New slots go to the next
 * rows. A buffer that shrinks gives up the points that its policy values least, or else random
 * ones, and moves the rest to the first slots. `sources` gets, for each of the new slots, the slot
 * that its point had, or -1; it may be c3l_array_none(). After a failure the buffer is as it was.
 */
C3L_API c3l_status c3l_replay_resize(c3l_replay *replay, int64_t slots, int64_t outputs,
                                     c3l_array sources);

/* Fills `slots` with distinct stored slots, drawn uniformly, and `positions`, unless it is
 * c3l_array_none(), with their points' positions. It cannot be longer than "stored". Sampling
 * changes later samples, and never what the buffer keeps. */
C3L_API c3l_status c3l_replay_sample(c3l_replay *replay, c3l_array slots, c3l_array positions);

/* Scores each row against the stored points, under any policy, and changes nothing. The criteria
 * are "mic", "surprise", "learnability", "ig" (information gain), "er" (entropy reduction) and "pg"
 * (prediction gain). `scores` is a vector of n. */
C3L_API c3l_status c3l_replay_score(const c3l_replay *replay, const char *criterion,
                                    c3l_array features, c3l_array targets, c3l_array scores);

/* Scores each stored point against the others. `scores` has an entry for each stored slot. */
C3L_API c3l_status c3l_replay_score_stored(const c3l_replay *replay, const char *criterion,
                                           c3l_array scores);

/* The results that <c3l/results.h> lists for "replay". A text is static. */
C3L_API c3l_status c3l_replay_get_number(const c3l_replay *replay, const char *name, double *value);
C3L_API c3l_status c3l_replay_get_text(const c3l_replay *replay, const char *name,
                                       const char **text);
C3L_API c3l_status c3l_replay_get_array(const c3l_replay *replay, const char *name, c3l_array out);

/* A note is any bytes of the caller's, such as the names of the classes. The buffer keeps a copy,
 * which is saved in its checkpoints. *note is NULL while *size is 0, and lasts until the next
 * c3l_replay_set_note. */
C3L_API c3l_status c3l_replay_set_note(c3l_replay *replay, const void *note, int64_t size);
C3L_API c3l_status c3l_replay_get_note(const c3l_replay *replay, const void **note, int64_t *size);

/* Sets *size to the length of a checkpoint and, unless `bytes` is NULL, writes it there; that fails
 * if `capacity` is less. A checkpoint holds the whole buffer, and loads on any device. */
C3L_API c3l_status c3l_replay_save(const c3l_replay *replay, void *bytes, int64_t capacity,
                                   int64_t *size);

/* A buffer that goes on as the saved one would have. C3L_INVALID_DATA if the bytes are not a
 * checkpoint, are cut short or altered, or come from a later version of the format. */
C3L_API c3l_status c3l_replay_load(c3l_context *context, const void *bytes, int64_t size,
                                   c3l_replay **replay);

#endif
