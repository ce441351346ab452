#include "systems.h"

#include "files.h"
#include <math.h>

enum { STEPS_TO_SETTLE = 300 };

model random_model(int64_t states, int64_t outputs, uint64_t seed) {
    model system;
    system.A = dense_stable(states, &seed);
    system.C = dense_gaussian(outputs, states, &seed);
    system.Q = dense_covariance(states, &seed);
    system.R = dense_covariance(outputs, &seed);
    return system;
}

void save_model(const char *path, model system) {
    SAVE(path, {"A", dense_view(system.A)}, {"C", dense_view(system.C)},
         {"Q", dense_view(system.Q)}, {"R", dense_view(system.R)});
}

filter settled_filter(model system) {
    filter now = {.M = system.Q};
    for (int step = 0; step < STEPS_TO_SETTLE; step++) {
        now.P = dense_sum(dense_congruence(system.A, now.M), 1, system.Q);
        dense V = dense_sum(dense_congruence(system.C, now.P), 1, system.R);
        now.L = dense_transpose(dense_solve(V, dense_product(system.C, now.P)));
        dense kept = dense_sum(dense_identity(system.A.rows), -1, dense_product(now.L, system.C));
        now.M = dense_sum(dense_congruence(kept, now.P), 1, dense_congruence(now.L, system.R));
        now.K = dense_product(kept, system.A);
    }
    return now;
}

dense settled_covariance(dense A, dense Q) {
    dense X = Q;
    for (int step = 0; step < STEPS_TO_SETTLE; step++)
        X = dense_sum(dense_congruence(A, X), 1, Q);
    return X;
}

void expect_filter(const char *path, filter expected) {
    expect_matrix(load(path, "P"), expected.P, 1e-12);
    expect_matrix(load(path, "M"), expected.M, 1e-12);
    expect_matrix(load(path, "K"), expected.K, 1e-12);
    expect_matrix(load(path, "L"), expected.L, 1e-12);
}

double scalar_bound(double a, double q, double r, double nats) {
    double u = (1 - a * a) * r + q;
    double M = (sqrt(u * u + 4 * a * a * q * r) - u) / (2 * a * a);
    return M + exp(-2 * nats) * (q / (1 - a * a) - M);
}
