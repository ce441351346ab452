/* The four cases of section 7.3 of the paper. */
#include "model/examples/examples.h"

static void set_diagonal_by_thirds(backend *be, double first, double second, double third,
                                   matrix A) {
    int64_t count = A.rows / 3;
    fill(be, first, block(diagonal(A), 0, 0, count, 1));
    fill(be, second, block(diagonal(A), count, 0, count, 1));
    fill(be, third, block(diagonal(A), 2 * count, 0, count, 1));
}

/* Different mixing times. */
void build_case1(backend *be, const model *system) {
    set_diagonal_by_thirds(be, 0.99, 0.95, 0.9, system->A);
    set_identity(be, system->C);
}

/* Different noise in the state. */
void build_case2(backend *be, const model *system) {
    add_identity(be, 0.95, system->A);
    set_identity(be, system->C);
    set_diagonal_by_thirds(be, 10, 3, 1, system->Q);
}

/* Different signal-to-noise ratios. */
void build_case3(backend *be, const model *system) {
    add_identity(be, 0.95, system->A);
    set_diagonal_by_thirds(be, 1, 1, 0.25, system->C);
    set_diagonal_by_thirds(be, 0.1, 10, 10, system->R);
}

/* Blocks of three states, in which the second drives the first. */
void build_case4(backend *be, const model *system) {
    int64_t blocks = system->A.rows / 3;
    matrix couplings = diagonal(block(system->A, 0, 1, blocks, blocks));
    couplings.row_step *= 3;
    fill(be, 0.05, couplings);
    add_identity(be, 0.95, system->A);
    set_identity(be, system->C);
}
