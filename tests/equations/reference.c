/* Inputs made after public bug reports, against answers computed in extended precision. */
#include "problems.h"
#include "support/data.h"

CONTEXT_SUITE(reported);

Test(reported, filters_with_modes_on_the_unit_circle) {
    const char *names[] = {"walk_with_drift", "fixed_seasonal", "constant_state", "unit_ma_root"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        solution found = solve_one((problem){.p = stored_plant("reported", names[i])});
        assert_done(found.status);
        expect_close(found.X, stored_answer("reported", names[i], "P"), 1e-12);
        expect_close(found.gain, stored_answer("reported", names[i], "L"), 1e-12);
        cr_expect_eq(found.marginal, 1, "%s", names[i]);
    }
}

Test(reported, innovations_models) {
    const char *names[] = {"innovations_2", "innovations_4"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        dense in[5];
        for (int k = 0; k < 5; k++)
            in[k] = stored_matrix("reported", names[i], (char[]){"ABQRS"[k], '\0'});
        solution found = solve_one((problem){DARE, {in[0], in[1], in[2], in[3]}, in[4]});
        assert_done(found.status);
        cr_expect_leq(dense_norm(found.X), 1e-13);
    }
}

Test(reported, a_seasonal_model_with_nearly_unit_ma_roots) {
    c3l_steady *steady = steady_of(stored_plant("reported", "sarima_4"));
    expect_close(steady_array(steady, "P"), stored_answer("reported", "sarima_4", "P"), 1e-7);
    expect_close(steady_array(steady, "Sigma"), stored_answer("reported", "sarima_4", "Sigma"),
                 1e-9);
    expect_near(loss_at(steady, 2), 2.871698080729622, 1e-7);
}

Test(reported, stochastic_singularity) {
    problem posed = {.p = stored_plant("reported", "stochastic_singularity")};
    expect_refusal(solve_one(posed).status, C3L_NO_SOLUTION, "CPC' + R is singular");
}
