/* The bound for the network example, by the sparse method. */
#include "bench/measure/measurement.h"
#include "bench/measure/plain.h"
#include "linalg/operator.h"

#include <c3l/examples.h>

/* A's spectral radius is 0.95, and 0.95^(2 LAGS) is 1e-9. */
enum { OUTPUTS = 8, LAGS = 200 };

/* An input holds a term's values, and then its rows and its columns. */
static sparse_arrays entries_in(c3l_array storage) {
    int64_t count = storage.shape[0] / 2;
    c3l_array values = c3l_array_vector(storage.data, count);
    const int32_t *rows = (const int32_t *)((const double *)storage.data + count);
    return (sparse_arrays){C3L_COORDINATES, 0, c3l_array_with_data(values, rows, C3L_INT32),
                           c3l_array_with_data(values, rows + count, C3L_INT32), values};
}

static bool draw_term(measurement *t, const char *term, sparse_arrays to, int64_t *count) {
    return ATTEMPT(t,
                   c3l_example_sparse(t->context, "network", t->work.dimension, OUTPUTS, t->seed,
                                      term, to.row_indices, to.column_indices, to.values, count));
}

static void add_term(measurement *t, const char *term) {
    int64_t count = 0;
    if (draw_term(t, term, (sparse_arrays){0}, &count))
        add_input(t, c3l_array_vector(NULL, 2 * count));
    if (is_going(t))
        draw_term(t, term, entries_in(t->arrays[t->array_count - 1]), &count);
}

static void prepare(measurement *t) {
    double d = (double)t->work.dimension;
    t->ruler = gemm_yardstick(t->work.dimension, OUTPUTS);
    if (require_room(t, 12 * d, (8 * OUTPUTS + 30) * d + 3 * pow(OUTPUTS * LAGS, 2))) {
        add_term(t, "A");
        add_term(t, "C");
    }
    (void)ATTEMPT(t, c3l_options_create(t->context, &t->options));
    (void)ATTEMPT(t, c3l_options_set_number(t->options, "sparse", 1));
}

/* Sparse terms are always given on the host. */
static void run(measurement *t, const c3l_array *arrays) {
    (void)arrays;
    static const double one = 1;
    int64_t d = t->work.dimension;
    c3l_model *given = NULL;
    start_phase(t, "system");
    (void)ATTEMPT(t, c3l_model_create(t->context, &given));
    for (int i = ARRAY_A; i <= ARRAY_C && is_going(t); i++) {
        sparse_arrays term = entries_in(t->arrays[i]);
        (void)ATTEMPT(t, c3l_model_set_sparse(given, i == ARRAY_A ? "A" : "C",
                                              i == ARRAY_A ? d : OUTPUTS, d, term.layout, term.base,
                                              term.row_indices, term.column_indices, term.values));
        (void)ATTEMPT(t,
                      c3l_model_set_array(given, i == ARRAY_A ? "Q" : "R", c3l_array_scalar(&one)));
    }
    (void)ATTEMPT(t, c3l_system_create_from_model(given, &t->system));
    c3l_model_destroy(given);
    (void)ATTEMPT(t, c3l_steady_solve(t->system, t->options, &t->steady));
    (void)ATTEMPT(t, c3l_bound_solve(t->steady, 0, &t->bound));
    (void)ATTEMPT(t, c3l_bound_get_number(t->bound, "loss_excess", &t->loss));
}

static linear_operator operator_of(measurement *t, int array, int64_t rows) {
    return sparse_operator(t->host, "a term",
                           compressed_from_arrays(t->host, "a term", rows, t->work.dimension,
                                                  entries_in(t->arrays[array])));
}

static matrix lag_block(matrix X, int64_t i, int64_t j) {
    return block(X, i * OUTPUTS, j * OUTPUTS, OUTPUTS, OUTPUTS);
}

/* With no capacity the excess is the variance of the regression of the state on the last outputs:
 * tr(T^-1 H), where T[i, j] = C A^|i - j| G + R and H[i, j] = G' A^(i + j) G for G = Sigma C'. A is
 * symmetric and Q = I, so G is the sum of A^2k C'. */
static double regression_variance(const row_space *space, const linear_operator *A, matrix seen) {
    backend *be = space->be;
    matrix G = scratch_copy(be, seen), power = scratch_copy(be, seen), next = scratch_like(be, G);
    for (int k = 1; k <= 2 * LAGS + 100; k++) {
        apply(space, 1, A, false, power, 0, next);
        swap(&power, &next);
        if (k % 2 == 0)
            add(be, 1, power, G);
    }
    matrix T = scratch(be, (int64_t)LAGS * OUTPUTS, (int64_t)LAGS * OUTPUTS);
    matrix H = scratch_like(be, T), of_T = scratch(be, OUTPUTS, OUTPUTS);
    matrix of_H = scratch_like(be, of_T);
    copy(be, G, power);
    for (int64_t k = 0; k < 2 * LAGS - 1; k++) {
        tall_product(space, seen, power, of_T);
        tall_product(space, G, power, of_H);
        for (int64_t i = 0; i < LAGS; i++) {
            if (i + k < LAGS) {
                copy(be, of_T, lag_block(T, i + k, i));
                copy(be, of_T, lag_block(T, i, i + k));
            }
            if (k >= i && k - i < LAGS)
                copy(be, of_H, lag_block(H, i, k - i));
        }
        apply(space, 1, A, false, power, 0, next);
        swap(&power, &next);
    }
    add_identity(be, 1, T);
    return solve(be, T, H) ? sum(be, diagonal(H)) : NAN;
}

static double check(measurement *t) {
    backend *be = t->host;
    collective alone = {0};
    row_space space = {be, &alone, t->work.dimension, 0, t->work.dimension};
    linear_operator A = operator_of(t, ARRAY_A, space.rows), C = operator_of(t, ARRAY_C, OUTPUTS);
    double expected = regression_variance(&space, &A, operator_entries(&space, &C, true));
    discard_operator(be, &A);
    discard_operator(be, &C);
    return relative_gap(t->loss, expected);
}

const benchmark sparse_benchmark = {
    .name = "sparse",
    .title = "Sparse network",
    .dimension = "states",
    .sizes = "20000",
    .gpu_sizes = "20000 200000",
    .is_sparse = true,
    .tolerance = 1e-7,
    .prepare = prepare,
    .run = run,
    .check = check,
};
