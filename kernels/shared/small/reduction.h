/* The cyclic reduction of src/equations/dense/riccati_reduction.c for small matrices. It takes half
 * the time of doubling, but suits only definite Q and R and an answer that is not far above Q. */
#ifndef C3L_KERNELS_SHARED_SMALL_REDUCTION_H
#define C3L_KERNELS_SHARED_SMALL_REDUCTION_H

#include "kernels/shared/small/doubling.h"

/* inverse = A^-1, which may be A. Leaves A's factor in W, and that factor's inverse in V. */
SMALL lane_mask small_invert(int n, small A, small inverse, small_workspace ws) {
    small_copy(n, n, A, ws.W);
    lane_mask definite = small_cholesky(n, ws.W);
    small_set_identity(n, ws.V);
    small_whiten(n, n, ws.W, ws.V, ws.V);
    small_gemm_symmetric(n, n, flipped(ws.V), ws.V, SET, inverse);
    return definite;
}

/* Leaves J, D and E in H, G and F, and says where the reduction is worth trying. */
SMALL lane_mask form_small_chain(int d, int m, small A, small B, small Q, small R,
                                 small_workspace ws) {
    small_copy(m, m, R, ws.W);
    lane_mask promising = small_cholesky(m, ws.W);
    small_whiten(m, d, ws.W, flipped(B), ws.V);
    small_gemm_symmetric(d, m, flipped(ws.V), ws.V, SET, ws.G);

    promising = promising & small_invert(d, Q, ws.H, ws);
    small white_A = from_entry(ws.V, 0, d);
    small_whiten(d, d, ws.W, flipped(A), white_A);
    small_gemm_symmetric(d, d, flipped(white_A), white_A, ADD, ws.G);
    small_gemm(d, d, d, flipped(ws.V), white_A, SET, ws.F);
    lanes excess = spread(0);
    EACH(i, d)
    excess = larger(AT(ws.G, i, i) - WIDEST_RANGE * AT(ws.H, i, i), excess);
    return promising & (team_max(excess) == 0);
}

/* Whether J's diagonal has stopped falling from what the units' second column holds. */
SMALL_INLINE lane_mask has_settled(int d, small J, small units) {
    lanes excess = spread(0);
    EACH(i, d) {
        excess = larger(AT(units, i, 1) - (1 + VANISHED / d) * AT(J, i, i), excess);
        AT(units, i, 1) = AT(J, i, i);
    }
    return team_max(excess) == 0;
}

/* From the chain to the solution, in H. Uses all the workspace. A residual is amplified by at most
 * the size of the solution against Q. */
SMALL small_run small_reduce(int d, lane_mask promising, small_workspace ws) {
    small_run run = small_run_start();
    run.running = promising;
    small U = ws.V;
    small V = from_entry(ws.V, 0, d);
    EACH(i, d) AT(ws.units, i, 0) = AT(ws.units, i, 1) = AT(ws.H, i, i);
    for (int step = 0; step < MOST_REDUCTIONS; step++) {
        EACH_ENTRY(i, j, d, d)
        AT(ws.W, i, j) = AT(ws.H, i, j) + AT(ws.G, i, j);
        team_sync();
        run.running = run.running & small_cholesky(d, ws.W);
        small_whiten(d, d, ws.W, flipped(ws.F), U);
        small_gemm_symmetric(d, d, flipped(U), U, SUBTRACT, ws.H);
        run.converged = run.converged | (run.running & has_settled(d, ws.H, ws.units));
        run.running = run.running & NOT(run.converged);
        if (!any_lane(run.running))
            break;
        small_whiten(d, d, ws.W, ws.F, V);
        small_gemm_symmetric(d, d, flipped(V), V, SUBTRACT, ws.G);
        small_gemm(d, d, d, flipped(U), V, SET, ws.F);
        if (any_lane(run.converged))
            take_next_power(d, run, ws.F, ws.F);
    }
    run.converged = run.converged & small_invert(d, ws.H, ws.H, ws);
    lanes range = spread(0);
    EACH(i, d) range += AT(ws.H, i, i) * AT(ws.units, i, 0);
    run.amplification = team_sum(range) * sqrt((double)d);
    return run;
}

#endif
