#include "linalg/tall.h"

#include "linalg/batched.h"
#include "linalg/schur.h"

bool all_well(const row_space *space) {
    double nothing = 0;
    return reduce_over(space->be, space->parts, C3L_SUM, &nothing, 1);
}

double sum_over_parts(const row_space *space, double value) {
    return reduce_over(space->be, space->parts, C3L_SUM, &value, 1) ? value : NAN;
}

/* A part that has failed may be anywhere in the algorithm, so a message of one number goes first.
 */
void sum_matrix_over_parts(const row_space *space, matrix X) {
    backend *be = space->be, *cpu = &be->context->cpu;
    if (!space->parts->reduce || is_empty(X))
        return;
    matrix storage = scratch(cpu, X.rows * X.cols, 1);
    matrix host = column_major(storage.data, X.rows, X.cols, X.rows);
    download(be, X, host);
    if (all_well(space))
        reduce_many(be, space->parts, C3L_SUM, host.data, (int)storage.rows);
    upload(be, host, X);
    discard(cpu, storage);
}

void tall_product(const row_space *space, matrix A, matrix B, matrix C) {
    gemm(space->be, 1, transposed(A), B, 0, C);
    sum_matrix_over_parts(space, C);
}

double tall_squares(const row_space *space, matrix A) {
    bool has_no_gaps = A.col_step == 1 && A.row_step == A.cols;
    matrix entries = has_no_gaps ? column_major(A.data, A.rows * A.cols, 1, A.rows * A.cols) : A;
    return sum_over_parts(space, summarize_entries(space->be, entries).sum_of_squares);
}

void draw_normals(const row_space *space, int64_t stream, matrix X) {
    noise part = {.source = stream,
                  .width = space->total_rows,
                  .first_row = space->first_row,
                  .runs = X.cols};
    draw(space->be, part, X);
}

void draw_signs(const row_space *space, int64_t stream, matrix X) {
    backend *be = space->be;
    matrix normals = scratch_like(be, X);
    draw_normals(space, stream, normals);
    mark_above(be, normals, 0, 2, normals);
    affine(be, 1, normals, -1, X);
    discard(be, normals);
}

matrix normalize_columns(const row_space *space, matrix X) {
    backend *be = space->be;
    matrix norms = scratch(be, X.cols, 1), gram = scratch(be, X.cols, X.cols);
    tall_product(space, X, X, gram);
    sqrt_entries(be, diagonal(gram), norms);
    replace_up_to(be, norms, 0, 1, norms);
    divide_columns(be, X, norms, X);
    discard(be, gram);
    return norms;
}

/* Each pass projects out the basis and whitens the Gram matrix by its eigenvectors (Stathopoulos
 * and Wu, "A Block Orthogonalization Procedure with Constant Synchronization Requirements", 2002).
 * The first cannot resolve eigenvalues under 1e-14 of the largest, so it only magnifies their
 * directions, and the second drops those that are still faint. */
int64_t orthonormalize(const row_space *space, matrix basis, matrix X) {
    enum { MOST_PASSES = 5 };
    backend *be = space->be;
    int64_t start = mark(be), count = X.cols;
    matrix spare = scratch_like(be, X);
    normalize_columns(space, X);
    for (int pass = 0; pass < MOST_PASSES && count > 0; pass++) {
        matrix part = columns(X, 0, count), overlap = scratch(be, basis.cols, count);
        matrix U = scratch(be, count, count), squares = scratch(be, count, 1);
        tall_product(space, basis, part, overlap);
        gemm(be, -1, basis, overlap, 1, part);
        tall_product(space, part, part, U);
        eigen(be, U, squares);
        double largest = largest_magnitude(be, squares);
        bool is_last = pass > 0 && sum_above(be, squares, 0.25).count == count;
        if (pass == 0)
            count = largest > 1e-26 ? count : 0;
        else
            count = sum_above(be, squares, 1e-10).count;
        replace_up_to(be, squares, 1e-14 * largest, 1e-14 * largest, squares);
        sqrt_entries(be, squares, squares);
        divide_columns(be, U, squares, U);
        gemm(be, 1, part, columns(U, 0, count), 0, columns(spare, 0, count));
        copy(be, columns(spare, 0, count), columns(X, 0, count));
        if (is_last)
            break;
    }
    release_to(be, start);
    return failed(be) ? 0 : count;
}
