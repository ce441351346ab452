/* The paper's agent for scalar subsystems. Its state is its prediction, kept estimate + noise:
 *
 *     G = K,    H = kept L,    W = (1 - K^2) kept distortion,    D = 1. */
#include "agent/design/dense.h"
#include "agent/design/fleet.h"
#include "batch/solve.h"

#include <float.h>

/* Few enough for a CPU's cache, and enough to repay a GPU's launches. */
enum { SLAB = 1 << 15 };

/* Subsystems from `first` on; their Kalman losses and their estimates' variances are weighted. */
typedef struct slab {
    const fleet_design *fleet;
    int64_t first, count;
    matrix loss_kalman, variance;
} slab;

static matrix within(slab part, matrix vector) {
    return block(vector, part.first, 0, part.count, 1);
}

static matrix mapped(backend *be, map_function function, double p, double q, matrix A, matrix B) {
    matrix C = scratch_like(be, A);
    map(be, function, p, q, A, B, C);
    return C;
}

static matrix input_of(backend *be, slab part, batch_input input) {
    matrix values = scratch(be, part.count, 1);
    c3l_array stack = stack_part(part.fleet->subsystems.in[input], part.first, part.count);
    load(be, "a subsystem", column_of_stack(stack), values);
    return values;
}

/* variance exp(-2 nats), as variance / (1 + expm1(2 nats)). */
static matrix distortion_at(backend *be, matrix variance, matrix nats) {
    matrix result = mapped(be, MAP_AFFINE, -1, 0, nats, no_matrix());
    shares_kept(be, result, result);
    affine(be, -1, result, 1, result);
    divide_entries(be, variance, result, result);
    return result;
}

/* A finite capacity is cut to what is usable, and one with no variance to spend it on, to 0. */
static void find_information(backend *be, slab part, matrix held) {
    matrix nats = within(part, part.fleet->nats);
    cap_entries(be, nats, MOST_MODE_NATS, held);
    add(be, 1, mapped(be, MAP_CHOOSE, DBL_MAX, INFINITY, nats, no_matrix()), held);
    multiply_entries(be, held, mapped(be, MAP_CHOOSE, 0, 1, part.variance, no_matrix()), held);
    positive_part(be, held, held);
}

/* With P = a^2 M + q, K is a M / P and L is 1 / (c + r / (c P)): nothing cancels or is squared. */
static void find_terms(backend *be, slab part, matrix distortion, matrix *terms) {
    matrix weight = within(part, part.fleet->loss_weight);
    matrix a = input_of(be, part, IN_A);
    matrix c = input_of(be, part, IN_C);
    matrix K = mapped(be, MAP_QUOTIENT, 0, 0, part.loss_kalman, weight);
    multiply_entries(be, a, K, K);
    matrix P = mapped(be, MAP_PRODUCT, 1, 0, a, K);
    add(be, 1, input_of(be, part, IN_Q), P);
    divide_entries(be, K, P, K);

    matrix kept =
        mapped(be, MAP_SHARE_KEPT, 0, 0, within(part, part.fleet->information), no_matrix());
    matrix H = mapped(be, MAP_PRODUCT, 1, 0, c, P);
    divide_entries(be, input_of(be, part, IN_R), H, H);
    add(be, 1, c, H);
    divide_entries(be, kept, H, H);

    matrix W = mapped(be, MAP_AFFINE, -1, 1, K, no_matrix());
    multiply_entries(be, W, mapped(be, MAP_AFFINE, 1, 1, K, no_matrix()), W);
    multiply_entries(be, W, kept, W);
    multiply_entries(be, W, mapped(be, MAP_QUOTIENT, 0, 0, distortion, weight), W);
    terms[AGENT_G] = K;
    terms[AGENT_H] = H;
    terms[AGENT_W] = W;
    terms[AGENT_D] = mapped(be, MAP_CHOOSE, 0, 1, kept, no_matrix());
}

static void hand_over(backend *be, slab part, const matrix *terms, agent_part *items) {
    int64_t end = part.first + part.count;
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        download(be, terms[term],
                 column_major(items->terms[term] + part.first, part.count, 1, part.count));
    download(be, within(part, part.fleet->loss),
             column_major(items->losses + part.first, part.count, 1, part.count));
    /* An agent that holds nothing has no state, and whatever was computed for it is void. */
    for (int64_t i = part.first; i < end; i++)
        if (items->terms[AGENT_D][i] == 0) {
            items->states[i] = 0;
            items->terms[AGENT_G][i] = items->terms[AGENT_H][i] = items->terms[AGENT_W][i] = 0;
        }
}

static void design_slab(backend *be, slab part, agent_part *items) {
    const fleet_design *fleet = part.fleet;
    matrix held = within(part, fleet->information);
    find_information(be, part, held);
    matrix distortion = distortion_at(be, part.variance, held);
    matrix least = distortion_at(be, part.variance, within(part, fleet->nats));
    combine(be, 1, part.loss_kalman, 1, distortion, within(part, fleet->loss));
    combine(be, 1, part.loss_kalman, 1, least, within(part, fleet->loss_bound));
    affine(be, 0, part.loss_kalman, 1, within(part, fleet->theorem6));
    if (items) {
        matrix terms[AGENT_TERMS];
        find_terms(be, part, distortion, terms);
        hand_over(be, part, terms, items);
    }
}

static void leave_out(void *owner, int64_t item, const error *why) {
    (void)owner, (void)item, (void)why; /* its NaN says all that is needed */
}

void design_scalars(backend *be, const fleet_design *fleet) {
    batch work = fleet->subsystems;
    /* The two losses' vectors hold the steady states until each slab has its own copy. */
    work.kind = BATCH_SCALARS;
    work.out[OUT_VARIANCES] = stack_of_columns(be, fleet->loss, 1);
    work.out[OUT_LOSS_KALMAN] = stack_of_columns(be, fleet->loss_bound, 1);
    batch_solve(be, work, fleet->options,
                (failure_policy){fleet->skip_invalid ? leave_out : NULL, NULL, NAN});
    agent_part *items = agent_add_part(fleet->agent, work.count, (agent_sizes){1, 1, 1});
    for (int64_t first = 0; first < work.count && !failed(be); first += SLAB) {
        report_progress(be, "agents", (double)first / (double)work.count);
        int64_t start = mark(be);
        slab part = {fleet, first, .count = first + SLAB < work.count ? SLAB : work.count - first};
        part.variance = scratch_copy(be, within(part, fleet->loss));
        part.loss_kalman = scratch_copy(be, within(part, fleet->loss_bound));
        design_slab(be, part, items);
        release_to(be, start);
    }
}
