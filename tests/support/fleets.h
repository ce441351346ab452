/* The fleet interface in a line or two. What these make is destroyed by `close_fleets`. */
#ifndef C3L_TESTS_SUPPORT_FLEETS_H
#define C3L_TESTS_SUPPORT_FLEETS_H

#include "support/solves.h"

void close_fleets(void);
#define FLEET_SUITE(name) TestSuite(name, .init = open_context, .fini = close_fleets)

typedef struct stacks {
    c3l_array A, C, Q, R;
} stacks;

c3l_array empty_stack(int64_t count, int64_t rows, int64_t cols);
dense item_of(c3l_array stack, int64_t item); /* shares the stack's memory */
stacks stacks_of(const plant *plants, int64_t count);
c3l_array vector_view(dense column);

c3l_options *options_with(const char *name, double value);
c3l_fleet *empty_fleet(void);
c3l_status try_adding(c3l_fleet *fleet, const plant *plants, int64_t count,
                      const c3l_options *options);
c3l_fleet *fleet_of(const plant *plants, int64_t count);
dense fleet_array(const c3l_fleet *fleet, const char *name);

c3l_allocation *shared(const c3l_fleet *fleet, double nats);
c3l_allocation *for_loss(const c3l_fleet *fleet, double loss);
c3l_allocation *each(const c3l_fleet *fleet, c3l_array nats);
double allocation_number(const c3l_allocation *allocation, const char *name);
dense allocation_array(const c3l_allocation *allocation, const char *name);

/* By the dense solvers, whatever the zero pattern. */
c3l_steady *whole_steady_of(plant p);
/* The plants side by side, their states and outputs shuffled; state i of the sum goes to place[i].
 */
plant shuffled_sum(const plant *plants, int64_t count, int64_t *place, uint64_t *seed);

#endif
