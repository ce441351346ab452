#include "linalg/algebra.h"

static bool nothing_to_do(const backend *be, matrix result) {
    return failed(be) || is_empty(result);
}

void map(backend *be, map_function function, double p, double q, matrix A, matrix B, matrix C) {
    if (nothing_to_do(be, C))
        return;
    if (C.row_step > C.col_step && C.cols > 1)
        be->ops->map(be, function, p, q, transposed(A), transposed(B), transposed(C));
    else
        be->ops->map(be, function, p, q, A, B, C);
}

void set_identity(backend *be, matrix A) {
    fill(be, 0, A);
    fill(be, 1, diagonal(A));
}

matrix scratch_copy(backend *be, matrix A) {
    matrix C = scratch_like(be, A);
    copy(be, A, C);
    return C;
}

matrix scratch_identity(backend *be, int64_t n) {
    matrix identity = scratch(be, n, n);
    set_identity(be, identity);
    return identity;
}

matrix lasting_copy(backend *be, matrix A) {
    matrix C = lasting(be, A.rows, A.cols);
    copy(be, A, C);
    C.is_diagonal = A.is_diagonal;
    return C;
}

void add(backend *be, double factor, matrix A, matrix C) {
    if (A.is_diagonal)
        combine(be, factor, diagonal(A), 1, diagonal(C), diagonal(C));
    else
        combine(be, factor, A, 1, C, C);
}

void add_identity(backend *be, double factor, matrix A) {
    affine(be, 1, diagonal(A), factor, diagonal(A));
}

void symmetrize(backend *be, matrix A) {
    if (!nothing_to_do(be, A))
        be->ops->symmetrize(be, A);
}

bool is_symmetric(backend *be, matrix A) {
    matrix gap = scratch_like(be, A);
    combine(be, 1, A, -1, transposed(A), gap);
    bool symmetric = largest_magnitude(be, gap) == 0;
    discard(be, gap);
    return symmetric;
}

static summary summarize(backend *be, double factor, matrix left, matrix A, matrix right) {
    summary total = {0, 0, 0};
    if (!nothing_to_do(be, A))
        total = A.row_step > A.col_step && A.cols > 1
                    ? be->ops->summarize(be, factor, right, transposed(A), left)
                    : be->ops->summarize(be, factor, left, A, right);
    return failed(be) ? (summary){NAN, NAN, NAN} : total;
}

double scaled_norm(backend *be, matrix left, matrix A, matrix right) {
    summary total = summarize(be, 1, left, A, right);
    bool too_large = total.largest > 0x1p450 && isfinite(total.largest);
    bool too_small = total.largest < 0x1p-450 && total.largest > 0;
    if (!too_large && !too_small)
        return sqrt(total.sum_of_squares);
    double factor = too_large ? 0x1p-600 : 0x1p600;
    return sqrt(summarize(be, factor, left, A, right).sum_of_squares) / factor;
}

double norm(backend *be, matrix A) {
    return scaled_norm(be, no_matrix(), A, no_matrix());
}

summary summarize_entries(backend *be, matrix A) {
    return summarize(be, 1, no_matrix(), A, no_matrix());
}

double largest_magnitude(backend *be, matrix A) {
    summary total = summarize_entries(be, A);
    return isnan(total.sum_of_squares) ? NAN : total.largest;
}

double sum(backend *be, matrix A) {
    return summarize_entries(be, A).sum;
}

void column_maxima(backend *be, matrix A, matrix largest) {
    if (!nothing_to_do(be, A))
        be->ops->column_maxima(be, A, largest);
}

water_pass sum_above(backend *be, matrix heights, double level) {
    water_pass pass = {0, 0, 0};
    if (!nothing_to_do(be, heights))
        pass = be->ops->water->sum_above(be, heights, level);
    return failed(be) ? (water_pass){NAN, 0, NAN} : pass;
}

void share_columns(backend *be, water_line line, matrix variances, matrix nats, matrix distortion) {
    if (!nothing_to_do(be, variances))
        be->ops->water->share_columns(be, line, variances, nats, distortion);
}

void fill_columns(backend *be, matrix variances, matrix nats, matrix distortion) {
    if (!nothing_to_do(be, variances))
        be->ops->water->fill_columns(be, variances, nats, distortion);
}

