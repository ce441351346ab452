#include "equations/lowrank/moments.h"

#include "equations/lowrank/sweep.h"
#include "linalg/batched.h"
#include "linalg/roots.h"

#include <stdlib.h>

/* Up to this many noises, the series is summed from their side, which makes the trace exact. */
enum { MOST_NOISES = 128, PROBES = 12 };

/* Past this, terms are computed a second time rather than kept. */
static const double MOST_KEPT_BYTES = 0x1p31;

/* With N = F F' and z = Z_k F: Sigma C' is the sum of z z' C', and the trace that of z' weight z.
 */
static void sum_from_noises(dynamics *dyn, double tolerance, moments *found) {
    backend *be = dyn->be;
    const linear_operator *terms = dyn->model->terms;
    matrix Q = operator_entries(dyn->space, &terms[TERM_Q], false), root = scratch_like(be, Q);
    symmetrize(be, Q);
    covariance_root(be, Q, ROOT_MISFIT, root);
    if (!isfinite(norm(be, root)))
        FAIL_ARGUMENT(be->error, "Q", C3L_INVALID_DATA,
                      "Q is not positive semidefinite; check its signs and units");
    matrix factor = scratch(be, dyn->space->rows, Q.rows);
    apply(dyn->space, 1, &terms[TERM_G], false, root, 0, factor);
    matrix weighted = scratch_block(dyn, Q.rows + 1),
           outputs = scratch(be, Q.rows, found->seen.cols);
    sweep s = start_sweep(dyn, false, factor, no_matrix(), tolerance);
    fill(be, 0, found->cross);
    for (series_term term; next_term(&s, &term); discard_term(be, term))
        for (int i = 0; i < 2 && term.blocks[i].data; i++) {
            matrix z = columns(term.blocks[i], 0, Q.rows);
            tall_product(dyn->space, z, found->seen, outputs);
            gemm(be, 1, z, outputs, 1, found->cross);
            apply(dyn->space, 1, &terms[TERM_weight], false, z, 0, columns(weighted, 0, Q.rows));
            found->trace += inner_product(be, z, columns(weighted, 0, Q.rows));
        }
    found->trace = sum_over_parts(dyn->space, found->trace);
}

/* For random signs u and the weight's diagonal D: right = D^(1/2) u and left = weight D^(-1/2) u.
 * They are the same for a diagonal weight. Returns the distinct columns. */
static matrix draw_probes(dynamics *dyn, moments *found) {
    backend *be = dyn->be;
    const linear_operator *weight = &dyn->model->terms[TERM_weight];
    bool is_diagonal = sum_over_parts(dyn->space, is_given(weight) && !weight->is_diagonal) == 0;
    matrix probes = scratch(be, dyn->space->rows, is_diagonal ? PROBES : 2 * PROBES);
    found->right = columns(probes, 0, PROBES);
    found->left = columns(probes, probes.cols - PROBES, PROBES);
    found->samples = scratch(be, PROBES, PROBES);
    fill(be, 0, found->samples);
    int64_t start = mark(be);
    matrix roots = operator_diagonal(dyn->space, weight, probes.rows);
    matrix signs = scratch_like(be, found->right);
    sqrt_entries(be, roots, roots);
    draw_signs(dyn->space, 1, signs);
    scale_rows(be, roots, signs, found->right);
    if (!is_diagonal) {
        replace_up_to(be, roots, 0, 1, roots);
        divide_rows(be, signs, roots, signs);
        apply(dyn->space, 1, weight, false, signs, 0, found->left);
    }
    release_to(be, start);
    return probes;
}

/* sums += (Z' left)' N (Z' right), over this part's rows. */
static void add_samples(dynamics *dyn, matrix probes, matrix sums) {
    if (is_empty(probes))
        return;
    matrix image = scratch_block(dyn, sums.cols);
    apply_noise(dyn, columns(probes, 0, sums.cols), 0, image);
    gemm(dyn->be, 1, transposed(columns(probes, probes.cols - sums.rows, sums.rows)), image, 1,
         sums);
    discard(dyn->be, image);
}

/* Horner's rule takes the terms last first. The first are kept while they fit. For the others a
 * `rest` is kept now and then, at gaps that grow by one, and the terms after it are made again: so
 * k terms take about 3 sqrt(k) blocks. */
typedef struct stored_step {
    series_term term; /* its blocks may be absent */
    matrix rest;      /* before it; mostly absent */
} stored_step;

typedef struct step_store {
    stored_step *steps;
    int64_t count, capacity;
    int64_t blocks_left, next_rest, gap;
} step_store;

