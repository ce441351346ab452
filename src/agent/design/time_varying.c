/* The agent of Theorem 3. Its state is each step's active modes, scaled so that the noise in it is
 * N(0, I):  S = diag(scales) T estimate + noise,  where scales = sqrt(kept / level). */
#include "agent/agent.h"
#include "capacity/horizon.h"
#include "core/arrays.h"
#include "linalg/roots.h"
#include "model/fingerprint.h"

#include <c3l/fleet.h>
#include <float.h>

/* What one step's agent passes to the next. Its matrices are lasting, with room for every mode. */
typedef struct carried {
    matrix scales;
    matrix noise; /* Cov(S | history): I, or a little more */
} carried;

typedef struct step_plan {
    matrix kept, scales;
    double level, loss, nats;
} step_plan;

/* The step's water-filling, with the surface raised until no mode has over MOST_MODE_NATS. */
static step_plan plan_step(backend *be, const horizon_step *step) {
    matrix shares = scratch(be, step->water.active, 1);
    matrix left = scratch_like(be, step->variances);
    double excess = fmax(largest_magnitude(be, step->shares) - MOST_MODE_NATS, 0);
    step_plan plan = {.kept = scratch_like(be, shares),
                      .scales = scratch_like(be, shares),
                      .level = step->water.level,
                      .loss = step->loss_bound};
    excess_over(be, block(step->shares, 0, 0, shares.rows, 1), excess, shares);
    plan.nats = sum(be, shares);
    if (excess > 0) {
        plan.level = largest_magnitude(be, step->variances) * exp(-2 * MOST_MODE_NATS);
        cap_entries(be, step->variances, plan.level, left);
        plan.loss = fmax(step->loss_kalman + sum(be, left), step->loss_bound);
    }
    shares_kept(be, shares, plan.kept);
    replace_up_to(be, plan.kept, DBL_MIN, DBL_MIN, plan.kept);
    sqrt_entries(be, plan.kept, plan.scales);
    scale(be, 1 / sqrt(plan.level), plan.scales);
    return plan;
}

/* W = I - G noise G', without its negative part: round-off, or the trace of a raised surface. That
 * part stays in the noise, which holds the information within the capacity. */
static matrix fresh_noise(backend *be, matrix G, matrix earlier, matrix noise) {
    matrix passed_on = scratch_like(be, noise);
    matrix W = scratch_like(be, noise);
    congruence(be, G, earlier, 0, passed_on);
    scale_into(be, -1, passed_on, W);
    add_identity(be, 1, W);
    keep_eigenvalues_above(be, 0, W);
    combine(be, 1, passed_on, 1, W, noise);
    return W;
}

static void keep_term(backend *be, agent_part *part, agent_term term, matrix X) {
    X = term == AGENT_D && part ? top_rows(X, part->sizes.predicted) : X;
    if (part && !is_empty(X))
        download(be, X, block(agent_matrix(part, term, 0), 0, 0, X.rows, X.cols));
}

/* Adds an item with room for the states of this step and the one before, which G takes. */
static agent_part *add_item(c3l_agent *made, model system, int64_t states, int64_t before,
                            double loss) {
    agent_part *part = agent_add_part(
        made, 1, (agent_sizes){states > before ? states : before, system.C.rows, system.states});
    if (part) {
        part->states[0] = (int32_t)states;
        part->losses[0] = loss;
        made->record.loss += loss;
    }
    return part;
}

static void add_kalman_step(backend *be, model system, const horizon_step *step, c3l_agent *made) {
    matrix identity = scratch_identity(be, step->K.rows);
    agent_part *part = add_item(made, system, step->K.rows, 0, step->loss_kalman);
    keep_term(be, part, AGENT_G, step->K);
    keep_term(be, part, AGENT_H, step->L);
    keep_term(be, part, AGENT_D, identity);
    made->record.information_nats = INFINITY;
}

static matrix transition(backend *be, const horizon_step *before, const horizon_step *step,
                         matrix earlier_scales, matrix scales) {
    matrix TK = scratch_like(be, active_rows(step));
    matrix Y = scratch_like(be, TK);
    gemm(be, 1, active_rows(step), step->K, 0, TK);
    gemm(be, 1, TK, before->factor, 0, Y);
    matrix G = regress_on_active(be, before, Y);
    scale_rows(be, scales, G, G);
    divide_columns(be, G, earlier_scales, G);
    return G;
}

