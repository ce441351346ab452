#include "support/solves.h"

#include <stdlib.h>
#include <string.h>

c3l_context *context;

static struct made {
    struct made *next;
    c3l_system *system;
    c3l_kalman *kalman;
    c3l_steady *steady;
    c3l_bound *bound;
} * all_made;

static struct made *remember(void) {
    struct made *entry = calloc(1, sizeof *entry);
    if (!entry)
        abort();
    entry->next = all_made;
    return all_made = entry;
}

void open_context(void) {
    const char *device = getenv("C3L_TEST_DEVICE");
    c3l_status status = c3l_context_create(device ? device : "cpu", &context);
    if (status == C3L_NO_DEVICE && !getenv("C3L_REQUIRE_GPU"))
        cr_skip_test("no GPU");
    assert_done(status);
}

/* The context goes first, which its objects must survive. */
void close_context(void) {
    c3l_context_destroy(context);
    context = NULL;
    while (all_made) {
        struct made *entry = all_made;
        all_made = entry->next;
        c3l_system_destroy(entry->system);
        c3l_kalman_destroy(entry->kalman);
        c3l_steady_destroy(entry->steady);
        c3l_bound_destroy(entry->bound);
        free(entry);
    }
}

void assert_done(c3l_status status) {
    cr_assert_eq(status, C3L_OK, "%s", c3l_context_message(context));
}

void expect_refusal(c3l_status status, c3l_status expected, const char *words) {
    const char *message = status == C3L_OK ? "" : c3l_context_message(context);
    cr_expect_eq(status, expected, "status %d, not %d, for \"%s\": %s", status, expected, words,
                 message);
    cr_expect_not_null(strstr(message, words), "\"%s\" lacks \"%s\"", message, words);
}

void expect_close(dense actual, dense expected, double tolerance) {
    double error = dense_error(actual, expected);
    cr_expect_leq(error, tolerance, "off by %g, over %g", error, tolerance);
}

void expect_near_at(int line, double actual, double expected, double tolerance) {
    cr_expect(actual == expected || fabs(actual - expected) <= tolerance * fabs(expected),
              "line %d: %.17g, not %.17g", line, actual, expected);
}

plant scalar_plant(double a, double c, double q, double r) {
    return (plant){dense_of(1, 1, &a), dense_of(1, 1, &c), dense_of(1, 1, &q), dense_of(1, 1, &r)};
}

plant random_plant(int64_t states, int64_t outputs, uint64_t *seed) {
    plant p = {.A = dense_stable(states, seed)};
    p.C = dense_scaled(1 / sqrt((double)states), dense_gaussian(outputs, states, seed));
    p.Q = dense_covariance(states, seed);
    p.R = dense_covariance(outputs, seed);
    return p;
}

plant transformed_plant(plant p, dense V, dense V_inverse) {
    return (plant){dense_product(dense_product(V, p.A), V_inverse), dense_product(p.C, V_inverse),
                   dense_congruence(V, p.Q), p.R};
}

c3l_status try_system(plant p, c3l_system **system) {
    c3l_status status = c3l_system_create(context, dense_view(p.A), dense_view(p.C),
                                          dense_view(p.Q), dense_view(p.R), system);
    remember()->system = *system;
    return status;
}

c3l_status try_kalman(plant p, c3l_kalman **kalman) {
    c3l_system *system = NULL;
    *kalman = NULL;
    c3l_status status = try_system(p, &system);
    status = status == C3L_OK ? c3l_kalman_solve(system, NULL, kalman) : status;
    remember()->kalman = *kalman;
    return status;
}

static c3l_status try_weighted_steady(plant p, c3l_array weight, c3l_steady **steady) {
    c3l_system *system = NULL;
    *steady = NULL;
    c3l_status status = try_system(p, &system);
    status = status == C3L_OK ? c3l_system_set_weight(system, weight) : status;
    status = status == C3L_OK ? c3l_steady_solve(system, NULL, steady) : status;
    remember()->steady = *steady;
    return status;
}

c3l_status try_steady(plant p, c3l_steady **steady) {
    return try_weighted_steady(p, c3l_array_none(), steady);
}

c3l_steady *steady_of(plant p) {
    c3l_steady *steady = NULL;
    assert_done(try_steady(p, &steady));
    return steady;
}

c3l_steady *weighted_steady_of(plant p, dense weight) {
    c3l_steady *steady = NULL;
    assert_done(try_weighted_steady(p, dense_view(weight), &steady));
    return steady;
}

c3l_bound *bound_of(const c3l_steady *steady, double nats) {
    struct made *entry = remember();
    assert_done(c3l_bound_solve(steady, nats, &entry->bound));
    return entry->bound;
}

double steady_number(const c3l_steady *steady, const char *name) {
    double value = NAN;
    assert_done(c3l_steady_get_number(steady, name, &value));
    return value;
}

double bound_number(const c3l_bound *bound, const char *name) {
    double value = NAN;
    assert_done(c3l_bound_get_number(bound, name, &value));
    return value;
}

double loss_at(const c3l_steady *steady, double nats) {
    return bound_number(bound_of(steady, nats), "loss_bound");
}

dense kalman_array(const c3l_kalman *kalman, const char *name, int64_t rows, int64_t cols) {
    dense out = dense_zeros(rows, cols);
    assert_done(c3l_kalman_get_array(kalman, name, dense_view(out)));
    return out;
}

dense steady_array(const c3l_steady *steady, const char *name) {
    int64_t cols = (int64_t)steady_number(steady, strcmp(name, "L") == 0 ? "outputs" : "states");
    dense out = dense_zeros((int64_t)steady_number(steady, "states"),
                            strcmp(name, "eigenvalues") == 0 ? 1 : cols);
    assert_done(c3l_steady_get_array(steady, name, dense_view(out)));
    return out;
}

dense bound_array(const c3l_bound *bound, const char *name, int64_t rows, int64_t cols) {
    dense out = dense_zeros(rows, cols);
    assert_done(c3l_bound_get_array(bound, name, dense_view(out)));
    return out;
}
