#include "equations/lowrank/estimate.h"

#include "equations/lowrank/moments.h"
#include "linalg/roots.h"
#include "model/balance.h"

#include <float.h>

/* The series is cut at this multiple of the tolerance, since the Riccati equation magnifies its
 * error. The modes have settled at the other, since the next change would be far smaller. */
static const double SERIES_FACTOR = 1e-3, SETTLED_FACTOR = 100;

/* A shift past this many times 1 / step serves only modes that a step forgets. */
static const double FASTEST_POLE = 30;

/* The basis is projected on after it has grown by this share, and by some steps. */
static const double GROWTH = 0.25;
enum { FEWEST_STEPS = 4, MOST_STEPS = 8, PANEL = 48 };

/* The first `size` columns of `storage`, and the model's projections on the first `projected`. */
typedef struct krylov_basis {
    dynamics *dyn;
    matrix storage, A, E, weight;
    int64_t size, projected;
    int64_t start, newest; /* the first and the number of the columns that the next step takes */
    int64_t steps;
} krylov_basis;

static matrix vectors_of(const krylov_basis *b) {
    return columns(b->storage, 0, b->size);
}

static void enlarge(backend *be, matrix *X, int64_t rows, int64_t cols, matrix used) {
    matrix larger = scratch(be, rows, cols);
    copy(be, used, block(larger, 0, 0, used.rows, used.cols));
    discard(be, *X);
    *X = larger;
}

/* Idle workspace is freed first: the series has left much, in pieces too small for the basis. */
static void reserve_columns(krylov_basis *b, int64_t needed) {
    backend *be = b->dyn->be;
    if (needed <= b->storage.cols)
        return;
    int64_t rows = b->dyn->space->rows, n = b->projected;
    int64_t cols = b->size ? needed + b->size / 2 : 16 * needed;
    cols = cols < MOST_BASIS ? cols : needed > MOST_BASIS ? needed : MOST_BASIS;
    workspace_clear(be);
    require_memory(be, (job){rows, cols, .doubles = (double)rows * (double)cols});
    enlarge(be, &b->storage, rows, cols, vectors_of(b));
    for (matrix **X = (matrix *[]){&b->A, &b->E, &b->weight, NULL}; *X; X++)
        enlarge(be, *X, cols, cols, block(**X, 0, 0, n, n));
    workspace_clear(be);
}

/* The strongest new directions come first, and have the least round-off to pass on. */
static void accept_columns(krylov_basis *b, matrix added, int64_t block_width) {
    int64_t count = orthonormalize(b->dyn->space, vectors_of(b), added);
    b->start = b->size;
    b->size += count;
    b->newest = count < block_width ? count : block_width;
}

static bool is_pole(const dynamics *dyn, int index) {
    return creal(dyn->pencil.shifts[index].shift) * dyn->model->step <= FASTEST_POLE;
}

/* The series' slow shifts serve in turn. Its first is one of them. */
static double complex pole_at(const dynamics *dyn, int64_t step, int *pole_count) {
    double complex poles[MOST_SHIFTS] = {0};
    *pole_count = 0;
    for (int i = 0; dyn->continuous && i < dyn->pencil.count; i++)
        if (is_pole(dyn, i))
            poles[(*pole_count)++] = dyn->pencil.shifts[i].shift;
    return poles[*pole_count ? step % *pole_count : 0];
}

static void grow(krylov_basis *b) {
    int64_t goal = b->size + (int64_t)(GROWTH * (double)b->size), fewest = MOST_STEPS;
    for (int64_t taken = 0; b->newest > 0 && (taken < fewest || b->size < goal); taken++) {
        int poles = 0;
        double complex pole = pole_at(b->dyn, b->steps++, &poles);
        fewest = poles < FEWEST_STEPS ? FEWEST_STEPS : poles < MOST_STEPS ? poles : MOST_STEPS;
        reserve_columns(b, b->size + 2 * b->newest);
        matrix from = columns(b->storage, b->start, b->newest);
        accept_columns(b,
                       krylov_step(b->dyn, pole, from, columns(b->storage, b->size, 2 * from.cols)),
                       from.cols);
    }
}

