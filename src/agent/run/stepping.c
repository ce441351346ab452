#include "agent/run/stepping.h"

/* With fewer columns than this, BLAS waits for memory. */
enum { BLAS_COLUMNS = 96 };

int64_t padded_states(const c3l_agent *agent) {
    int64_t states = 0;
    for (int64_t i = 0; i < agent->part_count; i++)
        states += acting_items(agent, &agent->parts[i]) * agent->parts[i].sizes.states;
    return states;
}

/* Items that act one at a time are not interleaved. */
shelf shelf_for(const c3l_agent *agent, const agent_part *part, int64_t count) {
    int64_t joint = part->sizes.states + part->sizes.predicted;
    int64_t side = joint > part->sizes.outputs ? joint : part->sizes.outputs;
    return (shelf){count, agent->kind == C3L_AGENT_FLEET ? side : INT64_MAX, scratch};
}

static matrices load_agent_term(backend *be, const agent_part *part, agent_term term, int64_t first,
                                shelf place) {
    matrices X = take_each(be, place, term_rows(part->sizes, term), term_cols(part->sizes, term));
    load_each(be, term_name(term), stack_part(term_array(part, term), first, place.count), X);
    return X;
}

gains load_gains(backend *be, const agent_part *part, int64_t first, shelf place) {
    gains loaded = {.G = load_agent_term(be, part, AGENT_G, first, place),
                    .H = load_agent_term(be, part, AGENT_H, first, place),
                    .E = take_each(be, place, part->sizes.states, part->sizes.states),
                    .D = load_agent_term(be, part, AGENT_D, first, place)};
    matrices W = load_agent_term(be, part, AGENT_W, first, place);
    root_each(be, W, loaded.E);
    discard_each(be, W);
    return loaded;
}

void discard_gains(backend *be, gains loaded) {
    discard_each(be, loaded.G);
    discard_each(be, loaded.H);
    discard_each(be, loaded.E);
    discard_each(be, loaded.D);
}

gains gains_at_step(const c3l_agent *agent, gains loaded, int64_t step) {
    if (agent->kind != C3L_AGENT_TIME_VARYING)
        return loaded;
    return (gains){some_items(loaded.G, step, 1), some_items(loaded.H, step, 1),
                   some_items(loaded.E, step, 1), some_items(loaded.D, step, 1)};
}

int64_t columns_at_a_time(const backend *be, int64_t count, int64_t size) {
    int64_t fitting = be->ops->batched->tile / (count * size);
    int64_t least = size > SMALL_SIDE ? BLAS_COLUMNS : 1;
    return fitting > least ? fitting : least;
}

void recur(backend *be, matrices F, matrices X, int64_t runs) {
    for (int64_t next = runs; next < X.cols; next += runs)
        multiply_each(be, 1, F, columns_each(X, next - runs, runs), 1, columns_each(X, next, runs));
    copy_each(be, columns_each(X, X.cols - runs, runs), columns_each(X, 0, runs));
}

void step_agents(backend *be, gains agents, matrices Y, matrices draws, matrices S,
                 matrices predictions) {
    int64_t runs = S.cols - Y.cols;
    matrices next = columns_each(S, runs, Y.cols);
    multiply_each(be, 1, agents.E, draws, 0, next);
    multiply_each(be, 1, agents.H, Y, 1, next);
    recur(be, agents.G, S, runs);
    multiply_each(be, 1, agents.D, next, 0, predictions);
}
