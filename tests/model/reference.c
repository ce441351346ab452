#include "support/data.h"

CONTEXT_SUITE(paper);

Test(paper, the_four_examples_equal_the_stored_cases) {
    const char *names[] = {"case1", "case2", "case3", "case4"};
    for (int i = 0; i < 4; i++) {
        plant stored = stored_plant("paper", names[i]);
        dense A = dense_zeros(300, 300), C = dense_zeros(300, 300);
        dense Q = dense_zeros(300, 300), R = dense_zeros(300, 300);
        assert_done(c3l_example_generate(context, names[i], 0, dense_view(A), dense_view(C),
                                         dense_view(Q), dense_view(R)));
        expect_close(A, stored.A, 0);
        expect_close(C, stored.C, 0);
        expect_close(Q, stored.Q, 0);
        expect_close(R, stored.R, 0);
    }
}
