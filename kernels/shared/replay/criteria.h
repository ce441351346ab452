/* The scores of a point under the Bayesian linear model. */
#ifndef C3L_KERNELS_SHARED_REPLAY_CRITERIA_H
#define C3L_KERNELS_SHARED_REPLAY_CRITERIA_H

#include "kernels/shared/portable.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum score_kind {
    SCORE_MIC,
    SCORE_SURPRISE,
    SCORE_LEARNABILITY,
    SCORE_INFORMATION_GAIN,
    SCORE_ENTROPY_REDUCTION,
    SCORE_PREDICTION_GAIN,
    SCORE_KIND_COUNT
} score_kind;

/* A point is a column [y; x] of `outputs` targets and `dimension` features, of which the first
 * `width` are the caller's times `scale`. The last, if there is one more, is `bias`. */
typedef struct linear_model {
    int64_t outputs, width, dimension;
    double scale, bias;
    double variance, ridge, eta;
} linear_model;

/* All that a score depends on: q = x'Px, and the squared length of the residual y - W'x. */
typedef struct novelty {
    double q, rho;
} novelty;

PORTABLE double squared_length(const double *x, int64_t length) {
    double total = 0;
    for (int64_t i = 0; i < length; i++)
        total += x[i] * x[i];
    return total;
}

/* The misfit of a candidate is a column [y - W'x; q]. Round-off may take q a little under 0. */
PORTABLE novelty candidate_novelty(const double *misfit, int64_t outputs) {
    novelty point = {fmax(misfit[outputs], 0.0), squared_length(misfit, outputs)};
    return point;
}

/* That of a stored point is [y - W'x; 1 - x'Px]. Given its last entry and the rest's squares: */
PORTABLE novelty left_out_novelty(double slack, double squares) {
    double s = 1 / fmin(fmax(slack, 0x1p-52), 1.0);
    novelty point = {s - 1, squares * s * s};
    return point;
}

/* -log N(r; 0, variance I), where r'r = rho. */
PORTABLE double gaussian_loss(linear_model model, double variance, double rho) {
    return 0.5 * ((double)model.outputs * log(6.283185307179586477 * variance) + rho / variance);
}

PORTABLE double surprise_of(linear_model model, novelty point) {
    return gaussian_loss(model, model.variance * (1 + point.q), point.rho);
}

/* Learning a point divides its residual and its q by 1 + q. */
PORTABLE double learnability_of(linear_model model, novelty point) {
    double s = 1 + point.q;
    return -gaussian_loss(model, model.variance * (1 + point.q / s), point.rho / (s * s));
}

PORTABLE double mic_of(linear_model model, novelty point) {
    return model.eta * learnability_of(model, point) + surprise_of(model, point);
}

PORTABLE double score_of(score_kind kind, linear_model model, novelty point) {
    double half_k = 0.5 * (double)model.outputs;
    double s = 1 + point.q;
    switch (kind) {
    case SCORE_MIC:
        return mic_of(model, point);
    case SCORE_SURPRISE:
        return surprise_of(model, point);
    case SCORE_LEARNABILITY:
        return learnability_of(model, point);
    case SCORE_INFORMATION_GAIN:
        return surprise_of(model, point) -
               model.eta * (gaussian_loss(model, model.variance, point.rho / (s * s)) +
                            half_k * point.q / s);
    case SCORE_ENTROPY_REDUCTION:
        return half_k * log1p(point.q);
    default:
        return point.rho * (point.q / s) * ((2 + point.q) / s);
    }
}

PORTABLE double misfit_score(score_kind kind, linear_model model, bool is_stored,
                             const double *misfit) {
    int64_t k = model.outputs;
    return score_of(kind, model,
                    is_stored ? left_out_novelty(misfit[k], squared_length(misfit, k))
                              : candidate_novelty(misfit, k));
}

#endif
