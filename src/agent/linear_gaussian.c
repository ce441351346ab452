/* The checks and the step of linear-Gaussian agents. */
#include "agent/fields.h"
#include "agent/representation.h"

enum { CHECKED_AT_A_TIME = 1 << 16 };

static void blame(backend *cpu, const c3l_agent *agent, agent_term term, int64_t item,
                  const char *fault) {
    if (failed(cpu))
        return;
    if (agent->kind == C3L_AGENT_STEADY) {
        fail(cpu->error, C3L_INVALID_DATA, "the agent's %s %s", field_name(term), fault);
        return;
    }
    fail(cpu->error, C3L_INVALID_DATA, "the agent's %s for %s %lld (counting from 1) %s",
         field_name(term), agent->kind == C3L_AGENT_FLEET ? "subsystem" : "step",
         (long long)item + 1, fault);
    cpu->error->item = item;
}

static int64_t first_bad_noise(backend *cpu, matrices W) {
    int64_t at_a_time = CHECKED_AT_A_TIME / (W.rows * W.rows + 1) + 1;
    int64_t bad = -1;
    for (int64_t first = 0; first < W.count && bad < 0; first += at_a_time) {
        int64_t start = mark(cpu);
        batch_layout layout = {at_a_time < W.count - first ? at_a_time : W.count - first, W.rows,
                               scratch};
        matrices L = take_each(cpu, layout, W.rows, W.rows);
        root_each(cpu, some_items(W, first, L.count), L);
        bad = first_unsound_item(cpu, L);
        bad += bad < 0 ? 0 : first;
        release_to(cpu, start);
    }
    return bad;
}

static bool is_zero_outside(matrices X, int64_t item, int64_t rows, int64_t cols) {
    for (int64_t i = 0; X.cols > 0 && i < X.rows; i++)
        for (int64_t j = i < rows ? cols : 0; j < X.cols; j++)
            if (*entry_of(X, item, i, j) != 0)
                return false;
    return true;
}

/* A time-varying G takes the states of the step before. */
static int64_t first_bad_padding(const c3l_agent *agent, const agent_part *part, agent_term term) {
    bool looks_back = term == AGENT_G && agent->kind == C3L_AGENT_TIME_VARYING;
    for (int64_t item = 0; item < part->count; item++) {
        agent_sizes own = {part->states[item], part->sizes.outputs, part->sizes.predicted};
        int64_t cols = term_cols(own, term);
        if (looks_back)
            cols = item > 0 ? part->states[item - 1] : part->sizes.states;
        if (!is_zero_outside(term_matrices(part, term), item, term_rows(own, term), cols))
            return item;
    }
    return -1;
}

/* Every number must be finite, all padding zero, and every W a covariance. */
static void require_valid(backend *cpu, const c3l_agent *agent) {
    int64_t first = 0;
    for (int64_t i = 0; i < agent->part_count && !failed(cpu); first += agent->parts[i++].count) {
        const agent_part *part = &agent->parts[i];
        for (agent_term term = 0; term < AGENT_TERMS; term++) {
            int64_t item = first_unsound_item(cpu, term_matrices(part, term));
            if (item >= 0)
                blame(cpu, agent, term, first + item, "has an entry that is not finite");
            item = first_bad_padding(agent, part, term);
            if (item >= 0)
                blame(cpu, agent, term, first + item, "is not zero beyond its \"states\"");
        }
        int64_t item = first_bad_noise(cpu, term_matrices(part, AGENT_W));
        if (item >= 0)
            blame(cpu, agent, AGENT_W, first + item,
                  "is not a covariance: it must be symmetric and positive semidefinite");
    }
}

static matrices load_agent_term(backend *be, const agent_part *part, agent_term term, int64_t first,
                                batch_layout layout) {
    matrices X = take_each(be, layout, term_rows(part->sizes, term), term_cols(part->sizes, term));
    load_each(be, field_name(term), stack_part(term_array(part, term), first, layout.count), X);
    return X;
}

static agent_stack load_agents(backend *be, const agent_part *part, int64_t first,
                               batch_layout layout) {
    agent_stack loaded = {.G = load_agent_term(be, part, AGENT_G, first, layout),
                          .H = load_agent_term(be, part, AGENT_H, first, layout),
                          .W_root = take_each(be, layout, part->sizes.states, part->sizes.states),
                          .D = load_agent_term(be, part, AGENT_D, first, layout)};
    matrices W = load_agent_term(be, part, AGENT_W, first, layout);
    root_each(be, W, loaded.W_root);
    discard_each(be, W);
    return loaded;
}

static void step_agents(backend *be, agent_stack agents, matrices Y, matrices draws, matrices S,
                        matrices predictions) {
    int64_t runs = S.cols - Y.cols;
    matrices next = columns_each(S, runs, Y.cols);
    multiply_each(be, 1, agents.W_root, draws, 0, next);
    multiply_each(be, 1, agents.H, Y, 1, next);
    recur(be, agents.G, S, runs);
    multiply_each(be, 1, agents.D, next, 0, predictions);
}

const representation LINEAR_GAUSSIAN = {require_valid, load_agents, step_agents, stationary_pairs};