/* Fills in the rows and columns of V'TV that belong to the new vectors. */
static void extend_projection(const krylov_basis *b, const linear_operator *T, matrix small) {
    const row_space *space = b->dyn->space;
    backend *be = space->be;
    if (!is_given(T)) {
        set_identity(be, block(small, 0, 0, b->size, b->size));
        return;
    }
    bool is_symmetric = sum_over_parts(space, !T->is_symmetric) == 0;
    matrix spare = scratch(be, space->rows, PANEL);
    for (int64_t first = b->projected; first < b->size; first += PANEL) {
        int64_t count = b->size - first < PANEL ? b->size - first : PANEL;
        matrix added = columns(b->storage, first, count), image = columns(spare, 0, count);
        apply(space, 1, T, false, added, 0, image);
        tall_product(space, columns(b->storage, 0, first + count), image,
                     block(small, 0, first, first + count, count));
        if (is_symmetric) {
            copy(be, transposed(block(small, 0, first, first, count)),
                 block(small, first, 0, count, first));
        } else {
            apply(space, 1, T, true, added, 0, image);
            tall_product(space, image, columns(b->storage, 0, first),
                         block(small, first, 0, count, first));
        }
    }
    discard(be, spare);
}

static void project(krylov_basis *b) {
    const linear_operator *terms = b->dyn->model->terms;
    int64_t n = b->size;
    extend_projection(b, &terms[TERM_A], b->A);
    extend_projection(b, &terms[TERM_E], b->E);
    if (sum_over_parts(b->dyn->space,
                       !compressed_equal(terms[TERM_E].host[0], terms[TERM_weight].host[0])) == 0)
        copy(b->dyn->be, block(b->E, 0, 0, n, n), block(b->weight, 0, 0, n, n));
    else
        extend_projection(b, &terms[TERM_weight], b->weight);
    b->projected = n;
}

/* In scratch. */
static projection projection_of(const krylov_basis *b, const moments *known, matrix outputs) {
    const dynamics *dyn = b->dyn;
    int64_t n = b->size, m = outputs.rows;
    projection small = {block(b->A, 0, 0, n, n),
                        is_given(dyn->E) ? block(b->E, 0, 0, n, n) : no_matrix(),
                        scratch_copy(dyn->be, block(b->weight, 0, 0, n, n)),
                        scratch(dyn->be, m, n),
                        scratch(dyn->be, n, m),
                        outputs,
                        dyn->model->step};
    symmetrize(dyn->be, small.weight);
    tall_product(dyn->space, known->seen, vectors_of(b), small.C);
    /* Sigma C' lies in the first columns. */
    int64_t spanning = n < m ? n : m;
    fill(dyn->be, 0, small.cross);
    tall_product(dyn->space, columns(b->storage, 0, spanning), known->cross,
                 top_rows(small.cross, spanning));
    return small;
}

/* Replaces `before` by the modes' variances, with the unweighted trace first, and returns how much
 * they moved. That trace shows variance that is on its way through states with no weight. */
static double move_modes(backend *be, matrix weight, matrix X, matrix before) {
    matrix root = scratch_like(be, X), now = scratch_like(be, before);
    matrix variances = block(now, 1, 0, X.rows, 1);
    symmetric_root(be, weight, root);
    fill(be, 0, now);
    double trace = sum(be, diagonal(X));
    fill(be, trace, top_rows(now, 1));
    eigen(be, quadratic_form(be, root, X), variances);
    add(be, -1, now, before);
    abs_entries(be, before, before);
    double unweighted = sum(be, top_rows(before, 1));
    double weighted = sum(be, block(before, 1, 0, before.rows - 1, 1));
    copy(be, now, before);
    return fmax(unweighted ? unweighted / fabs(trace) : 0,
                weighted ? weighted / fabs(sum(be, variances)) : 0);
}

static bool solve_projection(backend *be, projection small, innovations *found) {
    if (failed(be))
        return false;
    c3l_progress progress = pause_progress(be);
    bool exists = find_innovations(be, small, found);
    resume_progress(be, progress);
    /* A poor projection may also overflow as it is sampled. */
    if (be->error->status != C3L_INVALID_DATA)
        return exists;
    be->error->status = C3L_OK;
    return false;
}

/* Moves each entry of X by round-off of the largest. */
static matrix jittered(backend *be, matrix X, int64_t stream) {
    matrix moved = scratch_like(be, X);
    collective alone = {0};
    draw_normals(&(row_space){be, &alone, X.rows, 0, X.rows}, stream, moved);
    combine(be, DBL_EPSILON * largest_magnitude(be, X), moved, 1, X, moved);
    return moved;
}

