/* From the dense example to an agent. With a third as many outputs as states, Theorem 6 fails and
 * the agent comes from the search. */
#include "bench/measure/measurement.h"
#include "bench/measure/plain.h"

/* Fixed, since the default effort falls with the size and would hide how the time grows. */
enum { EFFORT = 8 };

static double capacity(const measurement *t) {
    return NATS_A_STATE * (double)t->work.dimension;
}

static void prepare(measurement *t) {
    int64_t d = t->work.dimension, m = (d + 2) / 3;
    double square = (double)d * (double)d;
    t->ruler = gemm_yardstick(d, d);
    if (ATTEMPT(t, c3l_context_check_size(t->context, "steady", d, m)) &&
        require_room(t, 3 * square, 30 * square))
        add_dense_system(t, d, m);
    (void)ATTEMPT(t, c3l_options_create(t->context, &t->options));
    (void)ATTEMPT(t, c3l_options_set_number(t->options, "effort", EFFORT));
}

static void run(measurement *t, const c3l_array *arrays) {
    solve_steady_state(t, arrays);
    start_phase(t, "starts");
    (void)ATTEMPT(t, c3l_agent_design(t->steady, capacity(t), t->options, &t->agent));
    (void)ATTEMPT(t, c3l_agent_get_number(t->agent, "loss", &t->loss));
}

static matrix fetch(measurement *t, const char *name, int64_t rows, int64_t cols) {
    matrix X = scratch(t->host, rows, cols);
    (void)(X.data && ATTEMPT(t, c3l_agent_get_array(t->agent, name, array_of(t->host, X))));
    return X;
}

/* Of [theta; S], where theta' = A theta + w and S' = G S + H (C theta' + v) + n. */
static matrix joint_covariance(const measurement *t, matrix G, matrix H, matrix W) {
    backend *be = t->host;
    int64_t d = t->work.dimension, r = G.rows;
    matrix entry = scratch(be, d + r, d), step = scratch(be, d + r, d + r);
    set_identity(be, block(entry, 0, 0, d, d));
    gemm(be, 1, H, matrix_of(t->arrays[ARRAY_C]), 0, block(entry, d, 0, r, d));
    fill(be, 0, step);
    gemm(be, 1, entry, matrix_of(t->arrays[ARRAY_A]), 0, columns(step, 0, d));
    copy(be, G, block(step, d, d, r, r));

    matrix joint =
        product_of(be, product_of(be, entry, matrix_of(t->arrays[ARRAY_Q])), transposed(entry));
    matrix of_S = block(joint, d, d, r, r);
    gemm(be, 1, product_of(be, H, matrix_of(t->arrays[ARRAY_R])), transposed(H), 1, of_S);
    add(be, 1, W, of_S);
    plain_series(be, step, joint);
    return joint;
}

static double readout_loss(backend *be, matrix joint, matrix D) {
    matrix miss = scratch(be, D.rows, joint.cols);
    set_identity(be, columns(miss, 0, D.rows));
    scale_into(be, -1, D, columns(miss, D.rows, D.cols));
    return sum(be, diagonal(product_of(be, product_of(be, miss, joint), transposed(miss))));
}

static double half_log_determinant(backend *be, matrix X) {
    matrix L = scratch_copy(be, X);
    if (!cholesky(be, L))
        return NAN;
    double total = 0;
    for (int64_t i = 0; i < L.rows; i++)
        total += log(L.data[i + i * L.col_step]);
    return total;
}

static double check(measurement *t) {
    backend *be = t->host;
    double states = 0, claimed_nats = 0;
    (void)ATTEMPT(t, c3l_agent_get_number(t->agent, "states", &states));
    (void)ATTEMPT(t, c3l_agent_get_number(t->agent, "information_nats", &claimed_nats));
    int64_t d = t->work.dimension, r = (int64_t)states, m = t->arrays[ARRAY_C].shape[0];
    matrix G = fetch(t, "G", r, r), H = fetch(t, "H", r, m);
    matrix W = fetch(t, "W", r, r), D = fetch(t, "D", d, r);
    if (!is_going(t))
        return NAN;

    /* What the observations leave undetermined of S is its own noise, summed through G. */
    matrix joint = joint_covariance(t, G, H, W);
    plain_series(be, G, W);
    double nats = half_log_determinant(be, block(joint, d, d, r, r)) - half_log_determinant(be, W);
    double of_nats = worse(relative_gap(claimed_nats, nats), nats / capacity(t) - 1);
    return worse(of_nats, relative_gap(t->loss, readout_loss(be, joint, D)));
}

const benchmark design_benchmark = {
    .name = "design",
    .title = "Agent design",
    .dimension = "states",
    .sizes = "30 100",
    .gpu_sizes = "30 100 300 1024",
    .tolerance = 1e-8,
    .prepare = prepare,
    .run = run,
    .check = check,
};
