/* The pair x = (S, theta) is a process as agent/run/process.h has it, with
 *
 *     F = [G HCA; 0 A],    N = [HC Q_root, H R_root, W_root; Q_root 0 0],    E = [-D I].
 *
 * Small items are summed all together by Smith's doubling, with an estimate of each one's error.
 * Those that it leaves in doubt, and large or single ones, go to the checked solver. */
#include "agent/run/stationary.h"

#include <float.h>

/* An item that needs more doublings would not pass the tolerance. */
enum { MOST_DOUBLINGS = 30 };
static const double TOLERANCE = 1e-7;

/* The columns of the numbers that the batched sum gives for each item. */
enum { MEAN, ALL_LAGS, ERROR_ESTIMATE, NUMBERS };

static matrices product_of(backend *be, pairs x, matrices A, matrices B) {
    matrices C = take_each(be, x.layout, A.rows, B.cols);
    multiply_each(be, 1, A, B, 0, C);
    return C;
}

static matrices filled(backend *be, pairs x, double value, int64_t rows, int64_t cols) {
    matrices X = take_each(be, x.layout, rows, cols);
    fill_each(be, value, X);
    return X;
}

static matrices entry_products(backend *be, pairs x, matrices A, matrices B) {
    matrices C = take_each(be, x.layout, A.rows, A.cols);
    map_each(be, MAP_PRODUCT, 1, 0, A, B, C);
    return C;
}

/* total += factor times the sum of the entries of each item, a square or a column. */
static void add_entries(backend *be, pairs x, double factor, matrices X, matrices total) {
    matrices ones = filled(be, x, 1, X.rows, 1);
    multiply_each(be, factor, transposed_each(ones), X.cols > 1 ? product_of(be, x, X, ones) : X, 1,
                  total);
}

static int64_t joint_size(pairs x) {
    return x.agents.G.rows + x.systems.A.rows;
}

static matrices agent_rows(pairs x, matrices X) {
    return block_each(X, 0, 0, x.agents.G.rows, X.cols);
}

static matrices state_rows(pairs x, matrices X) {
    return block_each(X, x.agents.G.rows, 0, x.systems.A.rows, X.cols);
}

static matrices state_columns(pairs x, matrices X) {
    return columns_each(X, x.agents.G.rows, x.systems.A.rows);
}

/* Takes the rows of (S, theta) to those of (S, e) for a sign of -1, and back for 1. */
static void add_prediction(backend *be, pairs x, double sign, matrices X) {
    multiply_each(be, sign, x.agents.D, agent_rows(x, X), 1, state_rows(x, X));
}

static matrices transition(backend *be, pairs x, matrices HC) {
    matrices F = filled(be, x, 0, joint_size(x), joint_size(x));
    copy_each(be, x.agents.G, columns_each(agent_rows(x, F), 0, HC.rows));
    multiply_each(be, 1, HC, x.systems.A, 0, state_columns(x, agent_rows(x, F)));
    copy_each(be, x.systems.A, state_columns(x, state_rows(x, F)));
    return F;
}

static matrices noise_root(backend *be, pairs x, matrices HC) {
    int64_t r = HC.rows, d = HC.cols, m = x.systems.C.rows;
    matrices N = filled(be, x, 0, r + d, d + m + r);
    multiply_each(be, 1, HC, x.systems.Q_root, 0, block_each(N, 0, 0, r, d));
    multiply_each(be, 1, x.agents.H, x.systems.R_root, 0, block_each(N, 0, d, r, m));
    copy_each(be, x.agents.W_root, block_each(N, 0, d + m, r, r));
    copy_each(be, x.systems.Q_root, block_each(N, r, 0, d, d));
    return N;
}

/* X += factor F X F' */
static void add_image(backend *be, double factor, matrices F, matrices X, matrices spare) {
    multiply_each(be, 1, F, X, 0, spare);
    multiply_each(be, factor, spare, transposed_each(F), 1, X);
}

/* The sums are in the coordinates (S, e), where a precise agent's error is not lost in the
 * round-off of theta. The other two hold squared entries of the powers F^(2^k). */
typedef struct series {
    matrices P, O;
    matrices growth; /* in (S, theta), summed with the weights 2^k */
    matrices tail;   /* in (S, e), of the first power that is left out */
} series;

