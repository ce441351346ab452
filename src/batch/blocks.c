/* The blocks of each matrix are packed in host memory, one after another and column-major, so that
 * a run of blocks of one shape is a stack. */
#include "batch/blocks.h"

#include "batch/solve.h"

#include <stdlib.h>
#include <string.h>

typedef enum block_axis { UNUSED, STATES, OUTPUTS, MODES, ONE } block_axis;

typedef struct layout {
    block_axis rows, cols;
} layout;

static const layout OF_INPUT[BATCH_INPUTS] = {[IN_A] = {STATES, STATES},
                                              [IN_C] = {OUTPUTS, STATES},
                                              [IN_Q] = {STATES, STATES},
                                              [IN_R] = {OUTPUTS, OUTPUTS},
                                              [IN_WEIGHT] = {STATES, STATES}};

static const layout OF_OUTPUT[BATCH_OUTPUTS] = {
    [OUT_X] = {STATES, STATES},          [OUT_P] = {STATES, STATES},
    [OUT_M] = {STATES, STATES},          [OUT_K] = {STATES, STATES},
    [OUT_L] = {STATES, OUTPUTS},         [OUT_U] = {STATES, MODES},
    [OUT_VARIANCES] = {MODES, ONE},      [OUT_WEIGHT_ROOT] = {STATES, STATES},
    [OUT_LOSS_KALMAN] = {ONE, ONE},      [OUT_RESIDUAL] = {ONE, ONE},
    [OUT_RESIDUAL_LYAPUNOV] = {ONE, ONE}};

typedef struct packing {
    partition blocks;
    double *in[BATCH_INPUTS], *out[BATCH_OUTPUTS];
    int32_t *mode_ranks; /* each packed mode's place in descending order */
    double *whole;       /* room for any one matrix of the system */
} packing;

/* Where a block's rows or columns lie in the whole matrix. A block that no output sees has one of
 * pure noise, which lies nowhere. */
typedef struct span {
    int64_t count;
    const int32_t *places;
} span;

static span span_of(const packing *packed, block_axis along, int64_t b) {
    static const int32_t first = 0;
    partition blocks = packed->blocks;
    int64_t outputs = blocks.first_output[b + 1] - blocks.first_output[b];
    if (along == ONE || (along == OUTPUTS && outputs == 0))
        return (span){1, along == ONE ? &first : NULL};
    if (along == OUTPUTS)
        return (span){outputs, blocks.outputs + blocks.first_output[b]};
    return (span){blocks.first_state[b + 1] - blocks.first_state[b],
                  (along == MODES ? packed->mode_ranks : blocks.states) + blocks.first_state[b]};
}

static double *allocate_packed(backend *be, const packing *packed, layout shape) {
    size_t entries = 0;
    for (int64_t b = 0; b < packed->blocks.count; b++)
        entries +=
            (size_t)(span_of(packed, shape.rows, b).count * span_of(packed, shape.cols, b).count);
    return allocate_object(be->context, entries * sizeof(double));
}

/* Copies between the packed entries and packed->whole, which has `height` rows. */
static void exchange(const packing *packed, layout shape, double *entries, int64_t height,
                     bool unpack) {
    for (int64_t b = 0; b < packed->blocks.count; b++) {
        span rows = span_of(packed, shape.rows, b);
        span cols = span_of(packed, shape.cols, b);
        if (!rows.places && !cols.places)
            *entries = 1;
        for (int64_t j = 0; rows.places && cols.places && j < cols.count; j++)
            for (int64_t i = 0; i < rows.count; i++) {
                double *there = &packed->whole[rows.places[i] + cols.places[j] * height];
                double *here = &entries[i + j * rows.count];
                *(unpack ? there : here) = *(unpack ? here : there);
            }
        entries += rows.count * cols.count;
    }
}

static void pack(backend *be, packing *packed, batch_input input, matrix A) {
    packed->in[input] = A.data ? allocate_packed(be, packed, OF_INPUT[input]) : NULL;
    if (!packed->in[input])
        return;
    download(be, A, column_major(packed->whole, A.rows, A.cols, A.rows));
    exchange(packed, OF_INPUT[input], packed->in[input], A.rows, false);
}

static matrix unpacked(backend *be, const packing *packed, batch_output output, int64_t rows,
                       int64_t cols) {
    matrix A = packed->out[output] ? lasting(be, rows, cols) : no_matrix();
    if (A.data) {
        memset(packed->whole, 0, (size_t)(rows * cols) * sizeof(double));
        exchange(packed, OF_OUTPUT[output], packed->out[output], rows, true);
        upload(be, column_major(packed->whole, rows, cols, rows), A);
    }
    return A;
}

/* The next `count` blocks from *entries, which it advances; they are shaped like block b. */
static c3l_array take_stack(const packing *packed, layout shape, double **entries, int64_t b,
                            int64_t count) {
    if (!*entries)
        return c3l_array_none();
    int64_t rows = span_of(packed, shape.rows, b).count;
    int64_t cols = span_of(packed, shape.cols, b).count;
    c3l_array stack =
        c3l_array_stack(c3l_array_column_major(*entries, rows, cols, rows), count, rows * cols);
    *entries += count * rows * cols;
    return stack;
}

