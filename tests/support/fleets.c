#include "support/fleets.h"

#include <string.h>

enum { MOST_HELD = 512 };
static c3l_fleet *fleets[MOST_HELD];
static c3l_allocation *allocations[MOST_HELD];
static c3l_options *option_sets[MOST_HELD];
static c3l_steady *steadies[4 * MOST_HELD];
static int fleet_count, allocation_count, option_count, steady_count;

void close_fleets(void) {
    while (fleet_count)
        c3l_fleet_destroy(fleets[--fleet_count]);
    while (allocation_count)
        c3l_allocation_destroy(allocations[--allocation_count]);
    while (option_count)
        c3l_options_destroy(option_sets[--option_count]);
    while (steady_count)
        c3l_steady_destroy(steadies[--steady_count]);
    close_context();
}

c3l_array empty_stack(int64_t count, int64_t rows, int64_t cols) {
    return c3l_array_stack(
        c3l_array_row_major(dense_zeros(count * rows, cols).at, rows, cols, cols), count,
        rows * cols);
}

dense item_of(c3l_array stack, int64_t item) {
    return (dense){(double *)stack.data + item * stack.strides[0], stack.shape[1], stack.shape[2]};
}

static void put(c3l_array stack, int64_t item, dense value) {
    memcpy(item_of(stack, item).at, value.at, (size_t)(value.rows * value.cols) * sizeof(double));
}

stacks stacks_of(const plant *plants, int64_t count) {
    int64_t d = plants->C.cols;
    int64_t m = plants->C.rows;
    stacks all = {empty_stack(count, d, d), empty_stack(count, m, d), empty_stack(count, d, d),
                  empty_stack(count, m, m)};
    for (int64_t i = 0; i < count; i++) {
        put(all.A, i, plants[i].A);
        put(all.C, i, plants[i].C);
        put(all.Q, i, plants[i].Q);
        put(all.R, i, plants[i].R);
    }
    return all;
}

c3l_array vector_view(dense column) {
    return c3l_array_vector(column.at, column.rows * column.cols);
}

c3l_options *options_with(const char *name, double value) {
    cr_assert_lt(option_count, MOST_HELD);
    assert_done(c3l_options_create(context, &option_sets[option_count]));
    assert_done(c3l_options_set_number(option_sets[option_count], name, value));
    return option_sets[option_count++];
}

c3l_fleet *empty_fleet(void) {
    cr_assert_lt(fleet_count, MOST_HELD);
    assert_done(c3l_fleet_create(context, &fleets[fleet_count]));
    return fleets[fleet_count++];
}

c3l_status try_adding(c3l_fleet *fleet, const plant *plants, int64_t count,
                      const c3l_options *options) {
    stacks all = stacks_of(plants, count);
    return c3l_fleet_add(fleet, all.A, all.C, all.Q, all.R, c3l_array_none(), options);
}

c3l_fleet *fleet_of(const plant *plants, int64_t count) {
    c3l_fleet *fleet = empty_fleet();
    assert_done(try_adding(fleet, plants, count, NULL));
    return fleet;
}

dense fleet_array(const c3l_fleet *fleet, const char *name) {
    double count = 0;
    assert_done(c3l_fleet_get_number(fleet, "subsystems", &count));
    dense values = dense_zeros((int64_t)count, 1);
    assert_done(c3l_fleet_get_array(fleet, name, vector_view(values)));
    return values;
}

static c3l_allocation **next_allocation(void) {
    cr_assert_lt(allocation_count, MOST_HELD);
    return &allocations[allocation_count++];
}

c3l_allocation *shared(const c3l_fleet *fleet, double nats) {
    c3l_allocation **made = next_allocation();
    assert_done(c3l_allocation_solve(fleet, nats, made));
    return *made;
}

c3l_allocation *for_loss(const c3l_fleet *fleet, double loss) {
    c3l_allocation **made = next_allocation();
    assert_done(c3l_allocation_solve_for_loss(fleet, loss, made));
    return *made;
}

c3l_allocation *each(const c3l_fleet *fleet, c3l_array nats) {
    c3l_allocation **made = next_allocation();
    assert_done(c3l_allocation_solve_each(fleet, nats, made));
    return *made;
}

double allocation_number(const c3l_allocation *allocation, const char *name) {
    double value = 0;
    assert_done(c3l_allocation_get_number(allocation, name, &value));
    return value;
}

dense allocation_array(const c3l_allocation *allocation, const char *name) {
    dense values = dense_zeros((int64_t)allocation_number(allocation, "subsystems"), 1);
    assert_done(c3l_allocation_get_array(allocation, name, vector_view(values)));
    return values;
}

c3l_steady *whole_steady_of(plant p) {
    cr_assert_lt(steady_count, 4 * MOST_HELD);
    c3l_system *system = NULL;
    c3l_options *whole = options_with("dense", 1);
    assert_done(try_system(p, &system));
    assert_done(c3l_steady_solve(system, whole, &steadies[steady_count]));
    c3l_options_destroy(option_sets[--option_count]);
    return steadies[steady_count++];
}

static void shuffle(int64_t *place, int64_t count, uint64_t *seed) {
    for (int64_t i = 0; i < count; i++) {
        int64_t other = (int64_t)(random_uniform(seed) * (double)(i + 1));
        place[i] = other < i ? place[other] : i;
        place[other] = i;
    }
}

static void place_block(dense part, const int64_t *rows, const int64_t *cols, dense whole) {
    for (int64_t i = 0; i < part.rows; i++)
        for (int64_t j = 0; j < part.cols; j++)
            AT(whole, rows[i], cols[j]) = AT(part, i, j);
}

plant shuffled_sum(const plant *plants, int64_t count, int64_t *place, uint64_t *seed) {
    int64_t d = 0;
    int64_t m = 0;
    for (int64_t i = 0; i < count; i++) {
        d += plants[i].C.cols;
        m += plants[i].C.rows;
    }
    int64_t output_place[512] = {0};
    cr_assert_leq(m, 512);
    shuffle(place, d, seed);
    shuffle(output_place, m, seed);
    plant sum = {dense_zeros(d, d), dense_zeros(m, d), dense_zeros(d, d), dense_zeros(m, m)};
    const int64_t *states = place;
    const int64_t *outputs = output_place;
    for (const plant *p = plants; p < plants + count; states += p->C.cols, outputs += p++->C.rows) {
        place_block(p->A, states, states, sum.A);
        place_block(p->C, outputs, states, sum.C);
        place_block(p->Q, states, states, sum.Q);
        place_block(p->R, outputs, outputs, sum.R);
    }
    return sum;
}
