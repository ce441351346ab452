#include "batch/inputs.h"

#include "model/covariance.h"

static const char *input_name(const batch *work, batch_input input) {
    static const char *const OF_MATRICES[] = {"A", "C", "Q", "R", "S", "loss_weight", "weight"};
    static const char *const OF_SCALARS[] = {"a", "c", "q", "r", "S", "loss_weight", "weight"};
    if (work->kind == BATCH_DARE && input == IN_C)
        return "B";
    return (work->kind == BATCH_SCALARS ? OF_SCALARS : OF_MATRICES)[input];
}

static bool measure_scalars(c3l_context *context, batch *work, item_count *count) {
    work->states = work->outputs = 1;
    for (batch_input input = IN_A; input <= IN_R; input++)
        if (!numbers_as_stack(context, input_name(work, input), count, &work->in[input]))
            return false;
    return true;
}

/* One number and a diagonal stand for a square matrix, in a stack too. */
static bool measure_square(c3l_context *context, const batch *work, batch_input input, int64_t n,
                           item_count *count) {
    c3l_array item;
    const char *name = input_name(work, input);
    return input_item(context, name, work->in[input], VECTOR_IS_COLUMN, count, &item) &&
           (is_abbreviated(item, n) || require_square_shape(context, name, item, n));
}

/* C is m x d; B and S are d x m. A shared one is given rank 2. */
static bool measure_side(c3l_context *context, batch *work, batch_input input, item_count *count) {
    int64_t d = work->states;
    bool control = work->kind == BATCH_DARE;
    const char *name = input_name(work, input);
    c3l_array item;
    if (!input_item(context, name, work->in[input],
                    control == (d == 1) ? VECTOR_IS_ROW : VECTOR_IS_COLUMN, count, &item))
        return false;
    if (work->in[input].rank != 3)
        work->in[input] = item;
    if (input == IN_C)
        work->outputs = item.shape[control];
    return require_shape(context, name, item, control ? d : work->outputs,
                         control ? work->outputs : d, input == IN_C ? "to match A" : "to match B");
}

static bool measure_matrices(c3l_context *context, batch *work, item_count *count) {
    c3l_array A;
    if (!input_item(context, "A", work->in[IN_A], VECTOR_IS_COLUMN, count, &A) ||
        !array_as_square(context, "A", &A))
        return false;
    if (work->in[IN_A].rank != 3)
        work->in[IN_A] = A;
    work->states = A.shape[0];
    if (!measure_square(context, work, IN_Q, work->states, count))
        return false;
    return work->kind == BATCH_LYAPUNOV ||
           (measure_side(context, work, IN_C, count) &&
            measure_square(context, work, IN_R, work->outputs, count) &&
            (is_none(work->in[IN_S]) || measure_side(context, work, IN_S, count)));
}

bool measure_batch(c3l_context *context, batch *work) {
    item_count count = {1, NULL};
    c3l_array *loss_weight = &work->in[IN_LOSS_WEIGHT];
    bool fits =
        (work->kind == BATCH_SCALARS ? measure_scalars : measure_matrices)(context, work, &count) &&
        (is_none(*loss_weight) || numbers_as_stack(context, "loss_weight", &count, loss_weight));
    work->count = count.items;
    return fits;
}

job batch_job(const batch *work) {
    double n = (double)largest_side(work);
    double each = work->kind == BATCH_SCALARS ? 50 : 200 * n * n * n + 200;
    job sized = {
        .rows = work->count, .cols = largest_side(work), .flops = (double)work->count * each};
    sized.doubles = 5 * n * n;
    return sized;
}

static matrix load_shared(backend *be, const batch *work, batch_input input) {
    const char *name = input_name(work, input);
    c3l_array from = work->in[input];
    if (input != IN_Q && input != IN_R)
        return scratch_finite(be, name, from);
    int64_t n = input == IN_Q ? work->states : work->outputs;
    matrix square = scratch(be, n, n);
    if (work->kind == BATCH_LYAPUNOV)
        load_square(be, name, from, &square);
    else
        (work->kind == BATCH_DARE ? load_symmetric : load_covariance)(be, name, from,
                                                                      rounding_of(from), &square);
    return square;
}

void load_shared_inputs(backend *be, batch *work) {
    for (batch_input input = IN_A; input < BATCH_INPUTS; input++) {
        c3l_array *array = &work->in[input];
        if (is_none(*array) || !within_reach(be, input_name(work, input), *array))
            continue;
        if (array->rank != 3)
            *array = shared_stack(be, load_shared(be, work, input), work->count);
        array->shape[0] = work->count;
    }
    if (work->kind == BATCH_DARE && !failed(be))
        work->in[IN_C] = transposed_array(work->in[IN_C]);
}