static void solve_packed(backend *be, packing rest, const c3l_options *options) {
    for (int64_t first = 0; first < rest.blocks.count && !failed(be);) {
        batch work = {.kind = BATCH_STEADY,
                      .states = span_of(&rest, STATES, first).count,
                      .outputs = span_of(&rest, OUTPUTS, first).count};
        while (first + work.count < rest.blocks.count &&
               span_of(&rest, STATES, first + work.count).count == work.states &&
               span_of(&rest, OUTPUTS, first + work.count).count == work.outputs)
            work.count++;
        for (int i = 0; i < BATCH_INPUTS; i++)
            work.in[i] = take_stack(&rest, OF_INPUT[i], &rest.in[i], first, work.count);
        for (int i = 0; i < BATCH_OUTPUTS; i++)
            work.out[i] = take_stack(&rest, OF_OUTPUT[i], &rest.out[i], first, work.count);
        batch_solve(be, work, options, (failure_policy){0});
        if (failed(be) && be->error->item >= 0)
            blame_block(be, rest.blocks, first + be->error->item, *be->error);
        first += work.count;
    }
}

static int descending(const void *left, const void *right) {
    const double *a = *(const double *const *)left;
    const double *b = *(const double *const *)right;
    return *a != *b ? (*a < *b) - (*a > *b) : (a > b) - (a < b);
}

static void rank_modes(backend *be, const packing *packed, int64_t d) {
    const double *variances = packed->out[OUT_VARIANCES];
    const double **order = (const double **)allocate_object(be->context, (size_t)d * sizeof *order);
    if (!order)
        return;
    for (int64_t i = 0; i < d; i++)
        order[i] = variances + i;
    qsort((void *)order, (size_t)d, sizeof *order, descending);
    for (int32_t rank = 0; rank < d; rank++)
        packed->mode_ranks[order[rank] - variances] = rank;
    free((void *)order);
}

static void assemble(backend *be, const packing *packed, int64_t d, int64_t m, c3l_steady *steady) {
    rank_modes(be, packed, d);
    steady->filter = (filter){.P = unpacked(be, packed, OUT_P, d, d),
                              .M = unpacked(be, packed, OUT_M, d, d),
                              .K = unpacked(be, packed, OUT_K, d, d),
                              .L = unpacked(be, packed, OUT_L, d, m)};
    steady->X = unpacked(be, packed, OUT_X, d, d);
    steady->U = unpacked(be, packed, OUT_U, d, d);
    steady->variances = unpacked(be, packed, OUT_VARIANCES, d, 1);
    steady->weight_root = unpacked(be, packed, OUT_WEIGHT_ROOT, d, d);
    steady->weight_root.is_diagonal = steady->system->weight.is_diagonal;
    for (int64_t b = 0; b < packed->blocks.count && !failed(be); b++) {
        steady->loss_kalman += packed->out[OUT_LOSS_KALMAN][b];
        steady->residual_riccati = fmax(steady->residual_riccati, packed->out[OUT_RESIDUAL][b]);
        steady->residual_lyapunov =
            fmax(steady->residual_lyapunov, packed->out[OUT_RESIDUAL_LYAPUNOV][b]);
    }
    steady->loss_prior = steady->loss_kalman + sum(be, steady->variances);
    if (!isfinite(steady->loss_prior))
        fail(be->error, C3L_INACCURATE, "the loss overflows float64; rescale the units");
}

void solve_blocks(backend *be, const c3l_options *options, c3l_steady *steady) {
    model system = steady->system->model;
    matrix weight = steady->system->weight;
    int64_t d = system.C.cols;
    int64_t m = system.C.rows;
    size_t side = (size_t)(d > m ? d : m);
    packing packed = {.blocks = steady->blocks,
                      .whole = allocate_object(be->context, side * side * sizeof(double))};
    packed.mode_ranks = allocate_object(be->context, (size_t)d * sizeof(int32_t));
    if (packed.whole && packed.mode_ranks) {
        const matrix inputs[BATCH_INPUTS] = {system.A, system.C, system.Q,
                                             system.R, [IN_WEIGHT] = weight};
        for (batch_input input = IN_A; input < BATCH_INPUTS; input++)
            pack(be, &packed, input, inputs[input]);
        for (int i = 0; i < BATCH_OUTPUTS; i++)
            if (i != OUT_WEIGHT_ROOT || weight.data)
                packed.out[i] = allocate_packed(be, &packed, OF_OUTPUT[i]);
        solve_packed(be, packed, options);
        assemble(be, &packed, d, m, steady);
    }
    for (int i = 0; i < BATCH_INPUTS; i++)
        free(packed.in[i]);
    for (int i = 0; i < BATCH_OUTPUTS; i++)
        free(packed.out[i]);
    free(packed.mode_ranks);
    free(packed.whole);
}
