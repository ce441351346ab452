#include "cli/commands/selftest/probe.h"

#include <math.h>
#include <stdio.h>

small small_zeros(int64_t rows, int64_t columns) {
    return (small){.rows = rows, .columns = columns};
}

/* H = I - 2 v v' / v'v for v = (1, 2, ..., n). */
static double reflection(int64_t n, int64_t i, int64_t j) {
    return (i == j) - 12.0 * (double)((i + 1) * (j + 1)) / (double)(n * (n + 1) * (2 * n + 1));
}

small small_reflected(int64_t n, const double *values) {
    small A = small_zeros(n, n);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++)
            for (int64_t k = 0; k < n; k++)
                A.at[i][j] += reflection(n, i, k) * reflection(n, j, k) * values[k];
    }
    return A;
}

c3l_array small_view(const small *A) {
    return c3l_array_row_major(&A->at[0][0], A->rows, A->columns, MAX_ORDER);
}

void probe_expect(probe *self, c3l_status status, c3l_status expected) {
    self->lacked_memory |= status == C3L_OUT_OF_MEMORY;
    if (status == expected || self->message[0])
        return;
    if (status == C3L_OK) {
        (void)snprintf(self->message, sizeof self->message, "an answer came in place of '%s'",
                       c3l_status_describe(expected));
    } else {
        (void)snprintf(self->message, sizeof self->message, "%s: %s", c3l_status_describe(status),
                       c3l_context_message(self->context));
    }
}

void probe_call(probe *self, c3l_status status) {
    probe_expect(self, status, C3L_OK);
}

static void record_error(probe *self, double distance, double size) {
    double error = size > 0 ? distance / size : distance;
    self->error = isnan(error) ? INFINITY : fmax(self->error, error);
}

void probe_compare(probe *self, const small *found, const small *expected) {
    double distance = 0;
    double size = 0;
    for (int64_t i = 0; i < expected->rows; i++) {
        for (int64_t j = 0; j < expected->columns; j++) {
            distance = hypot(distance, found->at[i][j] - expected->at[i][j]);
            size = hypot(size, expected->at[i][j]);
        }
    }
    record_error(self, distance, size);
}

void probe_compare_number(probe *self, double found, double expected) {
    record_error(self, fabs(found - expected), fabs(expected));
}

c3l_system *probe_create(probe *self, const small_system *given) {
    c3l_system *system = NULL;
    probe_call(self, c3l_system_create(self->context, small_view(&given->A), small_view(&given->C),
                                       small_view(&given->Q), small_view(&given->R), &system));
    if (given->weight)
        probe_call(self, c3l_system_set_weight(system, small_view(given->weight)));
    return system;
}

solved_system probe_solve(probe *self, const small_system *given, double nats) {
    solved_system solved = {0};
    c3l_system *system = probe_create(self, given);
    probe_call(self, c3l_steady_solve(system, NULL, &solved.steady));
    probe_call(self, c3l_bound_solve(solved.steady, nats, &solved.bound));
    c3l_system_destroy(system);
    return solved;
}

double probe_bound_number(probe *self, solved_system solved, const char *name) {
    double value = NAN;
    probe_call(self, c3l_bound_get_number(solved.bound, name, &value));
    return value;
}

void solved_system_destroy(solved_system solved) {
    c3l_bound_destroy(solved.bound);
    c3l_steady_destroy(solved.steady);
}
