/*     Gamma = A Gamma G' + Sigma C'H'
 *     Z     = G Z G' + H C A Gamma G' + (H C A Gamma G')' + H (C Sigma C' + R) H'
 *     Cov(theta - D F) = Sigma - D Gamma' - Gamma D' + D Z D'
 *
 * This costs a third of the joint covariance. But it subtracts, so it serves only where the terms
 * are not much larger than the results. */
#include "agent/design/audit/methods.h"

#include "equations/dense/stein.h"

/* The size of the terms of Z's equation over Z + Xi, which magnifies their errors. */
static double growth_of_Z(backend *be, matrix HC, const audit *found) {
    matrix root = scratch_like(be, found->Z), whitened = scratch_copy(be, transposed(HC));
    combine(be, 1, found->Z, 1, found->Xi, root);
    if (!cholesky(be, root))
        return INFINITY;
    divide_triangular(be, root, true, whitened);
    return pow(norm(be, whitened), 2);
}

bool audit_by_parts(backend *be, const audit_task *task, audit *found) {
    model system = task->system;
    linear_agent agent = task->agent;
    matrix HC = product(be, agent.H, system.C);
    stein cross = {system.A, agent.G, product(be, task->Sigma, transposed(HC)),
                   .phase = "checking"};
    found->Gamma = scratch_like(be, cross.Q);
    if (stein_solve(be, cross, task->accuracy, found->Gamma).outcome != SOLVED)
        return false;
    stein own = {.A = agent.G, .Q = quadratic_form(be, agent.H, system.R), .phase = "checking"};
    gemm(be, 2, product(be, system.A, found->Gamma), transposed(agent.G), 1, cross.Q);
    gemm(be, 1, HC, cross.Q, 1, own.Q);
    symmetrize(be, own.Q);
    found->Z = scratch_like(be, own.Q);
    verdict result = stein_solve(be, own, task->accuracy, found->Z);
    if (result.outcome != SOLVED)
        return false;

    matrix errors = quadratic_form(be, agent.D, found->Z);
    add(be, 1, task->Sigma, errors);
    double terms = inner_product(be, diagonal(system.weight), diagonal(errors));
    gemm(be, -2, agent.D, transposed(found->Gamma), 1, errors);
    take_figures(be, system.weight, agent.D, errors, found);
    return terms <= MOST_GROWTH * found->loss &&
           (isinf(found->information_nats) ||
            growth_of_Z(be, HC, found) * (1 + result.amplification) <=
                2 * MOST_GROWTH * found->information_nats);
}
