#include "exact.h"

static const long double CONVERGED = 1e-13L;

exact_plant exact_plant_of(plant p) {
    return (exact_plant){quads_of(p.A), quads_of(p.C), quads_of(p.Q), quads_of(p.R)};
}

static quads reround(quads A, bool symmetric, uint64_t *seed) {
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t j = 0; j < A.cols; j++) {
            quad change = AT(A, i, j) * (random_uniform(seed) < 0.5 ? -0x1p-53 : 0x1p-53);
            AT(A, i, j) = symmetric && j < i ? AT(A, j, i) : AT(A, i, j) + change;
        }
    return A;
}

exact_plant rerounded(exact_plant p, uint64_t *seed) {
    p.A = reround(p.A, false, seed);
    p.C = reround(p.C, false, seed);
    p.Q = reround(p.Q, true, seed);
    p.R = reround(p.R, true, seed);
    return p;
}

/* Replaces X by the sum of A^k X A'^k; false unless A is stable. */
static bool sum_series(quads A, quads *X) {
    for (int step = 0; step < 70; step++) {
        *X = quads_sum(*X, 1, quads_congruence(A, *X));
        A = quads_product(A, A);
        long double size = quads_norm(A);
        if (size < 1e-40L || !isfinite(size))
            return size < 1;
    }
    return false;
}

/* The same with one correction, since the powers of a non-normal A lose many digits. */
static bool sum_series_closely(quads A, quads *X) {
    quads first = *X;
    if (!sum_series(A, X))
        return false;
    quads correction = quads_sum(quads_sum(first, -1, *X), 1, quads_congruence(A, *X));
    sum_series(A, &correction);
    *X = quads_sum(*X, 1, correction);
    return true;
}

/* The same where they lose nearly all. The coordinates whiten the
 * same sum for X's diagonal, so that no power is large in them. */
static bool sum_series_whitened(quads A, quads *X) {
    quads identity = quads_identity(A.rows), T = identity, sizes = identity;
    for (int64_t i = 0; i < A.rows; i++)
        AT(sizes, i, i) = AT(*X, i, i) > 0 ? AT(*X, i, i) : 1;
    long double size = 1;
    for (int step = 0; step < 70 && size > 1e-40L && isfinite(size); step++) {
        quads L = quads_root(sizes);
        T = quads_product(T, L);
        A = quads_solve(L, quads_product(A, L));
        *X = quads_solve(L, quads_transpose(quads_solve(L, *X)));
        *X = quads_sum(*X, 1, quads_congruence(A, *X));
        sizes = quads_sum(identity, 1, quads_congruence(A, identity));
        A = quads_product(A, A);
        size = quads_norm(A);
    }
    *X = quads_congruence(T, *X);
    return size <= 1e-40L;
}

static quads innovation_covariance(const exact_plant *p, quads P) {
    return quads_sum(p->R, 1, quads_congruence(p->C, P));
}

static quads gain_at(const exact_plant *p, quads P) {
    return quads_transpose(quads_solve(innovation_covariance(p, P), quads_product(p->C, P)));
}

static bool agree(quads A, quads B) {
    return quads_norm(quads_sum(A, -1, B)) <= CONVERGED * quads_norm(B);
}

/* Hewer's iteration: the error covariance under a gain, then the best gain for that covariance. It
 * must stand still twice, which also gives P's small entries time to settle. */
static bool settle(const exact_plant *p, quads L, quads *P) {
    *P = p->Q;
    for (int step = 0, still = 0; step < 150; step++) {
        quads AL = quads_product(p->A, L);
        quads next = quads_sum(p->Q, 1, quads_congruence(AL, p->R));
        if (!sum_series(quads_sum(p->A, -1, quads_product(AL, p->C)), &next))
            return false;
        still = step > 0 && agree(next, *P) ? still + 1 : 0;
        *P = next;
        if (still == 2)
            return true;
        L = gain_at(p, *P);
    }
    return false;
}

exact_answer solve_exactly(exact_plant p, const quads *guess) {
    exact_answer answer = {0};
    quads no_gain = {.rows = p.C.cols, .cols = p.C.rows};
    answer.has_filter =
        (guess && settle(&p, gain_at(&p, *guess), &answer.P)) || settle(&p, no_gain, &answer.P);
    if (!answer.has_filter)
        return answer;

    quads L = gain_at(&p, answer.P);
    quads kept = quads_sum(quads_identity(p.A.rows), -1, quads_product(L, p.C));
    quads M = quads_sum(quads_congruence(kept, answer.P), 1, quads_congruence(L, p.R));
    quads X = {0};
    for (int way = 0; way < 2 && !answer.has_bound; way++) {
        bool (*sum)(quads, quads *) = way == 0 ? sum_series_whitened : sum_series_closely;
        quads Sigma = p.Q;
        X = quads_congruence(L, innovation_covariance(&p, answer.P));
        answer.has_bound = sum(p.A, &X) && sum(p.A, &Sigma) && agree(quads_sum(X, 1, M), Sigma);
    }
    if (answer.has_bound) {
        answer.loss_kalman = quads_trace(M);
        answer.modes = quads_eigenvalues(X);
    }
    return answer;
}

/* The level that k active modes would have is highest at the true k. */
long double exact_bound(const exact_answer *answer, double nats) {
    const quads *modes = &answer->modes;
    long double logs = 0, level = 0, loss = (long double)answer->loss_kalman;
    for (int64_t k = 0; k < modes->rows && modes->at[k] > 0; k++) {
        logs += logl((long double)modes->at[k]);
        level = fmaxl(level, expl((logs - 2 * nats) / (long double)(k + 1)));
    }
    for (int64_t k = 0; k < modes->rows && modes->at[k] > 0; k++)
        loss += fminl((long double)modes->at[k], level);
    return loss;
}
