/* With z = [theta; S before], one step is linear in x = [z; w; v]:
 *
 *     theta' = A theta + w,    S = G S before + H (C theta + v) + noise.
 *
 * The agent's noise is summed apart, as Xi. */
#include "exact_audit.h"

#include "quad.h"

#include <string.h>

typedef struct exact_step {
    quads transition, noise;  /* of z */
    quads error, error_noise; /* theta - D S = error z + error_noise v */
} exact_step;

static quads zeros(int64_t rows, int64_t cols) {
    cr_assert(rows <= QUAD_SIDE && cols <= QUAD_SIDE);
    return (quads){.rows = rows, .cols = cols};
}

static void put(quads from, quads *to, int64_t row, int64_t col) {
    for (int64_t i = 0; i < from.rows; i++)
        for (int64_t j = 0; j < from.cols; j++)
            AT(*to, row + i, col + j) = AT(from, i, j);
}

static quads trailing(quads from, int64_t first, int64_t count) {
    quads part = zeros(count, count);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < count; j++)
            AT(part, i, j) = AT(from, first + i, first + j);
    return part;
}

static exact_step step_of(weighted_plant system, terms agent) {
    plant p = system.plant;
    int64_t d = p.A.rows, r = agent.G.rows;
    quads H = quads_of(agent.H), D = quads_of(agent.D);
    exact_step step = {zeros(d + r, d + r), zeros(d + r, d + r), zeros(d, d + r),
                       quads_product(D, H)};
    quads update = zeros(r, d + r);
    put(quads_product(H, quads_of(p.C)), &update, 0, 0);
    put(quads_of(agent.G), &update, 0, d);
    put(quads_of(p.A), &step.transition, 0, 0);
    put(update, &step.transition, d, 0);
    put(quads_of(p.Q), &step.noise, 0, 0);
    put(quads_congruence(H, quads_of(p.R)), &step.noise, d, d);
    if (system.S.at) {
        quads cross = quads_product(quads_of(system.S), quads_transpose(H));
        put(cross, &step.noise, 0, d);
        put(quads_transpose(cross), &step.noise, d, 0);
    }
    put(quads_identity(d), &step.error, 0, 0);
    step.error = quads_sum(step.error, -1, quads_product(D, update));
    return step;
}

/* Of a definite matrix, by elimination. */
static quad determinant(quads X) {
    quad product = 1;
    for (int64_t k = 0; k < X.rows; k++) {
        product *= AT(X, k, k);
        for (int64_t i = k + 1; i < X.rows; i++)
            for (int64_t j = k + 1; j < X.rows; j++)
                AT(X, i, j) -= AT(X, i, k) / AT(X, k, k) * AT(X, k, j);
    }
    return product;
}

/* `before` and `after` are Cov z without the agent's noise, and `states` of the agent's are used.
 */
static exact_figures figures_of(weighted_plant system, terms agent, const exact_step *step,
                                quads before, quads after, quads Xi, int64_t states) {
    quads errors = quads_sum(quads_congruence(step->error, before), 1,
                             quads_congruence(step->error_noise, quads_of(system.plant.R)));
    errors = quads_sum(errors, 1, quads_congruence(quads_of(agent.D), Xi));
    quads noise = trailing(Xi, 0, states);
    quads whole = quads_sum(trailing(after, system.plant.A.rows, states), 1, noise);
    quad ratio = determinant(whole) / determinant(noise);
    return (exact_figures){(double)quads_trace(quads_product(quads_of(system.weight), errors)),
                           states > 0 && quads_norm(Xi) == 0
                               ? INFINITY
                               : (double)log1pl((long double)(ratio - 1)) / 2};
}

enum { MOST_UNKNOWNS = QUAD_SIDE * (QUAD_SIDE + 1) / 2 };

static quad magnitude(quad x) {
    return x < 0 ? -x : x;
}

/* Gauss-Jordan elimination with partial pivoting. Column n is the right side, then the solution. */
static void eliminate(int64_t n, quad rows[][MOST_UNKNOWNS + 1]) {
    for (int64_t k = 0; k < n; k++) {
        int64_t pivot = k;
        for (int64_t i = k + 1; i < n; i++)
            pivot = magnitude(rows[i][k]) > magnitude(rows[pivot][k]) ? i : pivot;
        quad divisor = rows[pivot][k];
        for (int64_t j = k; j <= n; j++) {
            quad entry = rows[pivot][j];
            rows[pivot][j] = rows[k][j];
            rows[k][j] = entry / divisor;
        }
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = n; i != k && rows[i][k] != 0 && j >= k; j--)
                rows[i][j] -= rows[i][k] * rows[k][j];
    }
}