/* How far the modes move when the projection is rounded differently. A basis that can grow no more
 * has no other test, and one that mixes states of very different units can fail it. */
static double round_off_change(backend *be, projection small, matrix before) {
    innovations again;
    small.A = jittered(be, small.A, 0);
    small.E = jittered(be, small.E, 1);
    small.C = jittered(be, small.C, 2);
    small.weight = jittered(be, small.weight, 3);
    symmetrize(be, small.weight);
    return solve_projection(be, small, &again) ? move_modes(be, small.weight, again.X, before)
                                               : INFINITY;
}

static void refuse_unsettled(backend *be, int64_t size, double change) {
    if (isinf(change))
        fail(be->error, C3L_INACCURATE,
             "the modes did not settle: a basis of %lld vectors gives no Kalman filter, as when A "
             "has many lightly damped modes, R is too small for float64 or the states' units "
             "differ widely; mend that, or use "
             "the dense method",
             (long long)size);
    else
        fail(be->error, C3L_INACCURATE,
             "the modes did not settle: with a basis of %lld vectors (the limit is %d) they still "
             "move by %.2g of their sum; give the states like units, damp A, raise R or the "
             "tolerance, or use the dense method",
             (long long)size, MOST_BASIS, change);
}

/* Grows the basis until the modes settle, or it spans an invariant subspace. It gives up when
 * several rounds in a row have brought them no nearer. */
static lowrank_estimate settle(krylov_basis *b, const moments *known, matrix outputs, double aim) {
    enum { MOST_STALLS = 4 };
    backend *be = b->dyn->be;
    matrix before = scratch(be, 2L * MOST_BASIS + 4 * outputs.rows * MOST_STEPS, 1);
    fill(be, 0, before);
    lowrank_estimate found = {.change = INFINITY};
    double least = INFINITY;
    for (int stalls = 0; !failed(be);) {
        grow(b);
        project(b);
        int64_t start = mark(be);
        projection small = projection_of(b, known, outputs);
        found = (lowrank_estimate){vectors_of(b), .projected = small, .change = INFINITY};
        if (solve_projection(be, small, &found.small))
            found.change = move_modes(be, small.weight, found.small.X, before);
        if (b->newest == 0 && isfinite(found.change))
            found.change = round_off_change(be, small, before);
        /* The parts must agree, whatever their round-off. */
        if (reduce_over(be, b->dyn->space->parts, C3L_MAXIMUM, &found.change, 1) &&
            found.change <= aim)
            break;
        stalls = found.change < least || least > 1e-3 ? 0 : stalls + 1;
        least = fmin(least, found.change);
        if (b->newest == 0 || stalls == MOST_STALLS || (double)b->size * (1 + GROWTH) > MOST_BASIS)
            refuse_unsettled(be, b->size, found.change);
        report_progress(be, "basis", fmin(fmax(log(least) / log(aim), 0), 1));
        release_to(be, start);
    }
    return found;
}

/* The part of M = Sigma - X that C sees, M C' (C M C')^-1 C M, in the basis. */
static matrix seen_error(backend *be, projection small, matrix X) {
    matrix MC = scratch_copy(be, small.cross), root = scratch_like(be, small.outputs);
    gemm(be, -1, X, transposed(small.C), 1, MC);
    scale_into(be, 1e-6, small.outputs, root);
    gemm(be, 1, small.C, MC, 1, root);
    symmetrize(be, root);
    if (cholesky(be, root))
        divide_triangular(be, root, true, MC);
    else
        fill(be, 0, MC);
    return quadratic_form(be, MC, no_matrix());
}

/* Hutchinson's estimate of tr(weight M). As in Hutch++, a part of low rank is traced exactly and
 * taken off each sample, but this one costs no solve. A sample's variance is at most twice the mean
 * square of the products of unlike probes, which are many more than the samples. */
