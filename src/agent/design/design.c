#include "agent/design/blocks.h"
#include "agent/design/dense.h"
#include "core/arrays.h"
#include "model/fingerprint.h"

#include <c3l/design.h>

static void add_dense_agent(backend *be, const c3l_bound *bound, const c3l_options *options,
                            c3l_agent *made) {
    linear_agent designed = design_dense(be, bound, options);
    matrix L = bound->steady->filter.L;
    agent_part *part =
        agent_add_part(made, 1, (agent_sizes){designed.terms[AGENT_G].rows, L.cols, L.rows});
    for (agent_term term = 0; part && part->sizes.states > 0 && term < AGENT_TERMS; term++)
        download(be, designed.terms[term], agent_matrix(part, term, 0));
    made->record.information_nats = designed.information_nats;
    made->record.loss = designed.loss;
}

static void design(backend *be, const c3l_steady *steady, double nats, const c3l_options *options,
                   c3l_agent *made) {
    c3l_bound asked = scratch_bound(be, steady, nats);
    bool by_blocks = steady->blocks.count > 0 && asked.water.active > 0 && isfinite(nats);
    (by_blocks ? add_block_agents : add_dense_agent)(be, &asked, options, made);
    if (failed(be))
        return;
    /* Round-off may take the figures just past either limit. */
    agent_record *record = &made->record;
    record->capacity_nats = nats;
    record->information_nats = fmin(record->information_nats, nats);
    record->loss_bound = loss_of_bound(&asked);
    record->loss = made->parts->losses[0] = fmax(record->loss, record->loss_bound);
    record->fingerprint = fingerprint_model(be, steady->system->model);
}

c3l_status c3l_agent_design(const c3l_steady *steady, double nats, const c3l_options *options,
                            c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(steady->be, steady->X.rows);
    require_pointer(be->context, agent, "agent");
    require_capacity(be, nats);
    c3l_agent *made = agent_new(be->context, C3L_AGENT_STEADY);
    if (made)
        design(be, steady, nats, options, made);
    return agent_call_end(be->context, made, agent);
}