/* Does the products that need no BLAS, and says whether this was one. */
static bool multiply_trivially(backend *be, double alpha, matrix A, matrix B, double beta,
                               matrix C) {
    if (A.cols == 0 && beta == 0)
        fill(be, 0, C);
    else if (A.cols == 0)
        scale(be, beta, C);
    else if (A.is_diagonal && beta == 0)
        map(be, MAP_PRODUCT, alpha, 0, B, repeated(diagonal(A), B.cols), C);
    else if (B.is_diagonal && beta == 0)
        map(be, MAP_PRODUCT, alpha, 0, A, transposed(repeated(diagonal(B), A.rows)), C);
    else
        return false;
    return true;
}

void gemm(backend *be, double alpha, matrix A, matrix B, double beta, matrix C) {
    if (nothing_to_do(be, C) || multiply_trivially(be, alpha, A, B, beta, C))
        return;
    if (is_column_major(C))
        be->ops->gemm(be, alpha, A, B, beta, C);
    else
        be->ops->gemm(be, alpha, transposed(B), transposed(A), beta, transposed(C));
}

void gemm_symmetric(backend *be, double alpha, matrix A, matrix B, double beta, matrix C) {
    if (nothing_to_do(be, C))
        return;
    if (multiply_trivially(be, alpha, A, B, beta, C))
        symmetrize(be, C);
    else
        be->ops->gemm_symmetric(be, alpha, A, B, beta, C);
}

static bool is_plain_product(const backend *be, gemm_call call) {
    return !nothing_to_do(be, call.C) && call.A.cols > 0 && !call.A.is_diagonal &&
           !call.B.is_diagonal && is_column_major(call.C);
}

static void make_call(backend *be, gemm_call call) {
    (call.kind == SYMMETRIC_PRODUCT ? gemm_symmetric : gemm)(be, call.alpha, call.A, call.B,
                                                             call.beta, call.C);
}

void gemm_pair(backend *be, gemm_call first, gemm_call second) {
    if (be->ops->gemm_pair && is_plain_product(be, first) && is_plain_product(be, second)) {
        be->ops->gemm_pair(be, first, second);
    } else {
        make_call(be, first);
        make_call(be, second);
    }
}

void congruence(backend *be, matrix A, matrix X, double beta, matrix C) {
    int64_t start = mark(be);
    matrix AX = scratch_like(be, A);
    gemm(be, 1, A, X, 0, AX);
    gemm_symmetric(be, 1, AX, transposed(A), beta, C);
    release_to(be, start);
}

matrix product(backend *be, matrix A, matrix B) {
    matrix C = scratch(be, A.rows, B.cols);
    gemm(be, 1, A, B, 0, C);
    return C;
}

matrix quadratic_form(backend *be, matrix A, matrix X) {
    matrix C = scratch(be, A.rows, A.rows);
    if (X.data)
        congruence(be, A, X, 0, C);
    else
        gemm_symmetric(be, 1, A, transposed(A), 0, C);
    return C;
}

double inner_product(backend *be, matrix A, matrix B) {
    matrix terms = scratch_like(be, A);
    multiply_entries(be, A, B, terms);
    double total = sum(be, terms);
    discard(be, terms);
    return total;
}

double weighted_trace(backend *be, matrix weight, matrix X) {
    return weight.data ? inner_product(be, weight, X) : sum(be, diagonal(X));
}

bool cholesky(backend *be, matrix A) {
    return (nothing_to_do(be, A) || be->ops->cholesky(be, A)) && !failed(be);
}

void divide_triangular(backend *be, matrix L, bool transpose, matrix B) {
    if (!nothing_to_do(be, B))
        be->ops->divide_triangular(be, L, transpose, B);
}

bool solve(backend *be, matrix A, matrix B) {
    return (nothing_to_do(be, B) || be->ops->solve(be, A, B)) && !failed(be);
}

/* The libraries sort upwards, so they are given -A. */
void eigen(backend *be, matrix A, matrix values) {
    if (!isfinite(norm(be, A)))
        fail(be->error, C3L_INACCURATE, "a covariance overflows float64; rescale the units");
    scale(be, -1, A);
    if (!nothing_to_do(be, A) && !be->ops->eigen(be, A, values))
        fail(be->error, C3L_INACCURATE, "an eigendecomposition did not converge");
    scale(be, -1, values);
}
