/* Small models of the kinds that are large in practice, held densely so that both methods can take
 * them. */
#ifndef C3L_TESTS_SPARSE_MODELS_H
#define C3L_TESTS_SPARSE_MODELS_H

#include "support/solves.h"

/* A term with no entries is absent, and a step of 0 is discrete time. */
typedef struct sample {
    dense A, C, Q, R, E, G, weight;
    double step;
} sample;

/* Bilinear elements on a square, with wind. */
sample heat_sample(int64_t side, double wind);
/* Masses on damped springs, driven at two of them. */
sample structure_sample(int64_t masses);
/* Diffusion along random one-way links, in discrete time. */
sample network_sample(int64_t nodes);

/* The caller destroys it. Its arrays last until the test ends. */
c3l_model *model_of(sample given, bool is_sparse);
void set_sparse(c3l_model *model, const char *name, dense X);

/* Each destroys the model. `option` is a switch to turn on, or NULL. */
c3l_system *system_from(c3l_model *model);
c3l_status try_model(c3l_model *model, const char *option, c3l_steady **steady);
c3l_steady *solve_model(c3l_model *model, const char *option);

const char *method_of(const c3l_steady *steady);

/* Destroys the first, which must be of the sparse method and agree with the dense one. */
void expect_agreement(c3l_steady *reduced, sample given);
void expect_sparse_agreement(sample given);

#endif