/* F is squared in (S, theta), where it is block triangular and keeps its eigenvalues. */
static void sum_series(backend *be, pairs x, matrices F, double discount, series sums) {
    matrices power = take_each(be, x.layout, F.rows, F.cols);
    matrices spare = take_each(be, x.layout, F.rows, F.cols);
    for (int k = 0;; k++) {
        copy_each(be, F, power);
        multiply_each(be, 1, state_columns(x, power), x.agents.D, 1,
                      columns_each(power, 0, x.agents.G.rows));
        add_prediction(be, x, -1, power);
        if (k == MOST_DOUBLINGS || largest_of_each(be, F) <= VANISHED)
            break;
        map_each(be, MAP_PRODUCT, ldexp(1, k), 0, F, F, spare);
        map_each(be, MAP_COMBINE, 1, 1, sums.growth, spare, sums.growth);
        add_image(be, 1, power, sums.P, spare);
        if (discount > VANISHED)
            add_image(be, discount, transposed_each(power), sums.O, spare);
        discount *= discount;
        multiply_each(be, 1, F, F, 0, spare);
        matrices squared = spare;
        spare = F;
        F = squared;
    }
    map_each(be, MAP_PRODUCT, 1, 0, power, power, sums.tail);
}

/* Adds the sum of squares_ij v_j / v_i for the variances v: a squared norm in their own units. */
static void add_own_units_norm(backend *be, pairs x, matrices squares, matrices v, matrices total) {
    matrices images = product_of(be, x, squares, v);
    matrices variances = take_each(be, x.layout, v.rows, 1);
    map_each(be, MAP_ABOVE_OR_ELSE, 0, LEAST_VARIANCE, v, (matrices){0}, variances);
    map_each(be, MAP_QUOTIENT, 0, 0, images, variances, images);
    map_each(be, MAP_MAGNITUDE, 0, 0, images, (matrices){0}, images);
    add_entries(be, x, 1, images, total);
}

/* The relative error is about eps (1 + growth) sqrt(c) + tail. The cancellation c is how far the
 * terms of theta - D S exceed the loss. A tail in raw units too shows modes that no noise drives,
 * and a root that failed makes it all NaN.
 */
static void estimate_errors(backend *be, pairs x, series sums, matrices root, matrices mean,
                            matrices estimate) {
    matrices terms = product_of(be, x, entry_products(be, x, x.agents.D, x.agents.D),
                                agent_rows(x, diagonal_each(sums.P)));
    map_each(be, MAP_COMBINE, 1, 1, terms, state_rows(x, diagonal_each(sums.P)), terms);
    matrices c = product_of(be, x, transposed_each(diagonal_each(x.systems.weight)), terms);
    map_each(be, MAP_ABOVE_OR_ELSE, 0, LEAST_VARIANCE, mean, (matrices){0}, estimate);
    map_each(be, MAP_QUOTIENT, 0, 0, c, estimate, c);
    map_each(be, MAP_DEVIATION, 1, 0, c, (matrices){0}, c);
    fill_each(be, 1, estimate);
    matrices variances =
        product_of(be, x, entry_products(be, x, root, root), filled(be, x, 1, root.rows, 1));
    add_own_units_norm(be, x, sums.growth, variances, estimate);
    map_each(be, MAP_PRODUCT, DBL_EPSILON, 0, estimate, c, estimate);
    add_own_units_norm(be, x, sums.tail, diagonal_each(sums.P), estimate);
    add_entries(be, x, 1, sums.tail, estimate);
}

static void sum_moments(backend *be, pairs x, series sums, matrices mean, matrices all_lags) {
    matrices with_error = state_columns(x, sums.P);
    matrices weighted = product_of(be, x, x.systems.weight, state_rows(x, with_error));
    matrices lagged =
        product_of(be, x, state_rows(x, sums.P), product_of(be, x, sums.O, with_error));
    add_entries(be, x, 1, diagonal_each(weighted), mean);
    add_entries(be, x, 2, entry_products(be, x, x.systems.weight, lagged), all_lags);
    add_entries(be, x, -1, entry_products(be, x, weighted, transposed_each(weighted)), all_lags);
}

/* `numbers` is on the host, with a row for each item. */
static void sum_together(backend *be, pairs x, int64_t steps, matrices root, matrix numbers) {
    int64_t start = mark(be);
    int64_t n = joint_size(x);
    matrices HC = product_of(be, x, x.agents.H, x.systems.C);
    matrices N = noise_root(be, x, HC);
    add_prediction(be, x, -1, N);
    series sums = {product_of(be, x, N, transposed_each(N)), filled(be, x, 0, n, n),
                   filled(be, x, 0, n, n), take_each(be, x.layout, n, n)};
    copy_each(be, x.systems.weight, state_columns(x, state_rows(x, sums.O)));
    sum_series(be, x, transition(be, x, HC), lag_discount(steps), sums);
    root_each(be, sums.P, root);
    add_prediction(be, x, 1, root);

    matrix found = scratch(be, x.layout.count, NUMBERS);
    matrices each = split_rows(found, x.layout.count);
    matrices mean = columns_each(each, MEAN, 1), estimate = columns_each(each, ERROR_ESTIMATE, 1);
    fill(be, 0, found);
    sum_moments(be, x, sums, mean, columns_each(each, ALL_LAGS, 1));
    estimate_errors(be, x, sums, root, mean, estimate);
    download(be, found, numbers);
    release_to(be, start);
}

