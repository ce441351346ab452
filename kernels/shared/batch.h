/* What a batch of small problems of one size asks for and gives. */
#ifndef C3L_KERNELS_SHARED_BATCH_H
#define C3L_KERNELS_SHARED_BATCH_H

/* The most states, and the most outputs, that the fused solvers take. */
enum { LARGEST_FUSED = 32 };

typedef enum batch_kind {
    BATCH_LYAPUNOV, /* A, Q             -> X, residual */
    BATCH_DARE,     /* A, B, Q, R, [S]  -> X, the gain's transpose as L, residual */
    BATCH_KALMAN,   /* A, C, Q, R       -> P, M, K, L, residual */
    BATCH_STEADY,   /* as BATCH_KALMAN, [weights] -> X, U, variances, Kalman loss too */
    BATCH_SCALARS /* 1 x 1 A, C, Q, R, [loss weight] -> variances and Kalman loss, in closed form */
} batch_kind;

typedef enum batch_input {
    IN_A,
    IN_C, /* m x d; for BATCH_DARE it holds B' */
    IN_Q,
    IN_R,
    IN_S,           /* d x m */
    IN_WEIGHT,      /* d x 1, the diagonal of the weight */
    IN_LOSS_WEIGHT, /* 1 x 1; it multiplies the variances and the Kalman loss */
    BATCH_INPUTS
} batch_input;

typedef enum batch_output {
    OUT_X,
    OUT_P,
    OUT_M,
    OUT_K,
    OUT_L,
    OUT_J, /* this and OUT_MARGINAL come from the dense solvers alone */
    OUT_U,
    OUT_VARIANCES, /* d x 1, in any order */
    OUT_WEIGHT_ROOT,
    OUT_LOSS_KALMAN, /* this and the rest are 1 x 1 */
    OUT_RESIDUAL,
    OUT_RESIDUAL_LYAPUNOV,
    OUT_MARGINAL,
    BATCH_OUTPUTS
} batch_output;

#endif
