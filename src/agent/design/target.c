/* The agent of least capacity that reaches a target loss. */
#include "agent/design/design.h"
#include "model/fingerprint.h"

#include <c3l/design.h>

enum { MOST_DESIGNS = 16 };

/* The capacity that suffices is found to this share of it. */
static const double PRECISION = 1e-3;

/* An agent's worth is the capacity at which the bound equals its loss. That is nearly linear in the
 * capacity that it was given, which suits the secant method. */
typedef struct probe {
    double nats, worth;
} probe;

typedef struct bracket {
    double needed;       /* the worth that meets the target */
    double aim;          /* a little more, so that most probes do */
    double fails, meets; /* the bracket; nothing meets the target until an agent has */
    probe last;
} bracket;

static double next_capacity(bracket *b, probe latest) {
    if (b->aim == 0)
        b->aim = b->needed + fmin(PRECISION / 2 * b->needed,
                                  fabs(b->needed - latest.worth) + 1e-13 * b->needed);
    double slope = (latest.worth - b->last.worth) / (latest.nats - b->last.nats);
    double next = latest.nats + (b->aim - latest.worth) / slope;
    b->last = latest;
    double most = fmin(b->meets, 4 * b->fails);
    if (next > b->fails && next < most)
        return next;
    return isfinite(b->meets) ? (b->fails + b->meets) / 2 : 2 * b->fails;
}

static bool is_settled(const bracket *b, probe latest) {
    return (latest.nats == b->meets && latest.worth <= (1 + PRECISION) * b->needed) ||
           b->fails >= (1 - PRECISION) * b->meets;
}

/* The agent of least capacity that met the target, or NULL if none did. */
static c3l_agent *search_for_loss(backend *be, const c3l_steady *steady, double loss,
                                  const c3l_options *options) {
    bracket b = {.needed = least_nats(be, steady, loss), .meets = INFINITY};
    probe latest = {b.needed, 0};
    c3l_agent *best = NULL;
    for (int designs = 0; !failed(be) && designs < MOST_DESIGNS; designs++) {
        c3l_bound bound = scratch_bound(be, steady, latest.nats);
        c3l_agent *tried = design_steady(be, &bound, options);
        agent_record record = tried ? tried->record : (agent_record){0};
        bool meets = record.loss <= loss;
        *(meets ? &b.meets : &b.fails) = latest.nats;
        c3l_agent_destroy(meets ? best : tried);
        best = meets ? tried : best;
        latest.worth = least_nats(be, steady, record.loss);
        bool saturated = !meets && record.information_nats < (1 - PRECISION) * latest.nats;
        if (saturated || is_settled(&b, latest))
            break;
        latest.nats = next_capacity(&b, latest);
    }
    return best;
}

c3l_status c3l_agent_design_for_loss(const c3l_steady *steady, double loss,
                                     const c3l_options *options, c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(steady->be, steady->X.rows);
    require_pointer(be->context, agent, "agent");
    c3l_agent *made = search_for_loss(be, steady, loss, options);
    if (!made) {
        c3l_bound unlimited = scratch_bound(be, steady, INFINITY);
        made = design_steady(be, &unlimited, options);
    }
    if (made)
        made->record.fingerprint = fingerprint_model(be, steady->model, false);
    return agent_call_end(be->context, made, agent);
}
