/* Matrix equations.
 *
 * Each writes X only on success. `residual`, unless NULL, receives the equation's residual over the
 * size of X, in the Frobenius norm. A symmetric input given as one number is that multiple of I,
 * and as a vector, a diagonal. */
#ifndef C3L_EQUATIONS_H
#define C3L_EQUATIONS_H

#include <c3l/model.h>
#include <c3l/options.h>

/* X = A X A' + Q, for a stable A and any square Q. */
C3L_API c3l_status c3l_lyapunov_solve(c3l_context *context, c3l_array A, c3l_array Q,
                                      const c3l_options *options, c3l_array X, double *residual);

/* X = A X B' + Q, for stable A (n x n) and B (k x k), and Q (n x k). */
C3L_API c3l_status c3l_stein_solve(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q,
                                   const c3l_options *options, c3l_array X, double *residual);

/* The stabilising solution of the Riccati equation in control form,
 *
 *     X = A'XA - (A'XB + S) (R + B'XB)^-1 (A'XB + S)' + Q,
 *
 * for B and S (d x m; a vector is one column). Q and R need only be symmetric, and S may be
 * c3l_array_none(). */
C3L_API c3l_status c3l_dare_solve(c3l_context *context, c3l_array A, c3l_array B, c3l_array Q,
                                  c3l_array R, c3l_array S, const c3l_options *options, c3l_array X,
                                  double *residual);

/* The equations of a model, where E is its descriptor and S its cross_covariance.
 *
 * If no term is a stack, outputs are matrices or single numbers, and `status` is c3l_array_none().
 * Otherwise the rules of <c3l/batch.h> hold. Any output but X may be c3l_array_none(). `marginal`
 * receives 1 if the closed loop has a mode on the edge of stability, else 0. */

/* E X E' = A X A' + G Q G' */
C3L_API c3l_status c3l_model_solve_lyapunov(const c3l_model *model, const c3l_options *options,
                                            c3l_array X, c3l_array residual, c3l_array status);

/* A X E' + E X A' + G Q G' = 0 */
C3L_API c3l_status c3l_model_solve_continuous_lyapunov(const c3l_model *model,
                                                       const c3l_options *options, c3l_array X,
                                                       c3l_array residual, c3l_array status);

/* E'XE = A'XA - (A'XB + S) K + Q, with the gain K = (R + B'XB)^-1 (A'XB + S)' (m x d). */
C3L_API c3l_status c3l_model_solve_dare(const c3l_model *model, const c3l_options *options,
                                        c3l_array X, c3l_array K, c3l_array residual,
                                        c3l_array marginal, c3l_array status);

/* A'XE + E'XA - (E'XB + S) K + Q = 0, with the gain K = R^-1 (E'XB + S)' (m x d). */
C3L_API c3l_status c3l_model_solve_care(const c3l_model *model, const c3l_options *options,
                                        c3l_array X, c3l_array K, c3l_array residual,
                                        c3l_array marginal, c3l_array status);

/* The filter of c3l_kalman_solve. */
C3L_API c3l_status c3l_model_solve_kalman(const c3l_model *model, const c3l_options *options,
                                          c3l_array P, c3l_array M, c3l_array K, c3l_array L,
                                          c3l_array J, c3l_array residual, c3l_array marginal,
                                          c3l_array status);

#endif
