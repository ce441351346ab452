/* Sparse systems, from the examples to an agent's predictions. */
#include "command.h"

COMMAND_SUITE(sparse);

Test(sparse, a_network_past_the_dense_limit_goes_through_every_command) {
    run_summary("example network --states 33000 --outputs 1 --out net.mat");
    json_t *found = run_json("solve net.mat --nats 2 --effort 5 --agent a.npz --out out.npz");
    expect_value(found, "method", "\"sparse\"");
    expect_value(found, "written", "[\"L\",\"eigenvalues\",\"U\",\"mode_nats\",\"state_nats\"]");
    cr_expect(number(found, "loss_stderr") > 0 && !json_object_get(found, "state_nats"));
    expect_close(number(found, "loss_bound") - number(found, "loss_kalman"),
                 number(found, "loss_excess"), 1e-9);
    json_t *run = run_json("simulate net.mat --agent a.npz --steps 100");
    expect_value(run, "same_system", "true");
    expect_close(number(run, "loss_expected"), number(run, "loss_predicted"), 1e-12);
    write_text("y.csv", "1\n2\n");
    expect_phrases(run_summary("predict y.csv --agent a.npz --out p.npz"), "33000 states");
    expect_refusal(2, "limit|32000", "solve net.mat --nats 2 --dense");
}

Test(sparse, an_estimate_never_appears_without_its_error) {
    run_summary("example mesh --states 530 --outputs 2 --out mesh.mat");
    const char *job = "mesh.mat --continuous --dt 1e-3 --bound-only";
    expect_phrases(run_summary("solve %s --nats 2", job), "sparse, with a basis|standard error");
    expect_phrases(run_summary("sweep %s --nats 0:2:2 --out s.csv", job),
                   "standard error|group1_nats, loss_excess, loss_stderr");
    expect_refusal(2, "continuous time", "solve mesh.mat --nats 2");
}

Test(sparse, a_small_one_is_dense_unless_asked) {
    run_summary("example mesh --states 90 --outputs 2 --out mesh.mat");
    const char *job = "solve mesh.mat --continuous --dt 1e-3 --nats 3 --bound-only";
    json_t *whole = run_json("%s", job);
    expect_value(whole, "method", "\"dense\"");
    cr_expect_eq(number(whole, "loss_stderr"), 0);
    expect_close(number(run_json("%s --sparse", job), "loss_excess"), number(whole, "loss_excess"),
                 1e-7);
    expect_refusal(2, "end the name with .mat", "example network");
}