static step_store open_store(const dynamics *dyn, int64_t cols) {
    backend *be = dyn->be;
    double bytes = (double)dyn->space->rows * (double)cols * sizeof(double);
    double blocks = fmin(MOST_KEPT_BYTES, be->ops->free_bytes(be) / 8) / bytes;
    /* A product takes less time than the first touch of fresh memory. */
    double lacking = dyn->continuous || dyn->A->callback.multiply ? -blocks : 0;
    reduce_over(be, dyn->space->parts, C3L_MAXIMUM, &lacking, 1);
    return (step_store){.blocks_left = (int64_t)-lacking, .gap = 8};
}

static stored_step *add_step(dynamics *dyn, step_store *store, matrix rest) {
    if (store->count == store->capacity) {
        store->capacity = 2 * store->capacity + 64;
        stored_step *steps = realloc(store->steps, (size_t)store->capacity * sizeof *steps);
        if (!steps) {
            fail(dyn->be->error, C3L_OUT_OF_MEMORY, "out of host memory");
            return NULL;
        }
        store->steps = steps;
    }
    stored_step *step = &store->steps[store->count];
    *step = (stored_step){0};
    if (store->blocks_left < 2 && store->count >= store->next_rest) {
        step->rest = copy_block(dyn, rest);
        store->next_rest = store->count + store->gap++;
    }
    return step;
}

static void sweep_forwards(sweep *s, step_store *store, matrix sums) {
    dynamics *dyn = s->dyn;
    stored_step *step = NULL;
    for (series_term term;
         (step = add_step(dyn, store, columns(s->rest, 0, s->leading))) && next_term(s, &term);
         store->count++) {
        bool keeps = store->blocks_left >= 2;
        step->term.shift = term.shift;
        for (int i = 0; i < 2 && term.blocks[i].data; i++) {
            add_samples(dyn, extra_columns(s, term.blocks[i]), sums);
            if (keeps)
                step->term.blocks[i] = copy_block(dyn, columns(term.blocks[i], 0, s->leading));
            store->blocks_left -= keeps;
        }
        discard_term(dyn->be, term);
    }
}

static void sweep_backwards(dynamics *dyn, step_store store, matrix *total) {
    for (int64_t last = store.count - 1; last >= 0 && !failed(dyn->be); last--) {
        if (!store.steps[last].term.blocks[0].data) {
            int64_t first = last;
            while (!store.steps[first].rest.data)
                first--;
            matrix rest = store.steps[first].rest;
            for (stored_step *step = store.steps + first; step <= store.steps + last; step++)
                step->term = advance(dyn, step->term.shift, true, &rest);
            discard(dyn->be, rest);
        }
        retreat(dyn, store.steps[last].term, total);
        discard_term(dyn->be, store.steps[last].term);
        report_progress(dyn->be, "cross-covariance", 1 - (double)last / (double)store.count);
    }
}

/* Sigma C' is the sum of Z_k N (Z_k' C'): the brackets forwards, and the sum by Horner's rule. */
static void sum_from_outputs(dynamics *dyn, double tolerance, moments *found) {
    backend *be = dyn->be;
    matrix probes = draw_probes(dyn, found);
    int64_t start = mark(be), m = found->seen.cols;
    copy(be, found->seen, found->cross);
    matrix norms = normalize_columns(dyn->space, found->cross);
    sweep s = start_sweep(dyn, true, found->cross, probes, tolerance);
    step_store store = open_store(dyn, m);
    sweep_forwards(&s, &store, found->samples);
    sum_matrix_over_parts(dyn->space, found->samples);
    found->sample_bias = s.of_extra.share;

    matrix total = scratch_block(dyn, m);
    fill(be, 0, total);
    sweep_backwards(dyn, store, &total);
    scale_columns(be, total, norms, found->cross);
    free(store.steps);
    release_to(be, start);
}

moments find_moments(dynamics *dyn, double tolerance) {
    backend *be = dyn->be;
    const linear_operator *terms = dyn->model->terms;
    moments found = {.seen = operator_entries(dyn->space, &terms[TERM_C], true)};
    found.cross = scratch_like(be, found.seen);
    if (is_given(&terms[TERM_G]) && terms[TERM_G].cols <= MOST_NOISES) {
        int64_t start = mark(be);
        sum_from_noises(dyn, tolerance, &found);
        release_to(be, start);
    } else {
        sum_from_outputs(dyn, tolerance, &found);
    }
    if (!isfinite(tall_squares(dyn->space, found.cross) + found.trace))
        fail(be->error, C3L_INACCURATE,
             "the state's covariance overflows float64; rescale the units");
    return found;
}