static void estimate_loss(const row_space *space, const moments *known, lowrank_estimate *found) {
    backend *be = space->be;
    matrix samples = known->samples, exact = seen_error(be, found->projected, found->small.X);
    matrix left = scratch(be, exact.rows, samples.rows), right = scratch_like(be, left);
    tall_product(space, found->basis, known->left, left);
    tall_product(space, found->basis, known->right, right);
    double count = (double)samples.rows, pairs = count * (count - 1);
    double bias = known->sample_bias * fabs(sum(be, diagonal(samples))) / count;
    double traced = inner_product(be, found->projected.weight, exact);
    add(be, 1, found->small.X, exact);
    gemm(be, -1, transposed(left), product(be, exact, right), 1, samples);
    double mean = sum(be, diagonal(samples)) / count;
    add_identity(be, -mean, samples);
    double scatter = pow(norm(be, diagonal(samples)), 2) / (count - 1);
    fill(be, 0, diagonal(samples));
    symmetrize(be, samples);
    found->loss_kalman = traced + mean;
    found->loss_stderr = sqrt(fmax(scatter, 2 * pow(norm(be, samples), 2) / pairs) / count) + bias;
}

/* The Kalman loss is a difference here, and must keep enough of its digits. */
static void take_loss(const row_space *space, const moments *known, double aim,
                      lowrank_estimate *found) {
    backend *be = space->be;
    if (known->samples.data) {
        estimate_loss(space, known, found);
    } else {
        found->loss_kalman =
            known->trace - inner_product(be, found->projected.weight, found->small.X);
        if (found->loss_kalman < 1e3 * aim * known->trace)
            fail(be->error, C3L_INACCURATE,
                 "the Kalman loss is under %.2g of the state's variance, which the sparse method "
                 "cannot resolve; lower the tolerance, or use the dense method",
                 1e3 * aim);
    }
    found->loss_kalman = fmax(found->loss_kalman, 0);
}

/* Cov Y = C Sigma C' + R */
static matrix output_covariance(const dynamics *dyn, const moments *known) {
    backend *be = dyn->be;
    const linear_operator *R = &dyn->model->terms[TERM_R];
    matrix outputs = scratch(be, R->rows, R->rows);
    load_covariance(be, R->name, array_of(be, operator_entries(dyn->space, R, false)),
                    dyn->model->rounding[TERM_R], &outputs);
    outputs.is_diagonal = false;
    matrix signal = scratch_like(be, outputs);
    tall_product(dyn->space, known->seen, known->cross, signal);
    add(be, 1, signal, outputs);
    symmetrize(be, outputs);
    if (!cholesky(be, scratch_copy(be, outputs)))
        fail(be->error, C3L_NO_SOLUTION,
             "C Sigma C' + R is singular, so the gain L is not determined: some outputs repeat "
             "others or are constant, with almost no noise; drop them from C, or raise R");
    return outputs;
}

/* Where the outputs tell nothing, any one vector serves as the basis. */
static krylov_basis start_basis(dynamics *dyn, matrix cross) {
    krylov_basis b = {.dyn = dyn};
    reserve_columns(&b, 2 * cross.cols);
    copy(dyn->be, cross, columns(b.storage, 0, cross.cols));
    accept_columns(&b, columns(b.storage, 0, cross.cols), cross.cols);
    if (b.size == 0) {
        draw_signs(dyn->space, 0, columns(b.storage, 0, 1));
        accept_columns(&b, columns(b.storage, 0, 1), 0);
    }
    return b;
}

static lowrank_estimate estimate_in_units(operator_model *m, double tolerance) {
    dynamics dyn;
    open_dynamics(m, &dyn);
    moments known = find_moments(&dyn, SERIES_FACTOR * tolerance);
    for (int i = 0; dyn.continuous && i < dyn.pencil.count; i++)
        if (!is_pole(&dyn, i))
            pencil_forget(&dyn.pencil, i);
    matrix outputs = output_covariance(&dyn, &known);
    krylov_basis b = start_basis(&dyn, known.cross);
    lowrank_estimate found = settle(&b, &known, outputs, SETTLED_FACTOR * tolerance);
    close_dynamics(&dyn);
    if (!failed(dyn.be))
        take_loss(dyn.space, &known, SETTLED_FACTOR * tolerance, &found);
    all_well(dyn.space);
    return found;
}

lowrank_estimate estimate_lowrank(operator_model *m, double tolerance) {
    require_operator_covariance(m, TERM_Q);
    if (m->parts.reduce ||
        !compressed_equal(m->terms[TERM_Q].host[0], m->terms[TERM_weight].host[0]))
        require_operator_covariance(m, TERM_weight);
    matrix units = no_matrix();
    operator_model *balanced = balanced_model(m, &units);
    lowrank_estimate found = estimate_in_units(balanced ? balanced : m, tolerance);
    if (balanced)
        scale_rows(m->space.be, units, found.basis, found.basis);
    destroy_operator_model(balanced);
    return found;
}
