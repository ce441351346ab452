/* A linear-Gaussian system with d states and m outputs, and its Kalman filter:
 *
 *     theta' = A theta + N(0, Q),    Y = C theta + N(0, R). */
#ifndef C3L_SYSTEM_H
#define C3L_SYSTEM_H

#include <c3l/model.h>
#include <c3l/options.h>

typedef struct c3l_system c3l_system;
typedef struct c3l_kalman c3l_kalman;

/* Checks and copies A (d x d), C (m x d; a vector is one row), Q (d x d) and R (m x m). A
 * covariance or weight given as one number is that multiple of I, and as a vector, a diagonal. It
 * may be singular, and asymmetric or indefinite by the round-off of its element type. */
C3L_API c3l_status c3l_system_create(c3l_context *context, c3l_array A, c3l_array C, c3l_array Q,
                                     c3l_array R, c3l_system **system);
/* The same for a model with any terms, and no stack among them. */
C3L_API c3l_status c3l_system_create_from_model(const c3l_model *model, c3l_system **system);
C3L_API void c3l_system_destroy(c3l_system *system);

/* Makes the loss e' weight e for an error e, in later solves. The weight is d x d and positive
 * semidefinite; c3l_array_none() restores the identity. */
C3L_API c3l_status c3l_system_set_weight(c3l_system *system, c3l_array weight);

/* Sets Sigma0 (d x d), the covariance of the state before the first step of a finite horizon.
 * c3l_array_none() restores the default, which is the steady state's and needs a stable A. */
C3L_API c3l_status c3l_system_set_initial_covariance(c3l_system *system, c3l_array Sigma0);

/* The results of "system" in <c3l/results.h>. */
C3L_API c3l_status c3l_system_get_number(const c3l_system *system, const char *name, double *value);
C3L_API c3l_status c3l_system_get_array(const c3l_system *system, const char *name, c3l_array out);

/* The steady-state filter, estimate' = K estimate + L Y' + J Y, where J is 0 unless the two noises
 * are correlated. A need not be stable. */
C3L_API c3l_status c3l_kalman_solve(const c3l_system *system, const c3l_options *options,
                                    c3l_kalman **kalman);
C3L_API void c3l_kalman_destroy(c3l_kalman *kalman);

/* The results of "kalman" in <c3l/results.h>. */
C3L_API c3l_status c3l_kalman_get_number(const c3l_kalman *kalman, const char *name, double *value);
C3L_API c3l_status c3l_kalman_get_array(const c3l_kalman *kalman, const char *name, c3l_array out);

#endif
