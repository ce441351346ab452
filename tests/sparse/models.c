#include "sparse/models.h"

static dense tridiagonal(int64_t n, double below, double middle, double above) {
    dense T = dense_scaled(middle, dense_identity(n));
    for (int64_t i = 1; i < n; i++) {
        AT(T, i, i - 1) = below;
        AT(T, i - 1, i) = above;
    }
    return T;
}

static dense kronecker(dense A, dense B) {
    dense K = dense_zeros(A.rows * B.rows, A.cols * B.cols);
    for (int64_t i = 0; i < K.rows; i++)
        for (int64_t j = 0; j < K.cols; j++)
            AT(K, i, j) = AT(A, i / B.rows, j / B.cols) * AT(B, i % B.rows, j % B.cols);
    return K;
}

static dense three_sensors(int64_t d) {
    dense C = dense_zeros(3, d);
    AT(C, 0, d / 7) = AT(C, 1, 2 * d / 5) = AT(C, 2, 7 * d / 9) = 1;
    return C;
}

sample heat_sample(int64_t side, double wind) {
    double h = 1 / (double)(side + 1);
    dense M = tridiagonal(side, h / 6, 4 * h / 6, h / 6);
    dense K = tridiagonal(side, 1 / h + wind / 2, -2 / h, 1 / h - wind / 2);
    dense E = kronecker(M, M);
    return (sample){dense_sum(kronecker(K, M), 1, kronecker(M, K)),
                    three_sensors(side * side),
                    E,
                    dense_scaled(1e-2, dense_identity(3)),
                    E,
                    .weight = E,
                    .step = 1e-3};
}

sample structure_sample(int64_t masses) {
    int64_t d = 2 * masses;
    dense K = tridiagonal(masses, 100, -200, 100);
    sample made = {dense_zeros(d, d), three_sensors(d),
                   dense_identity(2), dense_scaled(1e-2, dense_identity(3)),
                   dense_identity(d), dense_zeros(d, 2),
                   .step = 0.1};
    put_block(dense_identity(masses), made.A, 0, masses);
    put_block(K, made.A, masses, 0);
    put_block(dense_sum(dense_scaled(0.05, K), -0.05, dense_identity(masses)), made.A, masses,
              masses);
    for (int64_t i = masses; i < d; i++)
        AT(made.E, i, i) = 1 + 0.5 * sin((double)i);
    AT(made.G, masses + masses / 3, 0) = AT(made.G, d - 2, 1) = 1;
    return made;
}

sample network_sample(int64_t nodes) {
    uint64_t seed = 1;
    sample made = {dense_scaled(0.45, dense_identity(nodes)), dense_gaussian(3, nodes, &seed),
                   dense_identity(nodes), .R = dense_identity(3)};
    for (int64_t k = 0; k < 3 * nodes; k++)
        AT(made.A, k / 3, (int64_t)(random_uniform(&seed) * (double)nodes)) += 0.15;
    return made;
}

void set_sparse(c3l_model *model, const char *name, dense X) {
    int64_t count = 0;
    dense values = dense_zeros(X.rows, X.cols), indices = dense_zeros(X.rows, X.cols);
    int32_t *rows = (int32_t *)indices.at, *columns = rows + X.rows * X.cols;
    for (int64_t k = 0; k < X.rows * X.cols; k++)
        if (X.at[k] != 0) {
            rows[count] = (int32_t)(k / X.cols);
            columns[count] = (int32_t)(k % X.cols);
            values.at[count++] = X.at[k];
        }
    c3l_array list = c3l_array_vector(values.at, count);
    assert_done(c3l_model_set_sparse(model, name, X.rows, X.cols, C3L_COORDINATES, 0,
                                     c3l_array_with_data(list, rows, C3L_INT32),
                                     c3l_array_with_data(list, columns, C3L_INT32), list));
}

c3l_model *model_of(sample given, bool is_sparse) {
    const char *const names[] = {"A", "C", "Q", "R", "descriptor", "noise_input", "weight"};
    const dense terms[] = {given.A, given.C, given.Q, given.R, given.E, given.G, given.weight};
    c3l_model *model = NULL;
    assert_done(c3l_model_create(context, &model));
    for (int i = 0; i < 7; i++)
        if (terms[i].at && is_sparse)
            set_sparse(model, names[i], terms[i]);
        else if (terms[i].at)
            assert_done(c3l_model_set_array(model, names[i], dense_view(terms[i])));
    if (given.step > 0)
        assert_done(c3l_model_set_array(model, "sample_every",
                                        c3l_array_scalar(dense_of(1, 1, &given.step).at)));
    return model;
}

c3l_system *system_from(c3l_model *model) {
    c3l_system *system = NULL;
    assert_done(c3l_system_create_from_model(model, &system));
    c3l_model_destroy(model);
    return system;
}

c3l_status try_model(c3l_model *model, const char *option, c3l_steady **steady) {
    c3l_system *system = NULL;
    c3l_options *options = NULL;
    assert_done(c3l_options_create(context, &options));
    if (option)
        assert_done(c3l_options_set_number(options, option, 1));
    c3l_status status = c3l_system_create_from_model(model, &system);
    c3l_model_destroy(model);
    status = status == C3L_OK ? c3l_steady_solve(system, options, steady) : status;
    c3l_options_destroy(options);
    c3l_system_destroy(system);
    return status;
}

c3l_steady *solve_model(c3l_model *model, const char *option) {
    c3l_steady *steady = NULL;
    assert_done(try_model(model, option, &steady));
    return steady;
}

const char *method_of(const c3l_steady *steady) {
    const char *method = NULL;
    assert_done(c3l_steady_get_text(steady, "method", &method));
    return method;
}

void expect_agreement(c3l_steady *reduced, sample given) {
    c3l_steady *whole = solve_model(model_of(given, false), "dense");
    cr_expect_str_eq(method_of(reduced), "sparse");
    for (int nats = 1; nats <= 16; nats *= 4)
        expect_near(bound_number(bound_of(reduced, nats), "loss_excess"),
                    bound_number(bound_of(whole, nats), "loss_excess"), 1e-7);
    double error = steady_number(reduced, "loss_stderr");
    double loss = steady_number(whole, "loss_kalman");
    cr_expect_eq(error == 0, given.G.at && given.G.cols <= 128);
    cr_expect_leq(error, (given.A.rows < 40 ? 0.3 : 0.1) * loss);
    cr_expect_leq(fabs(steady_number(reduced, "loss_kalman") - loss), 4 * error + 1e-7 * loss);
    c3l_steady_destroy(whole);
    c3l_steady_destroy(reduced);
}

void expect_sparse_agreement(sample given) {
    expect_agreement(solve_model(model_of(given, true), "sparse"), given);
}
