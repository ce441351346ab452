#include "equations/dense/whitening.h"

#include "equations/dense/stein.h"
#include "linalg/roots.h"

/* A stage takes out about this much of the variance's growth, so that float64 can follow it. */
static const double STAGE_GROWTH = 1e4;
enum { MOST_STAGES = 20, LONGEST_HORIZON = 44 /* doublings */ };

/* The equation in the coordinates T^-1 theta. */
typedef struct transformed {
    double_double A, Q, T;
} transformed;

typedef enum stage { SETTLED, GROWING, ENDLESS } stage;

/* S = the sum of A^k (Q + floor I) A'^k, for as many terms as a stage can take. The floor reaches
 * the directions that Q leaves out. */
static stage sum_for_stage(backend *be, transformed e, double floor, matrix S) {
    matrix power = scratch_copy(be, e.A.high), spare = scratch_like(be, power);
    copy(be, e.Q.high, S);
    add_identity(be, floor, S);
    for (int step = 0; step < LONGEST_HORIZON && isfinite(norm(be, power)); step++) {
        gemm(be, 1, power, S, 0, spare);
        gemm_symmetric(be, 1, spare, transposed(power), 1, S);
        if (largest_magnitude(be, S) > STAGE_GROWTH)
            return GROWING;
        if (norm(be, power) < 0.1)
            return SETTLED;
        gemm(be, 1, power, power, 0, spare);
        swap(&power, &spare);
    }
    return ENDLESS;
}

/* Any L will do, as long as the change of coordinates by it is exact. */
static void change_coordinates(backend *be, matrix L, transformed e) {
    matrix inverse = triangular_inverse(be, L);
    dd_assign(be, dd_fine_product(be, e.T, exactly(L)), e.T);
    dd_assign(be, dd_fine_product(be, e.A, exactly(L)), e.A);
    dd_divide(be, L, inverse, e.A);
    dd_divide(be, L, inverse, e.Q);
    dd_divide(be, L, inverse, dd_transposed(e.Q));
}

static bool whiten(backend *be, transformed e, double floor) {
    stage state = GROWING;
    for (int count = 0; state == GROWING && count < MOST_STAGES; count++) {
        int64_t start = mark(be);
        matrix S = scratch_like(be, e.A.high);
        state = sum_for_stage(be, e, floor, S);
        add_identity(be, 1, S);
        if (state != ENDLESS)
            change_coordinates(be, triangular_root(be, S, 1e-14), e);
        release_to(be, start);
    }
    return state == SETTLED;
}

/* Each correction has a few digits, and they add up to all that two float64s hold. */
static bool solve_core(backend *be, transformed e, double_double X) {
    enum { MOST_PASSES = 6 };
    const double few_digits = 1e-5, last_digit = 1e-26;
    matrix correction = scratch_like(be, X.high), ones = scratch(be, X.high.rows, 1);
    double_double E = dd_copy(be, X.high);
    fill(be, 1, ones);
    stein step = {.A = e.A.high, .Q = E.high, .phase = "refining", .scale = {ones, ones}};
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        int64_t start = mark(be);
        dd_assign(be, e.Q, E);
        dd_add(be, -1, X.high, E);
        dd_add(be, -1, X.low, E);
        dd_add_fine_product(be, 1, dd_fine_product(be, e.A, X), dd_transposed(e.A), E);
        release_to(be, start);
        symmetrize(be, E.high);
        if (stein_solve(be, step, few_digits, correction).outcome != SOLVED)
            return false;
        dd_add(be, 1, correction, X);
        if (norm(be, correction) <= last_digit * norm(be, X.high))
            break;
    }
    return true;
}

bool solve_whitened(backend *be, matrix A, matrix Q, matrix deviations, int variant, whitened *X) {
    const double floor = 1e-6;
    matrix sizes = scratch_like(be, deviations);
    *X = (whitened){dd_zeros(be, A.rows, A.rows), dd_zeros(be, A.rows, A.rows)};
    int64_t start = mark(be);
    transformed e = {dd_copy(be, A), dd_copy(be, Q), X->T};
    powers_of_two_above(be, deviations, sizes);
    scale(be, exp2(variant), sizes);
    copy(be, sizes, diagonal(e.T.high));
    divide_rows(be, e.A.high, sizes, e.A.high);
    scale_columns(be, e.A.high, sizes, e.A.high);
    divide_rows(be, e.Q.high, sizes, e.Q.high);
    divide_columns(be, e.Q.high, sizes, e.Q.high);
    bool solved = whiten(be, e, floor) && solve_core(be, e, X->core);
    release_to(be, start);
    return solved;
}