/* Powers of two near the deviations that a few steps reach. */
static quads rough_units(quads F, quads Q) {
    quads X = Q, sizes = zeros(Q.rows, 1);
    for (int64_t step = 0; step < Q.rows; step++)
        X = quads_sum(Q, 1, quads_congruence(F, X));
    for (int64_t i = 0; i < Q.rows; i++)
        sizes.at[i] = AT(X, i, i) > 0 ? ldexpl(1, ilogbl((long double)AT(X, i, i)) / 2) : 1;
    return sizes;
}

static int64_t unknown(int64_t i, int64_t j) {
    return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

/* X = F X F' + Q, as linear equations for X's entries. Doubling would lose even these digits to
 * the powers of a companion matrix. */
static quads solve_lyapunov(quads F, quads Q) {
    static quad rows[MOST_UNKNOWNS][MOST_UNKNOWNS + 1];
    int64_t side = F.rows, n = unknown(side, 0);
    const quad *size = (quads[]) {
        rough_units(F, Q)
        } -> at;
    memset(rows, 0, sizeof rows);
    for (int64_t i = 0; i < side * side; i++)
        F.at[i] *= size[i % side] / size[i / side];
    for (int64_t i = 0; i < side; i++)
        for (int64_t j = 0; j <= i; j++) {
            quad *row = rows[unknown(i, j)];
            row[unknown(i, j)] = 1;
            row[n] = AT(Q, i, j) / (size[i] * size[j]);
            for (int64_t k = 0; k < side * side; k++)
                row[unknown(k / side, k % side)] -= AT(F, i, k / side) * AT(F, j, k % side);
        }
    eliminate(n, rows);
    for (int64_t k = 0; k < side * side; k++)
        Q.at[k] = rows[unknown(k / side, k % side)][n] * size[k / side] * size[k % side];
    return Q;
}

/* Solves again in coordinates where the first answer is diagonal, as the equations are then benign.
 */
static quads stationary(quads F, quads Q) {
    quads X = solve_lyapunov(F, Q), first = X;
    quads to = quads_identity(X.rows), back = to;
    for (int64_t k = 0; k < X.rows; k++)
        for (int64_t i = k + 1; i < X.rows && AT(X, k, k) > 1e-24 * AT(first, k, k); i++) {
            quad factor = AT(back, i, k) = AT(X, i, k) / AT(X, k, k);
            for (int64_t j = 0; j < X.rows; j++) {
                AT(X, i, j) -= factor * AT(X, k, j);
                AT(to, i, j) -= factor * AT(to, k, j);
            }
        }
    F = quads_product(quads_product(to, F), back);
    return quads_congruence(back, solve_lyapunov(F, quads_congruence(to, Q)));
}

static bool is_stable(quads G) {
    for (int squarings = 0; squarings < 60 && !(quads_norm(G) < 1e-30L); squarings++)
        G = quads_product(G, G);
    return quads_norm(G) < 1e-30L;
}

exact_figures audit_steady_exactly(weighted_plant system, const c3l_agent *agent) {
    terms item = agent_item(agent, 0);
    exact_step step = step_of(system, item);
    cr_assert(is_stable(quads_of(item.G)));
    quads joint = stationary(step.transition, step.noise);
    return figures_of(system, item, &step, joint, joint,
                      stationary(quads_of(item.G), quads_of(item.W)), item.G.rows);
}

exact_figures audit_steps_exactly(weighted_plant system, dense Sigma0, const c3l_agent *agent) {
    plant p = system.plant;
    int64_t r = (int64_t)agent_number(agent, "states");
    dense states = dense_zeros((int64_t)agent_number(agent, "items"), 1);
    assert_done(c3l_agent_get_array(agent, "states", c3l_array_vector(states.at, states.rows)));
    quads joint = zeros(p.A.rows + r, p.A.rows + r), Xi = zeros(r, r);
    put(quads_sum(quads_of(p.Q), 1, quads_congruence(quads_of(p.A), quads_of(Sigma0))), &joint, 0,
        0);
    exact_figures total = {0, 0};
    for (int64_t t = 0; t < states.rows; t++) {
        terms item = agent_item(agent, t);
        exact_step step = step_of(system, item);
        quads next = quads_sum(step.noise, 1, quads_congruence(step.transition, joint));
        Xi = quads_sum(quads_of(item.W), 1, quads_congruence(quads_of(item.G), Xi));
        exact_figures now = figures_of(system, item, &step, joint, next, Xi, (int64_t)states.at[t]);
        total = (exact_figures){total.loss + now.loss, fmax(total.information, now.information)};
        joint = next;
    }
    return total;
}
