#include "equations/dense/smith.h"

/* X += A X B', where an absent B is A and X is symmetric. */
static void add_image(backend *be, matrix A, matrix B, matrix spare, matrix X) {
    gemm(be, 1, A, X, 0, spare);
    (B.data ? gemm : gemm_symmetric)(be, 1, spare, transposed(B.data ? B : A), 1, X);
}

/* X = Z Z', where Z is the first `rank` columns of `columns`. With few outputs the first sums have
 * a low rank, and their factor is cheaper. */
typedef struct low_rank {
    matrix columns;
    int64_t rank;
} low_rank;

static low_rank start_low_rank(backend *be, matrix factor) {
    if (!factor.data || 2 * factor.cols > factor.rows)
        return (low_rank){no_matrix(), 1};
    low_rank made = {scratch(be, factor.rows, factor.rows), factor.cols};
    copy(be, factor, columns(made.columns, 0, made.rank));
    return made;
}

/* Z = [Z, A Z], if that fits. */
static bool add_low_rank_image(backend *be, matrix A, low_rank *Z, matrix X) {
    if (2 * Z->rank > Z->columns.cols)
        return false;
    matrix image = columns(Z->columns, Z->rank, Z->rank);
    gemm(be, 1, A, columns(Z->columns, 0, Z->rank), 0, image);
    gemm_symmetric(be, 1, image, transposed(image), 1, X);
    Z->rank *= 2;
    return true;
}

static void square(backend *be, matrix *A, matrix *spare) {
    gemm(be, 1, *A, *A, 0, *spare);
    swap(A, spare);
}

doubling smith_sum(backend *be, stein equation, matrix X) {
    int64_t start = mark(be);
    bool symmetric = !equation.B.data;
    bool measured = symmetric && !equation.scale.size.data;
    matrix A = scratch_copy(be, equation.A), A_spare = scratch_like(be, A);
    matrix B = scratch_copy(be, equation.B), B_spare = scratch_like(be, B);
    matrix AX = symmetric ? no_matrix() : scratch_like(be, X);
    units scale = measured ? scratch_units(be, A.rows) : equation.scale;
    low_rank Z = start_low_rank(be, equation.factor);
    doubling run = {.phase = equation.phase};
    for (;;) {
        if (!add_low_rank_image(be, A, &Z, X))
            add_image(be, A, B, symmetric ? A_spare : AX, X);
        if (measured)
            measure_units(be, X, scale);
        double size = symmetric ? scaled_norm(be, scale.inverse, A, scale.size)
                                : sqrt(norm(be, A)) * sqrt(norm(be, B));
        if (!doubling_continues(be, &run, size, X.rows < X.cols ? X.rows : X.cols))
            break;
        run.converged = size <= sqrt(VANISHED) && (!symmetric || norm(be, A) <= sqrt(VANISHED));
        if (run.converged)
            break;
        square(be, &A, &A_spare);
        square(be, &B, &B_spare);
    }
    release_to(be, start);
    return run;
}

powers powers_of(backend *be, matrix A, int most, double negligible) {
    const double hopeless = 1e40;
    powers all = {.negligible = negligible};
    while (all.count < most && !all.vanish) {
        matrix power =
            all.count == 0 ? A : product(be, all.of[all.count - 1], all.of[all.count - 1]);
        double size = norm(be, power);
        if (!(size < hopeless))
            break;
        all.of[all.count] = power;
        all.size[all.count++] = size;
        all.vanish = size * size <= negligible;
    }
    return all;
}

static matrix power_at(const powers *A, int k, bool adjoint) {
    return !A ? no_matrix() : adjoint ? transposed(A->of[k]) : A->of[k];
}

void smith_sum_powers(backend *be, const powers *A, const powers *B, bool adjoint, matrix X) {
    const powers *right = B ? B : A;
    matrix spare = scratch_like(be, X);
    for (int k = 0;
         k < A->count && k < right->count && A->size[k] * right->size[k] > right->negligible; k++)
        add_image(be, power_at(A, k, adjoint), power_at(B, k, adjoint), spare, X);
    discard(be, spare);
}
