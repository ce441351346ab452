/* What the self-test's checks are written with: small matrices, and a record of what went wrong. */
#ifndef C3L_CLI_COMMANDS_SELFTEST_PROBE_H
#define C3L_CLI_COMMANDS_SELFTEST_PROBE_H

#include <c3l/c3l.h>
#include <stdbool.h>

enum { MAX_ORDER = 21 };

typedef struct small {
    int64_t rows, columns;
    double at[MAX_ORDER][MAX_ORDER];
} small;

small small_zeros(int64_t rows, int64_t columns);
/* H diag(values) H for a fixed reflection H, which hides the diagonal and keeps functions of it. */
small small_reflected(int64_t n, const double *values);
c3l_array small_view(const small *A);

typedef struct probe {
    c3l_context *context; /* under test */
    c3l_context *cpu;
    bool lacked_memory;
    double error;      /* the worst relative error so far */
    char message[512]; /* of the first call that did not do as expected */
} probe;

/* A check goes on after a failed call: the library refuses the null objects that follow. */
void probe_expect(probe *self, c3l_status status, c3l_status expected);
void probe_call(probe *self, c3l_status status);

/* The error is absolute where the expected value is zero. */
void probe_compare(probe *self, const small *found, const small *expected);
void probe_compare_number(probe *self, double found, double expected);

/* A system, and its steady state and bound. */
typedef struct small_system {
    small A, C, Q, R;
    const small *weight; /* or NULL */
} small_system;

typedef struct solved_system {
    c3l_steady *steady;
    c3l_bound *bound;
} solved_system;

c3l_system *probe_create(probe *self, const small_system *given);
solved_system probe_solve(probe *self, const small_system *given, double nats);
double probe_bound_number(probe *self, solved_system solved, const char *name);
void solved_system_destroy(solved_system solved);

#endif
