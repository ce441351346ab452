/* The public API in a line or two, on a context that each test opens on the device named in
 * C3L_TEST_DEVICE, or else the CPU. What these make is destroyed when the test ends. */
#ifndef C3L_TESTS_SUPPORT_SOLVES_H
#define C3L_TESTS_SUPPORT_SOLVES_H

#include "support/plant.h"

#include <c3l/c3l.h>
#include <criterion/criterion.h>
#include <math.h>

extern c3l_context *context;
void open_context(void); /* skips the test if it is for a GPU and there is none */
void close_context(void);
#define CONTEXT_SUITE(name) TestSuite(name, .init = open_context, .fini = close_context)

void assert_done(c3l_status status);
void expect_refusal(c3l_status status, c3l_status expected, const char *words);
void expect_close(dense actual, dense expected, double tolerance);
#define expect_near(actual, expected, tolerance)                                                   \
    expect_near_at(__LINE__, actual, expected, tolerance)
void expect_near_at(int line, double actual, double expected, double tolerance); /* relative */

plant scalar_plant(double a, double c, double q, double r);
plant random_plant(int64_t states, int64_t outputs, uint64_t *seed); /* well conditioned */
/* The same plant with the states V theta. */
plant transformed_plant(plant p, dense V, dense V_inverse);

c3l_status try_system(plant p, c3l_system **system);
c3l_status try_kalman(plant p, c3l_kalman **kalman);
c3l_status try_steady(plant p, c3l_steady **steady);
c3l_steady *steady_of(plant p);
c3l_steady *weighted_steady_of(plant p, dense weight);
c3l_bound *bound_of(const c3l_steady *steady, double nats);

double steady_number(const c3l_steady *steady, const char *name);
double bound_number(const c3l_bound *bound, const char *name);
double loss_at(const c3l_steady *steady, double nats);
dense kalman_array(const c3l_kalman *kalman, const char *name, int64_t rows, int64_t cols);
dense steady_array(const c3l_steady *steady, const char *name);
dense bound_array(const c3l_bound *bound, const char *name, int64_t rows, int64_t cols);

#endif
