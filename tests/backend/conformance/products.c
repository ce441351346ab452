/* gemm, gemm_symmetric and gemm_pair. */
#include "fixture.h"

#include "linalg/algebra.h"

TestSuite(products, .init = enter_backend, .fini = leave_backend);

typedef void gemm_form(backend *, double, matrix, matrix, double, matrix);

typedef struct operands {
    dense product, C; /* the product of the two below, and what to add it to */
    matrix A, B;
} operands;

/* With beta = 0, C starts as NaN, which must not be read. */
static dense check_product(gemm_form *multiply, operands given, double beta) {
    dense start = beta == 0 ? filled(given.C.rows, given.C.cols, NAN) : given.C;
    matrix C = put(start, PADDED_COLUMNS);
    multiply(be, -1.5, given.A, given.B, beta, C);
    dense result = get(C);
    assert_near(result, dense_sum(dense_scaled(beta, given.C), -1.5, given.product), 1e-14);
    return result;
}

Test(products, gemm_takes_either_order_of_each_operand) {
    const int64_t sizes[][3] = {{1, 1, 1}, {7, 1, 5},    {1, 9, 4},
                                {6, 5, 1}, {33, 17, 65}, {190, 131, 97}};
    for (size_t s = 0; s < COUNT(sizes); s++) {
        dense A = gaussian(sizes[s][0], sizes[s][2]);
        dense B = gaussian(sizes[s][2], sizes[s][1]);
        operands given = {.product = dense_product(A, B), .C = gaussian(A.rows, B.cols)};
        for (size_t mix = 0; mix < 4; mix++) {
            given.A = put(A, MATRIX_LAYOUTS[mix % 2]);
            given.B = put(B, MATRIX_LAYOUTS[mix / 2]);
            check_product(be->ops->gemm, given, 0);
            check_product(be->ops->gemm, given, 0.5);
        }
    }
}

static void check_symmetric_product(operands given, double beta) {
    dense result = check_product(be->ops->gemm_symmetric, given, beta);
    assert_near(result, dense_transpose(result), 0);
}

static dense symmetric(int64_t n) {
    dense A = gaussian(n, n);
    return dense_sum(A, 1, dense_transpose(A));
}

static const shape FACTOR_SHAPES[] = {{1, 1}, {1, 6}, {9, 1}, {33, 50}, {171, 20}, {341, 7}};

Test(products, gemm_symmetric_multiplies_a_matrix_by_its_own_transpose) {
    for (size_t s = 0; s < COUNT(FACTOR_SHAPES); s++)
        for (size_t l = 0; l < BLAS_LAYOUT_COUNT; l++) {
            dense A = gaussian(FACTOR_SHAPES[s].rows, FACTOR_SHAPES[s].cols);
            matrix held = put(A, MATRIX_LAYOUTS[l]);
            operands given = {dense_product(A, dense_transpose(A)), symmetric(A.rows), held,
                              transposed(held)};
            check_symmetric_product(given, 0);
            check_symmetric_product(given, 0.5);
        }
}

/* (F X) F', for a symmetric X. */
static operands congruence_operands(shape size, layout of_A, layout of_B) {
    dense F = gaussian(size.rows, size.cols);
    dense A = dense_product(F, dense_covariance(size.cols, &seed));
    dense B = dense_transpose(F);
    return (operands){dense_product(A, B), symmetric(size.rows), put(A, of_A), put(B, of_B)};
}

Test(products, gemm_symmetric_multiplies_different_factors) {
    for (size_t s = 0; s < COUNT(FACTOR_SHAPES); s++)
        for (size_t mix = 0; mix < 4; mix++) {
            operands given = congruence_operands(FACTOR_SHAPES[s], MATRIX_LAYOUTS[mix % 2],
                                                 MATRIX_LAYOUTS[mix / 2]);
            check_symmetric_product(given, 0);
            check_symmetric_product(given, 0.5);
        }
}

Test(products, gemm_symmetric_joins_its_panels) {
    check_symmetric_product(congruence_operands((shape){1031, 3}, PADDED_COLUMNS, PADDED_ROWS), 1);
    check_symmetric_product(congruence_operands((shape){531, 3}, PADDED_ROWS, PADDED_COLUMNS), 0);
}

/* Both read what is queued just before them, and what follows overwrites that and reads both. */
Test(products, gemm_pair_keeps_its_place_among_other_work) {
    dense F = gaussian(70, 33);
    dense G = gaussian(33, 70);
    matrix A = put(F, PADDED_COLUMNS);
    matrix B = put(G, PADDED_ROWS);
    matrix square = put(filled(70, 70, NAN), PADDED_COLUMNS);
    matrix other = put(filled(70, 70, NAN), PADDED_COLUMNS);
    scale(be, 2, A);
    gemm_pair(be, (gemm_call){SYMMETRIC_PRODUCT, 1, A, transposed(A), 0, square},
              (gemm_call){GENERAL_PRODUCT, -1, A, B, 0, other});
    fill(be, NAN, A);
    add(be, 1, square, other);

    dense expected = dense_scaled(4, dense_product(F, dense_transpose(F)));
    assert_near(get(square), expected, 1e-14);
    assert_near(get(other), dense_sum(expected, -2, dense_product(F, G)), 1e-14);
}
