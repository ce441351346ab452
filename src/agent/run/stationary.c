/* The pair x = (theta, S) follows x' = F x + noise. Doubling takes its covariance P through 2^k
 * steps in k products, so a burn-in for the slowest mode costs almost nothing.
 *
 * Powers of F are taken as they stand, where F is block triangular and keeps its eigenvalues. Sums
 * are kept for (e, S), where e = theta - D S, so that a nearly perfect agent's error is not lost in
 * the round-off of theta. */
#include "agent/run/stationary.h"

#include <float.h>

enum { MOST_DOUBLINGS = 53 };

typedef struct pair {
    shelf place;
    int64_t d, r;
    matrices D;
} pair;

static matrices product_of(backend *be, shelf place, matrices A, matrices B) {
    matrices C = take_each(be, place, A.rows, B.cols);
    multiply_each(be, 1, A, B, 0, C);
    return C;
}

static matrices zeros(backend *be, shelf place, int64_t rows, int64_t cols) {
    matrices X = take_each(be, place, rows, cols);
    fill_each(be, 0, X);
    return X;
}

static matrices state_rows(pair x, matrices X) {
    return block_each(X, 0, 0, x.d, X.cols);
}

static matrices agent_rows(pair x, matrices X) {
    return block_each(X, x.d, 0, x.r, X.cols);
}

/* F = [A 0; HCA G] */
static matrices transition(backend *be, pair x, plants systems, gains agents, matrices HC) {
    matrices F = zeros(be, x.place, x.d + x.r, x.d + x.r);
    copy_each(be, systems.A, block_each(F, 0, 0, x.d, x.d));
    multiply_each(be, 1, HC, systems.A, 0, block_each(F, x.d, 0, x.r, x.d));
    copy_each(be, agents.G, block_each(F, x.d, x.d, x.r, x.r));
    return F;
}

/* The covariance of one step's noise in (e, S), from its root in (theta, S). */
static matrices step_covariance(backend *be, pair x, plants systems, gains agents, matrices HC) {
    int64_t m = systems.C.rows;
    matrices N = zeros(be, x.place, x.d + x.r, x.d + m + x.r);
    copy_each(be, systems.Q_root, block_each(N, 0, 0, x.d, x.d));
    multiply_each(be, 1, HC, systems.Q_root, 0, block_each(N, x.d, 0, x.r, x.d));
    multiply_each(be, 1, agents.H, systems.R_root, 0, block_each(N, x.d, x.d, x.r, m));
    copy_each(be, agents.E, block_each(N, x.d, x.d + m, x.r, x.r));
    multiply_each(be, -1, x.D, agent_rows(x, N), 1, state_rows(x, N));
    matrices P = product_of(be, x.place, N, transposed_each(N));
    discard_each(be, N);
    return P;
}

static void transition_of_error(backend *be, pair x, matrices F, matrices moved) {
    copy_each(be, F, moved);
    multiply_each(be, 1, columns_each(moved, 0, x.d), x.D, 1, columns_each(moved, x.d, x.r));
    multiply_each(be, -1, x.D, agent_rows(x, moved), 1, state_rows(x, moved));
}

/* X += factor F X F' */
static void add_image(backend *be, double factor, matrices F, matrices X, matrices spare) {
    multiply_each(be, 1, F, X, 0, spare);
    multiply_each(be, factor, spare, transposed_each(F), 1, X);
}

/* Sums F^k P F'^k and discount^k F'^k O F^k in place. Returns an item for which that diverges, or
 * -1. */
static int64_t sum_series(backend *be, pair x, matrices F, matrices P, double discount,
                          matrices O) {
    matrices moved = take_each(be, x.place, F.rows, F.cols);
    matrices spare = take_each(be, x.place, F.rows, F.cols);
    for (int k = 0; k < MOST_DOUBLINGS; k++) {
        double size = largest_of_each(be, F);
        if (size <= VANISHED)
            return -1;
        if (!isfinite(size))
            break;
        transition_of_error(be, x, F, moved);
        add_image(be, 1, moved, P, spare);
        if (discount > VANISHED)
            add_image(be, discount, transposed_each(moved), O, spare);
        discount *= discount;
        multiply_each(be, 1, F, F, 0, spare);
        copy_each(be, spare, F);
    }
    /* Whatever has not vanished overflows. */
    if (isfinite(largest_of_each(be, F))) {
        map_each(be, MAP_AFFINE, 1 / VANISHED, 0, F, F, F);
        map_each(be, MAP_AFFINE, DBL_MAX, 0, F, F, F);
    }
    return first_unsound_item(be, F);
}

/* The sum over items of tr(A B). */
static double trace_of_product(backend *be, pair x, matrices A, matrices B) {
    matrices products = take_each(be, x.place, A.rows, A.cols);
    map_each(be, MAP_PRODUCT, 1, 0, A, transposed_each(B), products);
    return sum_of_each(be, products);
}

/* Losses k steps apart have the covariance c(k) = 2 tr(weight Gamma weight Gamma'), where Gamma is
 * Cov(e at k, e at 0). The mean of n has the variance (1/n) sum over all k of (1 - |k|/n) c(k). The
 * window discount^|k| in place of that triangle makes the sum a Lyapunov equation. It is exact for
 * very fast and very slow modes, and takes at most 7% off the standard error in between. */
stationary find_stationary(backend *be, shelf place, plants systems, gains agents, int64_t steps) {
    pair x = {place, systems.A.rows, agents.G.rows, agents.D};
    stationary found = {.root = take_each(be, place, x.d + x.r, x.d + x.r)};
    int64_t start = mark(be);
    matrices weight = systems.weight.data ? systems.weight : zeros(be, place, x.d, x.d);
    if (!systems.weight.data)
        fill_each(be, 1, diagonal_each(weight));
    matrices HC = product_of(be, place, agents.H, systems.C);
    matrices P = step_covariance(be, x, systems, agents, HC);
    matrices O = zeros(be, place, P.rows, P.cols);
    copy_each(be, weight, block_each(O, 0, 0, x.d, x.d));
    double discount = ((double)steps - 1) / ((double)steps + 1);
    found.unstable_item = sum_series(be, x, transition(be, x, systems, agents, HC), P, discount, O);
    if (found.unstable_item < 0) {
        matrices with_error = columns_each(P, 0, x.d);
        matrices weighted = product_of(be, place, weight, state_rows(x, with_error));
        matrices lagged =
            product_of(be, place, state_rows(x, P), product_of(be, place, O, with_error));
        double all_lags = 2 * trace_of_product(be, x, weight, lagged) -
                          trace_of_product(be, x, weighted, weighted);
        found.variance = 2 * fmax(all_lags, 0) / (double)steps;
        found.loss = sum_of_each(be, diagonal_each(weighted));
        root_each(be, P, found.root);
    }
    release_to(be, start);
    return found;
}
