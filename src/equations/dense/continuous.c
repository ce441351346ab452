#include "equations/dense/continuous.h"

#include "equations/dense/stein.h"

static riccati in_continuous_time(const riccati *equation) {
    riccati continuous = *equation;
    continuous.continuous = true;
    return continuous;
}

verdict care_solve(backend *be, const riccati *equation, double tolerance, matrix X) {
    riccati continuous = in_continuous_time(equation);
    return riccati_solve(be, &continuous, tolerance, X);
}

bool care_gain(backend *be, const riccati *equation, matrix X, matrix K) {
    const double tolerance = 1e-9;
    riccati continuous = in_continuous_time(equation);
    return riccati_accurate_gain(be, &continuous, X, tolerance, K);
}

verdict continuous_lyapunov_solve(backend *be, matrix A, matrix Q, double tolerance, matrix X) {
    combine(be, 1, Q, -1, transposed(Q), X);
    matrix B = largest_magnitude(be, X) == 0 ? no_matrix() : A;
    stein equation = {.A = A, .B = B, .Q = Q, .continuous = true, .phase = "lyapunov"};
    return stein_solve(be, equation, tolerance, X);
}

void require_care_solved(backend *be, verdict result) {
    if (result.outcome == NO_SOLUTION)
        fail(be->error, C3L_NO_SOLUTION,
             "the system is not stabilisable: A has a mode that does not decay and that B does not "
             "reach (the largest real part of an eigenvalue is %.10g); add an input for that mode, "
             "or remove it from the model",
             result.radius);
    else if (result.outcome == SINGULAR)
        fail(be->error, C3L_NO_SOLUTION,
             "R is singular, and the continuous equation needs its inverse; give every input a "
             "cost in R");
    else if (result.outcome != SOLVED)
        fail(be->error, C3L_INACCURATE,
             "no stabilising solution was found to the tolerance: the closed loop has a mode very "
             "near the imaginary axis, or Q, R and S are too indefinite for one to exist; check "
             "those, rescale the states, or raise the tolerance");
}

void require_continuous_lyapunov_solved(backend *be, verdict result) {
    if (result.outcome == UNSTABLE)
        fail(be->error, C3L_UNSTABLE,
             "A is not stable in continuous time: an eigenvalue has the real part %.10g, and a "
             "steady state needs them all under 0",
             result.radius);
    else if (result.outcome != SOLVED)
        fail(be->error, C3L_INACCURATE,
             "float64 cannot reach the tolerance: A is nearly unstable, its response grows hugely "
             "before it decays, or the answer overflows; change the states' coordinates or units, "
             "or raise the tolerance");
}
