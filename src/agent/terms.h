/* An agent's parts as linalg/batched.h sees them. */
#ifndef C3L_AGENT_TERMS_H
#define C3L_AGENT_TERMS_H

#include "agent/agent.h"
#include "linalg/batched.h"

/* In host memory, for the CPU back end. */
static inline matrices term_matrices(const agent_part *part, agent_term term) {
    int64_t rows = term_rows(part->sizes, term);
    int64_t cols = term_cols(part->sizes, term);
    return (matrices){part->terms[term], part->count, rows, cols, rows * cols, cols, 1};
}

static inline c3l_array term_array(const agent_part *part, agent_term term) {
    matrices X = term_matrices(part, term);
    return c3l_array_stack(c3l_array_row_major(X.data, X.rows, X.cols, X.cols), X.count,
                           X.item_step);
}

/* Opens a call that only touches an agent, and so does not count as a job that ran on the CPU. */
static inline backend *enter_host(c3l_context *context) {
    backend *latest = context->latest;
    call_enter_on(&context->cpu, C3L_MAX_DIMENSION);
    context->latest = latest;
    return &context->cpu;
}

#endif