static void add_step(backend *be, model system, const horizon_step *before,
                     const horizon_step *step, carried memory, c3l_agent *made) {
    int64_t r = step->water.active;
    int64_t earlier = before->water.active;
    step_plan plan = plan_step(be, step);
    matrix G = transition(be, before, step, block(memory.scales, 0, 0, earlier, 1), plan.scales);
    matrix noise = block(memory.noise, 0, 0, r, r);
    matrix W = fresh_noise(be, G, block(memory.noise, 0, 0, earlier, earlier), noise);
    matrix H = scratch(be, r, step->L.cols);
    gemm(be, 1, active_rows(step), step->L, 0, H);
    scale_rows(be, plan.scales, H, H);
    copy(be, plan.scales, block(memory.scales, 0, 0, r, 1));

    /* The readout shrinks each mode by its kept fraction, and so passes on that much spare noise.
     */
    matrix D = regress_on_active(be, step, scratch_copy(be, step->factor));
    matrix terms = scratch_like(be, plan.kept);
    divide_entries(be, plan.kept, plan.scales, terms);
    scale_columns(be, D, terms, D);
    excess_over(be, diagonal(noise), 1, terms);

    agent_part *part = add_item(made, system, r, earlier,
                                plan.loss + plan.level * inner_product(be, terms, plan.kept));
    const matrix found[AGENT_TERMS] = {G, H, W, D};
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        keep_term(be, part, term, found[term]);
    made->record.information_nats =
        fmin(fmax(made->record.information_nats, plan.nats), made->record.capacity_nats);
}

static void design_steps(backend *be, c3l_horizon *horizon, int64_t steps, c3l_agent *made) {
    int64_t d = horizon->latest.M.rows;
    carried memory = {scratch(be, d, 1), scratch(be, d, d)};
    made->record = (agent_record){.capacity_nats = horizon->nats,
                                  .fingerprint = fingerprint_model(be, horizon->model, true)};
    while (horizon->latest.number < steps && !failed(be)) {
        report_progress(be, "agent", (double)horizon->latest.number / (double)steps);
        int64_t start = mark(be);
        horizon_step step = next_step(be, horizon, &horizon->latest);
        if (!step.passes)
            fail(be->error, C3L_NO_SOLUTION,
                 "Theorem 3 fails at step %lld, so no agent is known to reach the bound; use fewer "
                 "steps or another capacity, or for a stable A design a steady agent",
                 (long long)step.number);
        if (isinf(horizon->nats))
            add_kalman_step(be, horizon->model, &step, made);
        else
            add_step(be, horizon->model, &horizon->latest, &step, memory, made);
        release_to(be, start);
        discard_step(be, &horizon->latest);
        horizon->latest = step;
    }
    made->record.loss_bound = horizon->latest.total_bound;
}

c3l_status c3l_agent_design_horizon(const c3l_system *system, double nats, int64_t steps,
                                    const c3l_options *options, c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (!system)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_for(system->be, horizon_job(system));
    c3l_context *context = be->context;
    require_pointer(context, agent, "agent");
    if (steps < 1 || steps > C3L_MAX_SUBSYSTEMS)
        fail(be->error, steps < 1 ? C3L_INVALID_ARGUMENT : C3L_PAST_LIMIT,
             "steps is %lld; an agent has from 1 to %d", (long long)steps, C3L_MAX_SUBSYSTEMS);
    /* What an agent of one state would take, with its list of parts. */
    int64_t least = 2 * (system->model.C.rows + system->model.C.cols) + 24;
    require_memory(&context->cpu, (job){steps, least, .doubles = (double)steps * (double)least});
    c3l_horizon *horizon = open_horizon(be, system, nats, options);
    c3l_agent *made = agent_new(context, C3L_AGENT_TIME_VARYING);
    if (horizon && made)
        design_steps(be, horizon, steps, made);
    c3l_status status = agent_call_end(context, made, agent);
    c3l_horizon_destroy(horizon);
    return status;
}
