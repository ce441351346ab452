/* For an A so far from normal that float64 cannot follow its powers. The state z holds theta, the
 * Y of one step ago and the F of two, so that its equation has the given matrices and no product of
 * them to round:
 *
 *     z' = [A 0 0; C 0 0; 0 H G] z + [w; v; 0],    F = [H C, G H, G G] z + H v. */
#include "agent/design/audit/methods.h"

#include "equations/dense/whitening.h"

typedef struct lagged_system {
    matrix A, Q;
    matrix deviations; /* of what each state gains in a step */
} lagged_system;

static lagged_system lagged(backend *be, const audit_task *task) {
    model system = task->system;
    int64_t d = system.A.rows, m = system.R.rows, r = task->agent.G.rows, n = d + m + r;
    lagged_system z = {scratch(be, n, n), scratch(be, n, n), scratch(be, n, 1)};
    fill(be, 0, z.A);
    copy(be, system.A, block(z.A, 0, 0, d, d));
    copy(be, system.C, block(z.A, d, 0, m, d));
    copy(be, task->agent.H, block(z.A, d + m, d, r, m));
    copy(be, task->agent.G, block(z.A, d + m, d + m, r, r));
    fill(be, 0, z.Q);
    copy(be, system.Q, block(z.Q, 0, 0, d, d));
    copy(be, system.R, block(z.Q, d, d, m, m));

    matrix V = quadratic_form(be, system.C, task->P);
    add(be, 1, system.R, V);
    copy(be, diagonal(task->P), top_rows(z.deviations, d));
    copy(be, diagonal(V), block(z.deviations, d, 0, m, 1));
    copy(be, diagonal(quadratic_form(be, task->agent.H, V)), block(z.deviations, d + m, 0, r, 1));
    sqrt_magnitudes(be, z.deviations, 0, z.deviations);
    return z;
}

/* Cov z = T core T', so the rows of T stand for z's entries, and combine as they do. */
static bool audit_variant(backend *be, const audit_task *task, lagged_system z, int variant,
                          audit *found) {
    linear_agent agent = task->agent;
    int64_t d = agent.D.rows, n = z.A.rows, r = agent.G.rows, m = n - d - r;
    whitened Z;
    if (!solve_whitened(be, z.A, z.Q, z.deviations, variant, &Z))
        return false;
    matrix advance = block(z.A, d, 0, m + r, n), update = block(z.A, d + m, d, r, m + r);
    double_double F =
        dd_fine_product(be, exactly(update), dd_fine_product(be, exactly(advance), Z.T));
    double_double theta = dd_block(Z.T, 0, 0, d, n), e = dd_zeros(be, d, n);
    dd_assign(be, theta, e);
    dd_add_fine_product(be, -1, exactly(agent.D), F, e);

    matrix DH = dd_product(be, exactly(agent.D), exactly(agent.H)).high;
    matrix errors = quadratic_form(be, e.high, Z.core.high);
    congruence(be, DH, task->system.R, 1, errors);
    found->Z = quadratic_form(be, F.high, Z.core.high);
    congruence(be, agent.H, task->system.R, 1, found->Z);
    found->Gamma = product(be, product(be, theta.high, Z.core.high), transposed(F.high));
    take_figures(be, task->system.weight, agent.D, errors, found);
    return true;
}

/* It is all done twice, with different round-off, and the two must agree. */
bool audit_whitened(backend *be, const audit_task *task, audit *found) {
    int64_t n = task->Sigma.rows + task->agent.H.rows + task->agent.H.cols;
    require_memory(be, (job){.rows = n, .cols = n, .doubles = 50 * (double)(n * n)});
    lagged_system z = lagged(be, task);
    audit again = *found;
    return audit_variant(be, task, z, 0, found) && audit_variant(be, task, z, 1, &again) &&
           same_figures(be, task, again, *found);
}
