/* The bound and Theorem 6 for the dense example, with as many outputs as states. */
#include "bench/measure/measurement.h"
#include "bench/measure/plain.h"

/* Both sides of each equation are applied to a few random vectors, which takes d^2 operations. */
enum { PROBES = 4, MOST_DECAY_STEPS = 1000 };

typedef struct solution {
    matrix A, C, Q, R;
    matrix P, L, M, Sigma, U, variances;
} solution;

static void prepare(measurement *t) {
    int64_t d = t->work.dimension;
    double square = (double)d * (double)d;
    t->ruler = gemm_yardstick(d, d);
    if (ATTEMPT(t, c3l_context_check_size(t->context, "steady", d, d)) &&
        require_room(t, 4 * square, 5 * square))
        add_dense_system(t, d, d);
}

static void run(measurement *t, const c3l_array *arrays) {
    double theorem6 = 0;
    solve_steady_state(t, arrays);
    start_phase(t, "bound");
    (void)ATTEMPT(t,
                  c3l_bound_solve(t->steady, NATS_A_STATE * (double)t->work.dimension, &t->bound));
    (void)ATTEMPT(t, c3l_bound_get_number(t->bound, "loss_bound", &t->loss));
    start_phase(t, "theorem6");
    (void)ATTEMPT(t, c3l_bound_get_number(t->bound, "theorem6", &theorem6));
}

static matrix fetch(measurement *t, const char *name, int64_t cols) {
    matrix X = scratch(t->host, t->work.dimension, cols);
    (void)(X.data && ATTEMPT(t, c3l_steady_get_array(t->steady, name, array_of(t->host, X))));
    return X;
}

/* (A X A' + Q) v */
static matrix spread(backend *be, matrix A, matrix X, matrix Q, matrix v) {
    matrix image = product_of(be, Q, v);
    gemm(be, 1, A, product_of(be, X, product_of(be, transposed(A), v)), 1, image);
    return image;
}

/* (I - L C) v */
static matrix corrected(backend *be, const solution *s, matrix v) {
    return minus(be, v, product_of(be, s->L, product_of(be, s->C, v)));
}

static double filter_error(backend *be, const solution *s, matrix v) {
    matrix Pv = product_of(be, s->P, v);
    double of_L = relative_distance(be, product_of(be, s->L, spread(be, s->C, s->P, s->R, v)),
                                    product_of(be, s->P, product_of(be, transposed(s->C), v)));
    double of_M = relative_distance(be, product_of(be, s->M, v), corrected(be, s, Pv));
    double of_P = relative_distance(be, Pv, spread(be, s->A, s->M, s->Q, v));
    return worse(of_L, worse(of_M, of_P));
}

/* The Riccati equation has other solutions, under which the filter's error grows. */
static bool is_stabilising(backend *be, const solution *s, matrix v) {
    matrix state = scratch_copy(be, v);
    double vanished = 1e-3 * norm(be, v);
    for (int step = 0; step < MOST_DECAY_STEPS && norm(be, state) > vanished; step++) {
        int64_t start = mark(be);
        gemm(be, 1, s->A, corrected(be, s, state), 0, state);
        release_to(be, start);
    }
    return norm(be, state) <= vanished;
}

/* U is orthogonal, and Sigma = M + U diag(variances) U'. */
static double modes_error(backend *be, const solution *s, matrix v) {
    matrix Sigma_v = product_of(be, s->Sigma, v), in_modes = product_of(be, transposed(s->U), v);
    double of_Sigma = relative_distance(be, Sigma_v, spread(be, s->A, s->Sigma, s->Q, v));
    double of_U = relative_distance(be, product_of(be, s->U, in_modes), v);
    matrix rebuilt = product_of(be, s->M, v);
    scale_rows(be, s->variances, in_modes, in_modes);
    gemm(be, 1, s->U, in_modes, 1, rebuilt);
    return worse(of_Sigma, worse(of_U, relative_distance(be, rebuilt, Sigma_v)));
}

static double check(measurement *t) {
    backend *be = t->host;
    int64_t d = t->work.dimension;
    solution s = {matrix_of(t->arrays[ARRAY_A]),
                  matrix_of(t->arrays[ARRAY_C]),
                  matrix_of(t->arrays[ARRAY_Q]),
                  matrix_of(t->arrays[ARRAY_R]),
                  fetch(t, "P", d),
                  fetch(t, "L", d),
                  fetch(t, "M", d),
                  fetch(t, "Sigma", d),
                  fetch(t, "U", d),
                  fetch(t, "eigenvalues", 1)};
    matrix v = gaussian(be, t->seed, d, PROBES);
    if (!is_going(t) || !is_stabilising(be, &s, v))
        return NAN;
    double level = plain_water_level(s.variances, 1, NATS_A_STATE * (double)d);
    double loss = sum(be, diagonal(s.M)) + plain_share_at(s.variances, 0, level).distortion;
    return worse(relative_gap(t->loss, loss),
                 worse(filter_error(be, &s, v), modes_error(be, &s, v)));
}

const benchmark solve_benchmark = {
    .name = "solve",
    .title = "Dense bound",
    .dimension = "states",
    .sizes = "100 300 1000",
    .gpu_sizes = "100 300 1000 1024 2048 4096 8192",
    .tolerance = 1e-9,
    .prepare = prepare,
    .run = run,
    .check = check,
};
