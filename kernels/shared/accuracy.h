/* The constants by which the dense and the fused solvers both judge an answer. */
#ifndef C3L_KERNELS_SHARED_ACCURACY_H
#define C3L_KERNELS_SHARED_ACCURACY_H

/* A doubling iteration ends when a power is this small; the rest of its series is the square. */
#define VANISHED 1e-8

/* The least that each term of the series counts towards the amplification of a residual. It covers
 * a slow mode that a power's size does not show, as in a Riccati equation near its critical case.
 */
#define HIDDEN_GROWTH 0.03

/* Cyclic reduction gives up where its terms differ by more than this, or after so many steps: its
 * answer would probably fail its check. */
#define WIDEST_RANGE 200
#define MOST_REDUCTIONS 16

/* An estimate of an error is no bound, so it must clear the tolerance by this factor. */
#define SAFETY 100

/* Gives a state with no variance a unit far below any real one. */
#define LEAST_VARIANCE 1e-290

/* Modes this far under the largest have lost digits worth having. */
#define SMALL_MODE 1e-4

/* The round-off of whatever computed an n x n covariance, over n and its largest entry. */
#define COMPUTING_ERROR (16 * 0x1p-52)

#endif