static pairs one_pair(pairs all, int64_t item) {
    matrices *terms[] = {&all.systems.A,      &all.systems.C,
                         &all.systems.Q_root, &all.systems.R_root,
                         &all.systems.weight, &all.agents.G,
                         &all.agents.H,       &all.agents.W_root,
                         &all.agents.D,       NULL};
    for (matrices **term = terms; *term; term++)
        **term = some_items(**term, item, 1);
    all.layout.count = 1;
    return all;
}

static double_double dd_of(backend *be, matrices X) {
    return dd_copy(be, one_item(X, 0));
}

static process process_of(backend *be, pairs x) {
    int64_t r = x.agents.G.rows, d = x.systems.A.rows;
    matrices HC = product_of(be, x, x.agents.H, x.systems.C);
    process made = {dd_of(be, transition(be, x, HC)), dd_of(be, noise_root(be, x, HC)),
                    dd_of(be, filled(be, x, 0, d, r + d)),
                    scratch_copy(be, one_item(x.systems.weight, 0))};
    set_identity(be, columns(made.E.high, r, d));
    if (r > 0) {
        scale_into(be, -1, one_item(x.agents.D, 0), columns(made.E.high, 0, r));
        double_double CA = dd_fine_product(be, dd_of(be, x.systems.C), dd_of(be, x.systems.A));
        double_double HCA = dd_fine_product(be, dd_of(be, x.agents.H), CA);
        copy(be, HCA.high, block(made.F.high, 0, r, r, d));
        copy(be, HCA.low, block(made.F.low, 0, r, r, d));
    }
    return made;
}

/* Round-off in the steps spoils a measurement if it passes the standard error, unless it is nothing
 * beside the state's noise, as when a perfect agent's loss is 0. */
static loss_moments solve_alone(backend *be, pairs x, int64_t steps, int64_t runs, matrices root) {
    int64_t start = mark(be);
    matrix L = scratch(be, root.rows, root.cols);
    process given = process_of(be, x);
    loss_moments found = process_moments(be, given, steps, L);
    copy(be, L, one_item(root, 0));
    matrix Q_root = scratch_copy(be, one_item(x.systems.Q_root, 0));
    double driven = inner_product(be, product(be, given.weight, Q_root), Q_root);
    if (found.round_off > sqrt(found.variance / (double)runs) + DBL_EPSILON * driven)
        found.outcome = INACCURATE;
    release_to(be, start);
    return found;
}

loss_moments stationary_pairs(backend *be, pairs all, int64_t steps, int64_t runs, matrices root,
                              int64_t *failed_item) {
    backend *cpu = &be->context->cpu;
    int64_t start = mark(be);
    if (!all.systems.weight.data) {
        all.systems.weight = filled(be, all, 0, all.systems.A.rows, all.systems.A.rows);
        fill_each(be, 1, diagonal_each(all.systems.weight));
    }
    matrix numbers = scratch(cpu, all.layout.count, NUMBERS);
    bool together = all.layout.side <= SMALL_SIDE;
    if (together)
        sum_together(be, all, steps, root, numbers);
    loss_moments total = {.outcome = SOLVED};
    for (int64_t i = 0; i < all.layout.count && total.outcome == SOLVED && !failed(be); i++) {
        loss_moments one = {.outcome = SOLVED};
        if (together && *host_entry(numbers, i, ERROR_ESTIMATE) <= TOLERANCE) {
            one.mean = *host_entry(numbers, i, MEAN);
            one.variance = 2 * fmax(*host_entry(numbers, i, ALL_LAGS), 0) / (double)steps;
        } else {
            one = solve_alone(be, one_pair(all, i), steps, runs, some_items(root, i, 1));
        }
        total = (loss_moments){one.outcome, total.mean + one.mean, total.variance + one.variance,
                               total.round_off + one.round_off};
        *failed_item = i;
    }
    discard(cpu, numbers);
    release_to(be, start);
    return total;
}
