/* The MIC of Gaussian rows with random labels, against a full buffer. */
#include "bench/measure/measurement.h"
#include "bench/measure/plain.h"

enum { FEATURES, LABELS, STORED_FEATURES, STORED_LABELS, SCORES };
enum { CLASSES = 10, SLOTS_A_FEATURE = 4, ROWS_CHECKED_AT_ONCE = 2048 };

static const double SIGMA = 0.3, RIDGE = 0.1;

static void add_rows(measurement *t, int64_t count) {
    int first = t->array_count;
    add_input(t, c3l_array_row_major(NULL, count, t->work.dimension, t->work.dimension));
    add_input(t, c3l_array_vector(NULL, count));
    if (!is_going(t))
        return;
    matrix labels = t->numbers[first + 1];
    fill_with_gaussians(call_enter_on(t->host, count), t->seed, first + 1, t->numbers[first]);
    fill_with_gaussians(t->host, t->seed, first + 2, labels);
    for (int64_t i = 0; i < count; i++)
        labels.data[i] = fmod(floor(1e6 * fabs(labels.data[i])), CLASSES);
    take_status(t, t->host->context, call_end(t->host->context));
}

static void prepare(measurement *t) {
    int64_t d = t->work.dimension, count = t->work.count, slots = SLOTS_A_FEATURE * d;
    t->ruler = gemm_yardstick(count, d + 1);
    if (!require_room(t, (double)((count + slots) * (d + 2)), (double)(2 * slots * d)))
        return;
    add_rows(t, count);
    add_rows(t, slots);
    add_output(t, c3l_array_vector(NULL, count));
    (void)ATTEMPT(t, c3l_options_create(t->context, &t->options));
    (void)ATTEMPT(t, c3l_options_set_number(t->options, "sigma", SIGMA));
    (void)ATTEMPT(t, c3l_options_set_number(t->options, "ridge", RIDGE));
    (void)ATTEMPT(t, c3l_replay_create(t->context, "reservoir", slots, d, C3L_LABELS, CLASSES,
                                       t->seed, t->options, &t->replay));
    (void)ATTEMPT(t,
                  c3l_replay_offer(t->replay, t->arrays[STORED_FEATURES], t->arrays[STORED_LABELS],
                                   c3l_array_none(), c3l_array_none()));
}

/* The buffer fits its model in the warm-up, and keeps it. */
static void run(measurement *t, const c3l_array *arrays) {
    start_phase(t, "score");
    (void)ATTEMPT(
        t, c3l_replay_score(t->replay, "mic", arrays[FEATURES], arrays[LABELS], arrays[SCORES]));
}

/* The rows [h, 1] / sqrt(d + 1). */
static matrix with_bias(backend *be, matrix features) {
    matrix X = scratch(be, features.rows, features.cols + 1);
    fill(be, 1, columns(X, features.cols, 1));
    copy(be, features, columns(X, 0, features.cols));
    scale(be, 1 / sqrt((double)X.cols), X);
    return X;
}

static matrix one_hot(backend *be, const double *labels, int64_t count) {
    matrix Y = scratch(be, count, CLASSES);
    fill(be, 0, Y);
    for (int64_t i = 0; Y.data && i < count; i++)
        Y.data[i + (int64_t)labels[i] * Y.col_step] = 1;
    return Y;
}

/* Destroys X. */
static matrix squared_lengths(backend *be, matrix X) {
    matrix ones = scratch(be, X.cols, 1);
    fill(be, 1, ones);
    multiply_entries(be, X, X, X);
    return product_of(be, X, ones);
}

static double log_density(double squared_miss, double variance) {
    return -(CLASSES * log(2 * M_PI * variance) + squared_miss / variance) / 2;
}

/* Learning a row of leverage q shrinks its miss, and q itself, by the factor 1 + q. */
static double mic(double q, double squared_miss) {
    double before = log_density(squared_miss, SIGMA * SIGMA * (1 + q));
    double after = log_density(squared_miss / pow(1 + q, 2), SIGMA * SIGMA * (1 + q / (1 + q)));
    return after - before;
}

/* With L L' = X'X + ridge I, a row x has leverage |z|^2 and predicts z weights, for z = x L'^-1. */
static double rows_error(const measurement *t, matrix L, matrix weights, int64_t first,
                         int64_t count) {
    backend *be = t->host;
    matrix Z = with_bias(be, block(matrix_of(t->arrays[FEATURES]), first, 0, count, L.rows - 1));
    divide_triangular(be, L, true, Z);
    matrix miss = one_hot(be, t->numbers[LABELS].data + first, count);
    gemm(be, -1, Z, weights, 1, miss);
    matrix leverages = squared_lengths(be, Z), misses = squared_lengths(be, miss);
    double worst = 0;
    for (int64_t i = 0; i < count && !failed(be); i++) {
        double expected = mic(leverages.data[i], misses.data[i]);
        double found = t->numbers[SCORES].data[first + i];
        worst = worse(worst, fabs(found - expected) / (1 + fabs(expected)));
    }
    return worst;
}

static double check(measurement *t) {
    backend *be = t->host;
    matrix X = with_bias(be, matrix_of(t->arrays[STORED_FEATURES]));
    matrix L = product_of(be, transposed(X), X);
    add_identity(be, RIDGE, L);
    double worst = cholesky(be, L) ? 0 : NAN;
    divide_triangular(be, L, true, X);
    matrix weights =
        product_of(be, transposed(X), one_hot(be, t->numbers[STORED_LABELS].data, X.rows));
    for (int64_t first = 0; first < t->work.count; first += ROWS_CHECKED_AT_ONCE) {
        int64_t start = mark(be), left = t->work.count - first;
        int64_t count = left < ROWS_CHECKED_AT_ONCE ? left : ROWS_CHECKED_AT_ONCE;
        worst = worse(worst, rows_error(t, L, weights, first, count));
        release_to(be, start);
    }
    return worst;
}

const benchmark score_benchmark = {
    .name = "score",
    .title = "MIC scoring",
    .dimension = "features",
    .item = "row",
    .sizes = "128x65536 512x65536",
    .gpu_sizes = "128x65536 512x65536 2048x65536",
    .tolerance = 1e-9,
    .prepare = prepare,
    .run = run,
    .check = check,
};
