/* Physical models, stated in continuous time and then sampled. */
#include "model/examples/examples.h"
#include "model/sampling.h"

static void set_tridiagonal(backend *be, double middle, double beside, matrix A) {
    int64_t n = A.rows;
    fill(be, middle, diagonal(A));
    if (n > 1) {
        fill(be, beside, diagonal(block(A, 0, 1, n - 1, n - 1)));
        fill(be, beside, diagonal(block(A, 1, 0, n - 1, n - 1)));
    }
}

/* Spreads the sensors evenly over the first `places` states, with errors of deviation 0.1. */
static void place_sensors(backend *be, int64_t places, const model *system) {
    int64_t sensors = system->C.rows;
    for (int64_t i = 0; i < sensors; i++)
        fill(be, 1, block(system->C, i, (2 * i + 1) * places / (2 * sensors), 1, 1));
    scale(be, 0.01, system->R);
}

/* u_t = u_xx + white noise, on a rod of length 1 whose ends are held at 0. The slowest mode falls
 * to about 0.95 in a step, however fine the cells. */
void build_heat(backend *be, const model *system) {
    int64_t cells = system->A.rows;
    double conduction = (double)cells * (double)cells;
    set_tridiagonal(be, -2 * conduction, conduction, system->A);
    /* An end is only half a cell away, so it draws twice the heat that a neighbour would. */
    add_identity(be, -conduction, block(system->A, 0, 0, 1, 1));
    add_identity(be, -conduction, block(system->A, cells - 1, cells - 1, 1, 1));
    scale(be, (double)cells, system->Q);
    sample_dynamics(be, 0.005, system->A, system->Q);
    place_sensors(be, cells, system);
}

/* Unit masses between two walls, pushed by white noise. Unit springs, each with a damper of 0.1,
 * tie every mass to its neighbours and to the floor. The states are positions, then velocities. */
void build_chain(backend *be, const model *system) {
    int64_t masses = system->A.rows / 2;
    set_identity(be, block(system->A, 0, masses, masses, masses));
    set_tridiagonal(be, -3, 1, block(system->A, masses, 0, masses, masses));
    set_tridiagonal(be, -0.3, 0.1, block(system->A, masses, masses, masses, masses));
    fill(be, 0, block(system->Q, 0, 0, masses, masses));
    sample_dynamics(be, 0.5, system->A, system->Q);
    place_sensors(be, masses, system);
}
