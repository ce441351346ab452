#include "support/agents.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT = 512 };

static struct kept_object {
    c3l_agent *agent;
    c3l_runner *runner;
    c3l_simulation *simulation;
    c3l_horizon *horizon;
} all_kept[MOST_KEPT];
static int kept_count;

static struct kept_object *keep(void) {
    cr_assert_lt(kept_count, MOST_KEPT);
    return &all_kept[kept_count++];
}

/* The context and the agents go before what was made from them. */
void close_device(void) {
    close_context();
    for (int i = 0; i < kept_count; i++) {
        c3l_agent_destroy(all_kept[i].agent);
        c3l_runner_destroy(all_kept[i].runner);
        c3l_simulation_destroy(all_kept[i].simulation);
        c3l_horizon_destroy(all_kept[i].horizon);
    }
    memset(all_kept, 0, sizeof all_kept);
}

int64_t sized(int64_t on_cpu, int64_t on_gpu) {
    return getenv("C3L_TEST_DEVICE") ? on_gpu : on_cpu;
}

terms random_terms(int64_t states, int64_t outputs, int64_t predicted, uint64_t *seed) {
    if (states == 0)
        return (terms){dense_zeros(0, 0), dense_zeros(0, outputs), dense_zeros(0, 0),
                       dense_zeros(predicted, 0)};
    terms item = {.G = dense_scaled(0.7, dense_stable(states, seed))};
    item.H = dense_gaussian(states, outputs, seed);
    item.W = dense_covariance(states, seed);
    item.D = dense_scaled(0.3 / sqrt((double)states), dense_gaussian(predicted, states, seed));
    return item;
}

static c3l_array stack_of(dense tall, int64_t count, int64_t rows) {
    return c3l_array_stack(c3l_array_row_major(tall.at, rows, tall.cols, tall.cols), count,
                           rows * tall.cols);
}

c3l_agent *kept(c3l_agent *agent) {
    return keep()->agent = agent;
}

c3l_status try_agent(c3l_agent_kind kind, const terms *items, int64_t count, const double *losses,
                     c3l_agent **agent) {
    dense sizes = dense_zeros(3, count);
    int64_t most[3] = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t own[3] = {items[i].G.rows, items[i].H.cols, items[i].D.rows};
        for (int k = 0; k < 3; k++) {
            AT(sizes, k, i) = (double)own[k];
            most[k] = own[k] > most[k] ? own[k] : most[k];
        }
    }
    int64_t r = most[0];
    terms all = {dense_zeros(count * r, r), dense_zeros(count * r, most[1]),
                 dense_zeros(count * r, r), dense_zeros(count * most[2], r)};
    for (int64_t i = 0; i < count; i++) {
        put_block(items[i].G, all.G, i * r, 0);
        put_block(items[i].H, all.H, i * r, 0);
        put_block(items[i].W, all.W, i * r, 0);
        put_block(items[i].D, all.D, i * most[2], 0);
    }
    const char *names[] = {"G", "H", "W", "D", "states", "outputs", "predicted", "losses"};
    c3l_array arrays[] = {stack_of(all.G, count, r),
                          stack_of(all.H, count, r),
                          stack_of(all.W, count, r),
                          stack_of(all.D, count, most[2]),
                          c3l_array_vector(&AT(sizes, 0, 0), count),
                          c3l_array_vector(&AT(sizes, 1, 0), count),
                          c3l_array_vector(&AT(sizes, 2, 0), count),
                          c3l_array_vector(losses, count)};
    c3l_status status = c3l_agent_create(context, kind, losses ? 8 : 7, names, arrays, agent);
    kept(*agent);
    return status;
}

c3l_agent *agent_of(c3l_agent_kind kind, const terms *items, int64_t count) {
    c3l_agent *agent = NULL;
    assert_done(try_agent(kind, items, count, NULL, &agent));
    return agent;
}

c3l_system *system_of(plant p) {
    c3l_system *system = NULL;
    assert_done(try_system(p, &system));
    return system;
}

c3l_runner *runner_of(const c3l_agent *agent, int64_t streams, uint64_t seed) {
    c3l_runner **runner = &keep()->runner;
    assert_done(c3l_runner_create(agent, streams, seed, runner));
    return *runner;
}

c3l_simulation *simulation_of(const c3l_agent *agent, int64_t steps, int64_t runs, uint64_t seed) {
    c3l_simulation **simulation = &keep()->simulation;
    assert_done(c3l_simulation_create(agent, steps, runs, seed, simulation));
    return *simulation;
}

c3l_horizon *horizon_of(const c3l_system *system, double nats, int64_t steps) {
    c3l_horizon **horizon = &keep()->horizon;
    assert_done(c3l_horizon_create(system, nats, NULL, horizon));
    assert_done(c3l_horizon_advance(*horizon, steps));
    return *horizon;
}

double agent_number(const c3l_agent *agent, const char *name) {
    double value = 0;
    assert_done(c3l_agent_get_number(agent, name, &value));
    return value;
}

double simulation_number(const c3l_simulation *simulation, const char *name) {
    double value = 0;
    assert_done(c3l_simulation_get_number(simulation, name, &value));
    return value;
}

double horizon_number(const c3l_horizon *horizon, const char *name) {
    double value = 0;
    assert_done(c3l_horizon_get_number(horizon, name, &value));
    return value;
}

static dense item_term(const c3l_agent *agent, const char *name, int64_t item, int64_t rows,
                       int64_t cols) {
    int64_t count = (int64_t)agent_number(agent, "items");
    dense tall = dense_zeros(count * rows, cols);
    assert_done(c3l_agent_get_array(agent, name, stack_of(tall, count, rows)));
    return dense_block(tall, item * rows, 0, rows, cols);
}

terms agent_item(const c3l_agent *agent, int64_t item) {
    int64_t r = (int64_t)agent_number(agent, "states");
    return (terms){item_term(agent, "G", item, r, r),
                   item_term(agent, "H", item, r, (int64_t)agent_number(agent, "outputs")),
                   item_term(agent, "W", item, r, r),
                   item_term(agent, "D", item, (int64_t)agent_number(agent, "predicted"), r)};
}
