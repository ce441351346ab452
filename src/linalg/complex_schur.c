#include "linalg/complex_schur.h"

complex_matrix scratch_complex(backend *host, int64_t rows, int64_t cols) {
    matrix parts = scratch(host, 2 * rows * cols, 1);
    fill(host, 0, parts);
    return (complex_matrix){(double complex *)parts.data, rows, cols};
}

/* [first second] = [first second] [x -y*; y x*] */
static void rotate_pair(double complex x, double complex y, double complex *first,
                        double complex *second) {
    double complex held = *first;
    *first = held * x + *second * y;
    *second = *second * conj(x) - held * conj(y);
}

/* Makes the 2 x 2 block at k triangular, given its eigenvalues and the first's vector (x, y). */
static void triangularize(complex_schur form, int64_t k, double complex x, double complex y,
                          double complex first, double complex second) {
    double length = hypot(cabs(x), cabs(y));
    x = length > 0 ? x / length : 0;
    y = length > 0 ? y / length : 1;
    for (int64_t j = k; j < form.T.cols; j++)
        rotate_pair(conj(x), conj(y), &ENTRY(form.T, k, j), &ENTRY(form.T, k + 1, j));
    for (int64_t i = 0; i <= k + 1; i++)
        rotate_pair(x, y, &ENTRY(form.T, i, k), &ENTRY(form.T, i, k + 1));
    for (int64_t i = 0; i < form.V.rows; i++)
        rotate_pair(x, y, &ENTRY(form.V, i, k), &ENTRY(form.V, i, k + 1));
    ENTRY(form.T, k, k) = first;
    ENTRY(form.T, k + 1, k) = 0;
    ENTRY(form.T, k + 1, k + 1) = second;
}

/* A block [a b; c a] of the real form has the eigenvalues a +- sqrt(bc), where bc < 0. */
static void split_blocks(complex_schur form) {
    for (int64_t k = 0; k + 1 < form.T.rows; k++) {
        double complex a = ENTRY(form.T, k, k), b = ENTRY(form.T, k, k + 1);
        double complex c = ENTRY(form.T, k + 1, k);
        double complex root = I * sqrt(cabs(b)) * sqrt(cabs(c));
        if (c != 0)
            triangularize(form, k, b, root, a + root, a - root);
    }
}

complex_schur complex_schur_decompose(backend *host, matrix A, double shift) {
    int64_t d = A.rows;
    complex_schur form = {scratch_complex(host, d, d), scratch_complex(host, d, d),
                          scratch(host, d, 1).data, (int64_t *)scratch(host, d, 1).data, NAN};
    int64_t start = mark(host);
    matrix shifted = scratch_copy(host, A);
    add_identity(host, shift, shifted);
    schur_form real = schur_decompose(host, shifted);
    add_identity(host, -shift, real.T);
    if (!failed(host) && isfinite(real.radius)) {
        /* The real form's V is an orthogonal matrix with its rows scaled by the units. */
        for (int64_t i = 0; i < d; i++) {
            form.units[i] = exp2(round(log2(norm(host, block(real.V, i, 0, 1, d)))));
            for (int64_t j = 0; j < d; j++) {
                ENTRY(form.T, i, j) = *host_entry(real.T, i, j);
                ENTRY(form.V, i, j) = *host_entry(real.V, i, j) / form.units[i];
            }
        }
        split_blocks(form);
        form.size = norm(host, real.T) + fabs(shift);
    }
    release_to(host, start);
    return form;
}

static void exchange(complex_schur form, int64_t k) {
    double complex first = ENTRY(form.T, k, k), second = ENTRY(form.T, k + 1, k + 1);
    triangularize(form, k, ENTRY(form.T, k, k + 1), second - first, second, first);
    int64_t label = form.labels[k];
    form.labels[k] = form.labels[k + 1];
    form.labels[k + 1] = label;
}

int64_t gather_eigenvalues(complex_schur form, int64_t label, bool at_start) {
    int64_t leading = 0;
    for (int64_t i = 0; i < form.T.rows; i++) {
        if ((form.labels[i] == label) != at_start)
            continue;
        for (int64_t k = i; k > leading; k--)
            exchange(form, k - 1);
        leading++;
    }
    return at_start ? leading : form.T.rows - leading;
}

/* Solves (T - zI) x = b for a b of unit entries whose phases make x grow, as LINPACK's estimate of
 * a condition number does. */
bool is_nearly_eigenvalue(complex_schur form, double complex z, double distance,
                          double complex *work) {
    for (int64_t i = 0; i < form.T.rows; i++)
        work[i] = 0;
    for (int64_t j = form.T.rows - 1; j >= 0; j--) {
        double complex side = work[j] + (work[j] == 0 ? 1 : work[j] / cabs(work[j]));
        double complex gap = ENTRY(form.T, j, j) - z;
        if (cabs(gap) <= distance * cabs(side))
            return true;
        double complex x = side / gap;
        for (int64_t i = 0; i < j; i++)
            work[i] -= ENTRY(form.T, i, j) * x;
    }
    return false;
}

/* Gram-Schmidt twice, which leaves what remains orthogonal however little that is. */
void extend_span(span *space, double complex *v, double negligible) {
    complex_matrix basis = space->basis;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t j = 0; j < space->rank; j++) {
            double complex along = 0;
            for (int64_t i = 0; i < basis.rows; i++)
                along += conj(ENTRY(basis, i, j)) * v[i];
            for (int64_t i = 0; i < basis.rows; i++)
                v[i] -= along * ENTRY(basis, i, j);
        }
    }
    double length = 0;
    for (int64_t i = 0; i < basis.rows; i++)
        length = hypot(length, cabs(v[i]));
    if (space->rank == basis.cols || !(length > negligible))
        return;
    for (int64_t i = 0; i < basis.rows; i++)
        ENTRY(basis, i, space->rank) = v[i] / length;
    space->rank++;
}

pivot largest_entry(complex_matrix M, int64_t first) {
    pivot best = {0, first, 0};
    for (int64_t j = first; j < M.cols; j++) {
        for (int64_t i = 0; i < M.rows; i++) {
            double size = fabs(creal(ENTRY(M, i, j))) + fabs(cimag(ENTRY(M, i, j)));
            if (size > best.size)
                best = (pivot){i, j, size};
        }
    }
    return best;
}

void eliminate(complex_matrix M, pivot at, int64_t col, int64_t first) {
    double complex inverse = 1 / ENTRY(M, at.row, at.col);
    for (int64_t i = 0; i < M.rows; i++) {
        double complex scaled = i == at.row ? 1 : ENTRY(M, i, at.col) * inverse;
        ENTRY(M, i, at.col) = ENTRY(M, i, col);
        ENTRY(M, i, col) = scaled;
    }
    for (int64_t j = first; j < M.cols; j++) {
        double complex factor = ENTRY(M, at.row, j);
        for (int64_t i = 0; j != col && i < M.rows; i++)
            ENTRY(M, i, j) -= factor * ENTRY(M, i, col);
    }
}
