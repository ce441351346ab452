/* Each kind of step once, in sizes that suit the rig. */
#include "sparse/models.h"

CONTEXT_SUITE(device);

Test(device, products_with_many_noises_and_a_full_weight) {
    uint64_t seed = 5;
    sample given = network_sample(12);
    given.A = dense_scaled(0.5, given.A);
    given.C = dense_block(given.C, 0, 0, 2, 12);
    given.R = dense_identity(2);
    given.weight = dense_covariance(12, &seed);
    expect_sparse_agreement(given);
}

#ifdef C3L_HAVE_MUMPS
Test(device, real_and_complex_shifts) {
    expect_sparse_agreement(heat_sample(4, 40));
}

Test(device, few_noises_in_balanced_units) {
    sample given = structure_sample(4);
    for (int64_t i = 0; i < 4; i++)
        for (int64_t j = 0; j < 4; j++) {
            AT(given.A, i, 4 + j) *= 100;
            AT(given.A, 4 + i, j) /= 100;
        }
    expect_sparse_agreement(given);
}
#endif
