/* The agent of least capacity that reaches a target loss. */
#include "agent/design/dense.h"

#include <c3l/design.h>

enum { MOST_DESIGNS = 16 };

/* The capacity that suffices is found to this share of it. */
static const double PRECISION = 1e-3;

/* An agent's worth is the capacity at which the bound equals its loss. That is nearly linear in the
 * capacity that it was given, which suits the secant method. */
typedef struct probe {
    double nats, worth;
} probe;

typedef struct hunt {
    double needed;       /* the worth that meets the target */
    double aim;          /* a little more, so that most probes do */
    double fails, meets; /* the bracket; nothing meets the target until an agent has */
    probe last;
} hunt;

static double next_capacity(hunt *h, probe latest) {
    if (h->aim == 0)
        h->aim = h->needed + fmin(PRECISION / 2 * h->needed,
                                  fabs(h->needed - latest.worth) + 1e-13 * h->needed);
    double slope = (latest.worth - h->last.worth) / (latest.nats - h->last.nats);
    double next = latest.nats + (h->aim - latest.worth) / slope;
    h->last = latest;
    double most = fmin(h->meets, 4 * h->fails);
    if (next > h->fails && next < most)
        return next;
    return isfinite(h->meets) ? (h->fails + h->meets) / 2 : 2 * h->fails;
}

static bool is_settled(const hunt *h, probe latest) {
    return (latest.nats == h->meets && latest.worth <= (1 + PRECISION) * h->needed) ||
           h->fails >= (1 - PRECISION) * h->meets;
}

/* Leaves in *best the agent of least capacity that met the target, if any did. */
static c3l_status hunt_for_loss(const c3l_steady *steady, double loss, const c3l_options *options,
                                c3l_agent **best) {
    hunt h = {.meets = INFINITY};
    c3l_status status = find_least_nats(steady, loss, &h.needed);
    probe latest = {h.needed, 0};
    for (int designs = 0; status == C3L_OK && designs < MOST_DESIGNS; designs++) {
        c3l_agent *tried = NULL;
        status = c3l_agent_design(steady, latest.nats, options, &tried);
        if (status != C3L_OK)
            break;
        agent_record record = tried->record;
        bool meets = record.loss <= loss;
        *(meets ? &h.meets : &h.fails) = latest.nats;
        c3l_agent_destroy(meets ? *best : tried);
        *best = meets ? tried : *best;
        status = find_least_nats(steady, record.loss, &latest.worth);
        bool saturated = !meets && record.information_nats < (1 - PRECISION) * latest.nats;
        if (saturated || is_settled(&h, latest))
            break;
        latest.nats = next_capacity(&h, latest);
    }
    return status;
}

c3l_status c3l_agent_design_for_loss(const c3l_steady *steady, double loss,
                                     const c3l_options *options, c3l_agent **agent) {
    if (!steady || !agent)
        return c3l_agent_design(steady, 0, options, agent); /* which refuses them */
    *agent = NULL;
    c3l_status status = hunt_for_loss(steady, loss, options, agent);
    if (status != C3L_OK) {
        c3l_agent_destroy(*agent);
        *agent = NULL;
    } else if (!*agent) {
        status = c3l_agent_design(steady, INFINITY, options, agent);
    }
    return status;
}
