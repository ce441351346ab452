#include "cli/commands/selftest/checks.h"

#include <math.h>

enum { MEMBERS = 9 };

/* With A = aI and C = Q = R = I, every mode is this scalar system's. */
static double kalman_variance(double a) {
    double u = 2 - a * a;
    return 2 / (u + sqrt(u * u + 4 * a * a));
}

/* Each size takes another kernel. The capacity puts the level at 0.1, under every mode. */
static void check_sizes(probe *self) {
    const int64_t sizes[] = {1, 3, 6};
    const double one = 1;
    const double level = 0.1;
    small identity = small_zeros(6, 6);
    double A[MEMBERS][6][6] = {{{0}}};
    c3l_fleet *fleet = NULL;
    double nats = 0;
    double expected = 0;
    probe_call(self, c3l_fleet_create(self->context, &fleet));
    for (int size = 0; size < 3; size++) {
        int64_t d = identity.rows = identity.columns = sizes[size];
        for (int k = 0; k < MEMBERS; k++) {
            double a = 0.1 * k;
            for (int i = 0; i < d; i++) {
                A[k][i][i] = a;
                identity.at[i][i] = 1;
                nats += log((1 / (1 - a * a) - kalman_variance(a)) / level) / 2;
                expected += kalman_variance(a) + level;
            }
        }
        probe_call(
            self, c3l_fleet_add(fleet,
                                c3l_array_stack(c3l_array_row_major(A[0][0], d, d, 6), MEMBERS, 36),
                                small_view(&identity), c3l_array_scalar(&one),
                                c3l_array_scalar(&one), c3l_array_none(), NULL));
    }
    c3l_allocation *allocation = NULL;
    double loss = NAN;
    probe_call(self, c3l_allocation_solve(fleet, nats, &allocation));
    probe_call(self, c3l_allocation_get_number(allocation, "loss_bound", &loss));
    probe_compare_number(self, loss, expected);
    c3l_allocation_destroy(allocation);
    c3l_fleet_destroy(fleet);
}

const check FLEET_CHECKS[] = {{"Fleet with three sizes of subsystem", check_sizes}, {0}};
