/* A context owns a device, its library handles and a workspace that calls reuse.
 *
 * One thread at a time may use a context and the objects made from it; separate contexts are
 * independent. Objects keep their context alive, so they can be destroyed in any order, and every
 * destroy function accepts NULL. A call has finished, on the GPU too, when it returns. */
#ifndef C3L_CONTEXT_H
#define C3L_CONTEXT_H

#include <c3l/status.h>
#include <stdint.h>

typedef struct c3l_context c3l_context;

/* `device` is "cpu", "cuda", "cuda:N" or "auto". An "auto" context runs each job on the GPU that
 * holds its arrays, or else where it expects the job to end sooner.
 *
 * On failure *context still carries the message and must be destroyed; it is NULL only if there was
 * no memory for it. */
C3L_API c3l_status c3l_context_create(const char *device, c3l_context **context);
C3L_API void c3l_context_destroy(c3l_context *context);

/* Why the latest failed call failed: the argument, the cause and any remedy. Never NULL. */
C3L_API const char *c3l_context_message(const c3l_context *context);

/* If that failure was of one item of a batch or a fleet, its number from 0; otherwise -1. */
C3L_API int64_t c3l_context_failed_item(const c3l_context *context);

/* If that failure lay in one argument or one term of a model, its name; otherwise "". */
C3L_API const char *c3l_context_failed_argument(const c3l_context *context);

/* How many CPU threads a call may use; 0, the default, leaves it to OpenMP. */
C3L_API c3l_status c3l_context_set_threads(c3l_context *context, int64_t threads);

/* Runs GPU work on a borrowed cudaStream_t, after whatever is queued there. The default, NULL, is
 * CUDA's legacy default stream. */
C3L_API c3l_status c3l_context_set_stream(c3l_context *context, void *stream);

/* Called between the steps of a long job with the name of its phase and an estimate, from 0 to 1,
 * of how much of that phase is done. Returning non-zero cancels the job. It must not call c3l on
 * the same context. */
typedef int (*c3l_progress)(void *user_data, const char *phase, double fraction);
C3L_API c3l_status c3l_context_set_progress(c3l_context *context, c3l_progress progress,
                                            void *user_data);

/* Replaces `values` by their sums or maxima over the processes of a job, and returns 0. */
typedef enum c3l_reduction { C3L_SUM = 0, C3L_MAXIMUM = 1 } c3l_reduction;
typedef int (*c3l_reduce)(void *user_data, c3l_reduction reduction, double *values, int count);

/* The results of "context" in <c3l/results.h>. *text lasts until the next call on this context. */
C3L_API c3l_status c3l_context_get_text(c3l_context *context, const char *name, const char **text);
C3L_API c3l_status c3l_context_get_number(c3l_context *context, const char *name, double *value);

/* Says, before any array exists, whether a job is within the size limit and the free memory. `name`
 * is "steady", "kalman", "dare" or "lyapunov"; `outputs` counts the columns of B for "dare" and is
 * ignored for "lyapunov". The solvers make the same check themselves. */
C3L_API c3l_status c3l_context_check_size(c3l_context *context, const char *name, int64_t states,
                                          int64_t outputs);

#endif
