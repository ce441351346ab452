/* Each failure has its exit code and its message, and leaves an earlier result as it was. */
#include "command.h"
#include "systems.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

COMMAND_SUITE(refusals);

static void expect_both_refuse(int code, const char *path, const char *phrases) {
    expect_refusal(code, phrases, "solve %s --bits 1 --bound-only", path);
    expect_refusal(code, phrases, "kalman %s --json", path);
}

static void expect_invalid(const char *members, const char *phrases) {
    write_json("s.json", members);
    expect_both_refuse(2, "s.json", phrases);
}

Test(refusals, missing_matrix) {
    expect_invalid(TWO_STATES ", 'Q': 1, 'Rn': 1", "s.json|R is missing|Sigma_nu|Rn");
    write_json("s.json", TWO_STATES ", 'Q': 1, 'R': 1");
    expect_refusal(2, "s.json|B is missing|A, B, Q and R", "dare s.json");
}

Test(refusals, wrong_shape) {
    expect_invalid("'A': [[1, 2]], 'C': 1, 'Q': 1, 'R': 1", "s.json|A is 1 x 2|square");
    expect_invalid("'A': 0.5, 'C': [[1, 2], [3, 4]], 'Q': 1, 'R': 1", "C is 2 x 2|a column");
    expect_invalid(TWO_STATES ", 'Q': [1, 2, 3], 'R': 1", "Q is a vector of length 3|2 x 2");
    expect_invalid(TWO_STATES ", 'Q': 1, 'R': [[1, 0], [0, 1]]", "R is 2 x 2|1 output");
    expect_invalid(TWO_STATES ", 'Q': [], 'R': 1", "Q|empty");
}

Test(refusals, not_a_number) {
    model system = random_model(3, 2, 1);
    AT(system.C, 1, 2) = NAN;
    save_model("s.npz", system);
    expect_both_refuse(2, "s.npz", "s.npz|C|NaN");
}

Test(refusals, complex_values) {
    write_sparse_system("plant", 1);
    write_text("plant/A.mtx", "%%MatrixMarket matrix array complex general\n1 1\n0.5 0.5\n");
    expect_both_refuse(2, "plant", "plant|A|complex");
}

Test(refusals, not_a_covariance) {
    expect_invalid(TWO_STATES ", 'Q': [[1, 2], [2, 1]], 'R': 1", "s.json|Q|eigenvalue");
    expect_invalid(TWO_STATES ", 'Q': [[2, 1], [0, 2]], 'R': 1", "s.json|Q|symmetric");
    expect_invalid(TWO_STATES ", 'Q': 1, 'Sigma_nu': -1", "s.json|Sigma_nu");
}

Test(refusals, unstable_system) {
    write_json("s.json", "'A': -1.5, 'C': 1, 'Q': 1, 'R': 1");
    expect_refusal(3, "s.json|A|1.5|--continuous|c3l horizon|c3l kalman", "solve s.json --bits 1");
    expect_refusal(3, "s.json|A|1.5", "lyap s.json");
}

Test(refusals, unstable_in_continuous_time) {
    write_json("s.json", "'A': 0.5, 'C': 1, 'Q': 1, 'R': 1");
    expect_refusal(3, "s.json|1.648|after sampling", "solve s.json --bits 1 --continuous --dt 1");
}

Test(refusals, undetectable_system) {
    write_json("s.json", "'A': [[2, 0], [0, 0.5]], 'C': [0, 1], 'Q': 1, 'R': 1");
    expect_refusal(3, "s.json|detectable", "kalman s.json");
}

Test(refusals, truncated_file) {
    const char *paths[] = {"s.npz", "s.mat"};
    for (int i = 0; i < 2; i++) {
        save_model(paths[i], random_model(8, 8, 1));
        struct stat status;
        cr_assert_eq(stat(paths[i], &status), 0);
        cr_assert_eq(truncate(paths[i], status.st_size - 100), 0);
        expect_both_refuse(2, paths[i], paths[i]);
        expect_both_refuse(2, paths[i], "truncated");
    }
}

Test(refusals, header_that_claims_more_than_the_file_holds) {
    write_sparse_system("plant", 2000);
    write_text("plant/A.mtx", "%%MatrixMarket matrix array real general\n2000 2000\n0.5\n");
    expect_both_refuse(2, "plant", "plant/A.mtx|line 2|claims 4000000");
}

Test(refusals, full_disk) {
    save_model("s.npz", random_model(30, 30, 1));
    launch.file_size_limit = 4096;
    expect_both_refuse(4, "s.npz", "old.npz");
    plant_old_file("old.mat");
    expect_failure(run("kalman s.npz --out old.mat"), 4, "old.mat");
    expect_old_file("old.mat");
}

Test(refusals, output_folder_that_does_not_exist_fails_before_the_solve) {
    write_json("s.json", "'A': 2, 'Q': 1");
    expect_failure(run("lyap s.json --out absent/out.npz"), 4, "absent/out.npz");
}

Test(refusals, standard_output_that_is_full_or_closed) {
    launch.stdout_descriptor = open("/dev/full", O_WRONLY);
    expect_failure(run("example --json"), 4, "standard output|No space");
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    close(ends[0]);
    launch.stdout_descriptor = ends[1];
    expect_failure(run("--help"), 4, "standard output|Broken pipe");
}

Test(refusals, cuda_with_no_gpu) {
    cr_assert_eq(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    write_json("s.json", TWO_STATES ", 'Q': 1, 'R': 1");
    expect_refusal(4, "--device cuda|--device cpu", "solve s.json --bits 1 --device cuda");
    expect_failure(run("selftest --device cuda:0"), 4, "--device cuda:0");
}
