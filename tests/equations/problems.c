#include "problems.h"

static c3l_array viewed(dense A, int64_t items) {
    c3l_array view = dense_view(A);
    view.shape[0] /= items;
    return items == 1 ? view : c3l_array_stack(view, items, A.rows * A.cols / items);
}

static c3l_model *model_of(problem posed, int64_t items) {
    c3l_model *model = NULL;
    c3l_array A = dense_view(posed.p.A);
    assert_done(c3l_model_create(context, &model));
    assert_done(c3l_model_set_array(model, "A", items == 1 ? A : c3l_array_stack(A, items, 0)));
    assert_done(
        c3l_model_set_array(model, posed.kind == KALMAN ? "C" : "B", dense_view(posed.p.C)));
    assert_done(c3l_model_set_array(model, "Q", dense_view(posed.p.Q)));
    assert_done(c3l_model_set_array(model, "R", dense_view(posed.p.R)));
    if (posed.S.at)
        assert_done(c3l_model_set_array(model, "cross_covariance", dense_view(posed.S)));
    return model;
}

static solution solve_items(problem posed, int64_t items) {
    int64_t d = posed.p.A.rows, m = posed.p.R.rows;
    solution found = {.X = dense_zeros(items * d, d)};
    found.gain = posed.kind == KALMAN ? dense_zeros(items * d, m) : dense_zeros(items * m, d);
    double flags[2] = {NAN, NAN};
    c3l_array X = viewed(found.X, items), gain = viewed(found.gain, items), none = c3l_array_none();
    c3l_array marginal = items == 1 ? c3l_array_scalar(flags) : c3l_array_vector(flags, items);
    c3l_model *model = model_of(posed, items);
    if (posed.kind == KALMAN)
        found.status =
            c3l_model_solve_kalman(model, NULL, X, none, none, gain, none, none, marginal, none);
    else
        found.status = (posed.kind == DARE ? c3l_model_solve_dare : c3l_model_solve_care)(
            model, NULL, X, gain, none, marginal, none);
    c3l_model_destroy(model);
    found.X.rows /= items;
    found.gain.rows /= items;
    found.marginal = flags[0];
    return found;
}

solution solve_one(problem posed) {
    return solve_items(posed, 1);
}

solution solve_stacked(problem posed) {
    return solve_items(posed, 2);
}

dense joined(dense A, dense B) {
    dense both = dense_zeros(A.rows + B.rows, A.cols + B.cols);
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        AT(both, i / A.cols, i % A.cols) = A.at[i];
    for (int64_t i = 0; i < B.rows * B.cols; i++)
        AT(both, A.rows + i / B.cols, A.cols + i % B.cols) = B.at[i];
    return both;
}

dense symmetric_part(dense A) {
    return dense_scaled(0.5, dense_sum(A, 1, dense_transpose(A)));
}

coordinates draw_coordinates(int64_t d, bool rotated, double decades, uint64_t *seed) {
    dense V = rotated ? dense_rotation(d, seed) : dense_identity(d);
    dense inverse = dense_transpose(V);
    for (int64_t i = 0; i < d; i++) {
        double unit = pow(10, decades * (2 * random_uniform(seed) - 1));
        for (int64_t j = 0; j < d; j++) {
            AT(V, i, j) *= unit;
            AT(inverse, j, i) /= unit;
        }
    }
    return (coordinates){V, inverse};
}
