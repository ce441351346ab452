#include "agent/design/check.h"

#include "agent/design/audit/audit.h"
#include "agent/design/trial.h"

/* Under this share of the prior loss, the error of a first readout may be much of the loss. */
static const double NEARLY_PERFECT = 1e-10;

enum { MOST_AUDITS = 4 };

static linear_agent with_readout(backend *be, matrix agent, matrix D, double nats) {
    matrix W = quadratic_form(be, E_of(agent), no_matrix());
    return (linear_agent){{{G_of(agent), H_of(agent), W, D}}, nats, .loss = INFINITY};
}

/* Each audit's covariances give the scale and the readout for the next audit to judge. */
linear_agent checked_agent(backend *be, const c3l_bound *bound, matrix agent, double tolerance) {
    const c3l_steady *steady = bound->steady;
    matrix no_readout = scratch(be, steady->X.rows, agent.rows), D = no_readout;
    fill(be, 0, no_readout);
    linear_agent best = {.loss = INFINITY};
    for (int audits = 0; audits < MOST_AUDITS && !failed(be); audits++) {
        linear_agent tried = with_readout(be, agent, D, bound->nats);
        audit found = audit_steady(be, steady, tried, tolerance);
        if (D.data != no_readout.data &&
            accept_audit(found, least_loss(be, bound), tolerance, &tried)) {
            bool is_final = isfinite(best.loss) || tried.loss > NEARLY_PERFECT * steady->loss_prior;
            best = tried.loss < best.loss ? tried : best;
            if (is_final)
                break;
        }
        trial t = {
            .agent = scratch_copy(be, agent), .Gamma = found.Gamma, .Z = found.Z, .Xi = found.Xi};
        if (isnan(found.loss) || !scale_and_read_out(be, bound->nats, &t))
            break;
        agent = t.agent;
        D = t.D;
        /* The agent's states are too correlated to measure its information in. */
        if (isnan(found.information_nats)) {
            agent = scratch_like(be, agent);
            normalise(be, t, agent);
            D = no_readout;
        }
    }
    return best;
}
