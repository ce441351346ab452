#include "equations/dense/cayley.h"

#include <float.h>

/* The spectral radius to within a small factor, from the growth of M^k v. The first steps are left
 * out, since they reflect the states' units. */
static double growth_rate(backend *be, matrix M) {
    enum { SETTLING_STEPS = 4, COUNTED_STEPS = 8 };
    int64_t start = mark(be);
    matrix v = scratch(be, M.rows, 1), image = scratch_like(be, v);
    /* Uneven entries, as a constant vector is often an eigenvector. */
    fill(be, 1, v);
    for (int64_t rows = M.rows; rows > 0; rows = rows * 2 / 3)
        affine(be, -0.83, top_rows(v, rows), 0.3, top_rows(v, rows));
    double rate = 1;
    for (int step = -SETTLING_STEPS; step < COUNTED_STEPS && rate > 0; step++) {
        gemm(be, 1, M, v, 0, image);
        double growth = norm(be, image);
        scale_into(be, 1 / growth, image, v);
        if (step >= 0 || growth == 0)
            rate *= pow(growth, 1.0 / COUNTED_STEPS);
    }
    release_to(be, start);
    return rate;
}

/* inverse = (M - pole I)^-1 */
static bool resolvent(backend *be, matrix M, double pole, matrix inverse) {
    matrix shifted = scratch_copy(be, M);
    add_identity(be, -pole, shifted);
    set_identity(be, inverse);
    bool exists = solve(be, shifted, inverse);
    discard(be, shifted);
    return exists;
}

/* sqrt(fastest * slowest) over M's eigenvalues, with which both ends of the spectrum take the same
 * number of doublings. The odd factor keeps the pole off an unstable eigenvalue of that size. */
static double choose_pole(backend *be, matrix M, matrix spare) {
    const double odd = 1.0905;
    double fastest = growth_rate(be, M);
    double slowest = resolvent(be, M, 0, spare) ? 1 / growth_rate(be, spare) : 0;
    double pole = slowest > 0 ? sqrt(fastest) * sqrt(slowest) : fastest;
    return pole > 0 ? odd * pole : 1;
}

/* With N = (A - pole I)^-1, the transition is I + 2 pole N and the right side 2 pole N Q N'. */
doubling cayley_sum(backend *be, stein equation, matrix X) {
    int64_t start = mark(be);
    matrix N = scratch_like(be, equation.A);
    double pole = choose_pole(be, equation.A, N);
    doubling run = {0};
    if (resolvent(be, equation.A, pole, N)) {
        scale(be, 2 * pole, N);
        matrix NX = product(be, N, X);
        (equation.B.data ? gemm : gemm_symmetric)(be, 0.5 / pole, NX, transposed(N), 0, X);
        discard(be, NX);
        add_identity(be, 1, N);
        equation.A = N;
        equation.B = equation.B.data ? N : no_matrix();
        run = smith_sum(be, equation, X);
    }
    run.pole = pole;
    release_to(be, start);
    return run;
}

static matrix quarter(matrix M, int row, int col) {
    int64_t d = M.rows / 2;
    return block(M, row * d, col * d, d, d);
}

/* The Hamiltonian [A -G; -H -A'] has the closed loop's eigenvalues and their negatives. With its
 * second block column negated and the pole taken off, 2 pole times its inverse is the new
 * [A - I, -G; H, A' - I]. Inverting it whole is safe even if the pole is an eigenvalue of A. */
double cayley_transform(backend *be, triple t) {
    int64_t start = mark(be);
    int64_t d = t.A.rows;
    double unit = sqrt(norm(be, t.H)) / sqrt(norm(be, t.G)); /* of X: it makes G and H alike */
    unit = isnormal(unit) ? exp2(logb(unit)) : 1;
    matrix M = scratch(be, 2 * d, 2 * d), inverse = scratch_like(be, M);
    copy(be, t.A, quarter(M, 0, 0));
    scale_into(be, -unit, t.G, quarter(M, 0, 1));
    scale_into(be, -1 / unit, t.H, quarter(M, 1, 0));
    scale_into(be, -1, transposed(t.A), quarter(M, 1, 1));
    double pole = choose_pole(be, M, inverse);
    scale(be, -1, columns(M, d, d));
    if (!resolvent(be, M, pole, inverse))
        pole = NAN;
    scale_into(be, 2 * pole, quarter(inverse, 0, 0), t.A);
    add_identity(be, 1, t.A);
    scale_into(be, -2 * pole / unit, quarter(inverse, 0, 1), t.G);
    scale_into(be, 2 * pole * unit, quarter(inverse, 1, 0), t.H);
    symmetrize(be, t.G);
    symmetrize(be, t.H);
    release_to(be, start);
    return pole;
}

/* The transform multiplies a residual by 2 pole / |pole - s|^2, which is at most 2 / pole. The
 * residual's own round-off is that of AX. */
double cayley_residual(doubling run, double residual, double A_size, int64_t states) {
    return 2 * (residual + DBL_EPSILON * A_size / sqrt((double)states)) / run.pole;
}
