/* The calls of <c3l/sparse.h>. They check what they can without reading an entry. */
#include "model/given.h"

/* The shape of an operator. Anything that read it as an array would refuse it. */
static c3l_array shape_only(int64_t rows, int64_t columns, c3l_type type) {
    static const union {
        double wide;
        float narrow;
    } unread[] = {{.wide = NAN}, {.narrow = NAN}};
    bool is_narrow = type == C3L_FLOAT32;
    return (c3l_array){&unread[is_narrow], is_narrow ? C3L_FLOAT32 : C3L_FLOAT64, .rank = 2,
                       .shape = {rows, columns}};
}

static bool require_matrix_term(c3l_context *context, term_id term, c3l_array shape) {
    const char *name = TERMS[term].name;
    if (TERMS[term].rows == AXIS_ONE)
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s is a number; give it as an array", name);
    return array_as_tall(context, name, VECTOR_IS_COLUMN, &shape);
}

static void require_vector(c3l_context *context, const char *name, const char *what,
                           c3l_array vector, int64_t length, bool holds_indices) {
    bool has_type =
        vector.type <= C3L_INT32 && vector.type >= (holds_indices ? C3L_INT64 : C3L_FLOAT64);
    if (vector.rank != 1 || vector.memory != C3L_HOST || !has_type || length < 0 ||
        (!vector.data && length > 0))
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s's %s must be a vector%s in host memory", name, what,
                      holds_indices ? " of int32 or int64" : "");
    else if (vector.shape[0] != length)
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s's %s has %lld entries; this layout needs %lld", name, what,
                      (long long)vector.shape[0], (long long)length);
}

c3l_status c3l_model_set_sparse(c3l_model *model, const char *name, int64_t rows, int64_t columns,
                                c3l_sparse_layout layout, int64_t base, c3l_array row_indices,
                                c3l_array column_indices, c3l_array values) {
    term_id term = find_term(model, name);
    if (term == TERM_COUNT)
        return C3L_INVALID_ARGUMENT;
    c3l_context *context = model->context;
    c3l_array shape = shape_only(rows, columns, (c3l_type)values.type);
    if (!require_matrix_term(context, term, shape))
        return call_end(context);
    if ((unsigned)layout > C3L_COORDINATES || (base != 0 && base != 1))
        FAIL_ARGUMENT(&context->error, name, C3L_INVALID_ARGUMENT,
                      "%s needs a c3l_sparse_layout, and a base of 0 or 1", name);
    int64_t count = values.shape[0];
    require_vector(context, name, "values", values, count, false);
    require_vector(context, name, "row_indices", row_indices,
                   layout == C3L_COMPRESSED_ROWS ? rows + 1 : count, true);
    require_vector(context, name, "column_indices", column_indices,
                   layout == C3L_COMPRESSED_COLUMNS ? columns + 1 : count, true);
    if (context->error.status == C3L_OK) {
        model->terms[term] = shape;
        model->operators[term] =
            (given_operator){true, .sparse = {layout, base, row_indices, column_indices, values}};
    }
    return call_end(context);
}

static bool require_memory_kind(c3l_context *context, c3l_memory memory) {
    if (memory != C3L_HOST && memory != C3L_CUDA)
        fail(&context->error, C3L_INVALID_ARGUMENT, "memory must be C3L_HOST or C3L_CUDA");
    return context->error.status == C3L_OK;
}

c3l_status c3l_model_set_operator(c3l_model *model, const char *name, int64_t rows, int64_t columns,
                                  c3l_memory memory, c3l_multiply multiply, void *user_data) {
    term_id term = find_term(model, name);
    if (term == TERM_COUNT)
        return C3L_INVALID_ARGUMENT;
    c3l_array shape = shape_only(rows, columns, C3L_FLOAT64);
    if (!multiply)
        require_pointer(model->context, NULL, "multiply");
    if (require_matrix_term(model->context, term, shape) &&
        require_memory_kind(model->context, memory)) {
        model->terms[term] = shape;
        model->operators[term] = (given_operator){.callback = {multiply, user_data, memory}};
    }
    return call_end(model->context);
}

c3l_status c3l_model_set_solver(c3l_model *model, c3l_memory memory, c3l_shifted_solve solver,
                                void *user_data) {
    if (!model)
        return C3L_INVALID_ARGUMENT;
    if (call_open(model->context) == C3L_OK && require_memory_kind(model->context, memory))
        model->solver = (solve_callback){solver, user_data, memory};
    return call_end(model->context);
}

c3l_status c3l_model_set_part(c3l_model *model, int64_t first_state, c3l_reduce reduce,
                              void *user_data) {
    if (!model)
        return C3L_INVALID_ARGUMENT;
    if (call_open(model->context) == C3L_OK && (first_state < 0 || (first_state > 0 && !reduce)))
        fail(&model->context->error, C3L_INVALID_ARGUMENT,
             "first_state must be 0 or more, and needs a reduce unless it is 0");
    if (model->context->error.status == C3L_OK) {
        model->parts = (collective){reduce, user_data, false};
        model->first_state = first_state;
    }
    return call_end(model->context);
}
