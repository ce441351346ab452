/* Searches from each start on a reduced source, and checks the best result on the whole one. */
#include "agent/design/choice.h"
#include "agent/design/check.h"
#include "agent/design/search.h"
#include "agent/design/starts.h"
#include "core/options.h"

enum { STARTS = 3, CANDIDATES = 2 * STARTS + 1, LEAST_EFFORT = 8, MOST_EFFORT = 600 };

static start_maker *const START_MAKERS[STARTS] = {clipped_start, filter_start, foresight_start};

/* What the trials from all starts may cost, by default. */
static const double SEARCH_FLOPS = 7e10;

/* On a system so large that it gets the least effort, a gap under this ends the search. */
static const double SMALL_GAP = 1e-2;

/* A search uses no more capacity than would leave this share of the Kalman loss as distortion. */
static const double LEAST_DISTORTION = 1e-10;

typedef struct candidate {
    matrix agent;
    double distortion; /* as the search computed it; infinite if it could not */
} candidate;

/* Two Stein equations and four Lyapunov equations, of as many steps as A has powers. */
static int64_t default_effort(const source *s, int64_t states) {
    double n = (double)s->A.rows;
    double r = (double)states;
    double m = (double)s->V.rows;
    double flops = s->A_powers.count * (4 * n * r * (n + r) + 14 * r * r * r) +
                   10 * r * (n + r + m) * (n + r + m);
    return (int64_t)fmin(fmax(SEARCH_FLOPS / STARTS / flops, LEAST_EFFORT), MOST_EFFORT);
}

static void search_from_starts(backend *be, const source *whole, const c3l_bound *bound,
                               int64_t effort, candidate *found) {
    double distortion = bound->water.distortion;
    source s = reduced_source(be, whole, distortion);
    share_powers(be, &s, distortion);
    search plan = {&s, bound->nats, s.A.rows < whole->A.rows ? 0 : distortion, .starts = STARTS};
    if (whole->ill_conditioned)
        found[CANDIDATES - 1] = (candidate){unclipped_start(be, &s, bound), INFINITY};
    for (; plan.start < STARTS && !failed(be); plan.start++) {
        candidate *next = &found[plan.start];
        next->agent = START_MAKERS[plan.start](be, &s, bound);
        if (is_empty(next->agent))
            continue;
        /* Round-off may mislead the search, so the start itself stays a candidate. */
        if (whole->ill_conditioned)
            found[STARTS + plan.start] = (candidate){scratch_copy(be, next->agent), INFINITY};
        plan.effort = effort > 0 ? effort : default_effort(&s, next->agent.rows);
        next->distortion = improve(be, &plan, next->agent);
        bool too_costly = effort == 0 && plan.effort == LEAST_EFFORT &&
                          next->distortion - distortion < SMALL_GAP * loss_of_bound(bound);
        if ((too_costly || is_good_enough(&plan, next->distortion)) && !whole->ill_conditioned)
            return;
    }
}

static candidate *best_unchecked(candidate *found) {
    candidate *best = NULL;
    for (candidate *c = found; c < found + CANDIDATES; c++)
        if (!is_empty(c->agent) && (!best || c->distortion < best->distortion))
            best = c;
    return best;
}

/* Audits the candidates in the search's order, skipping those that its round-off, `blur`, leaves no
 * chance to beat the best so far. */
static linear_agent best_checked(backend *be, const source *whole, const c3l_bound *bound,
                                 candidate *found, double tolerance) {
    double blur = 1e-10 * whole->variance;
    linear_agent best = {.loss = INFINITY};
    for (candidate *next; !failed(be) && (next = best_unchecked(found));) {
        double hope = bound->steady->loss_kalman + next->distortion - blur;
        if (!isfinite(next->distortion) || hope < (1 - 1e-3) * best.loss) {
            linear_agent checked = checked_agent(be, bound, next->agent, tolerance);
            best = checked.loss < best.loss ? checked : best;
        }
        next->agent = no_matrix();
    }
    return best;
}

static double nats_for_distortion(backend *be, matrix variances, double distortion) {
    double level = find_level(be, NULL, variances, distortion);
    return nats_at_level(be, variances, fmax(level, lowest_level(be, variances)));
}

/* Past what the modes can use, an agent may still need capacity for the directions that they are
 * filtered with, as when the weight leaves out a state that disturbs the sensors. */
static double nats_to_search_at(backend *be, const source *whole, const c3l_bound *asked) {
    double negligible = LEAST_DISTORTION * asked->steady->loss_kalman;
    double ample = fmax(nats_for_distortion(be, asked->steady->variances, negligible), 1);
    if (asked->nats <= ample)
        return asked->nats;
    int64_t start = mark(be);
    ample = fmax(ample, nats_for_distortion(be, filter_directions(be, whole).worth, negligible));
    release_to(be, start);
    return fmin(asked->nats, ample);
}

/* The memory for the source with its powers, the starts' directions, and a short L-BFGS history. */
static job search_job(const c3l_bound *bound) {
    double d = (double)bound->steady->filter.L.rows;
    double m = (double)bound->steady->filter.L.cols;
    double r = fmin(2 * (double)bound->water.active + 4, d);
    return (job){(int64_t)d, (int64_t)m, .doubles = 24 * d * d + 4 * m * m + 40 * r * (2 * r + m)};
}

linear_agent searched_agent(backend *be, const c3l_bound *asked, const c3l_options *options) {
    require_memory(be, search_job(asked));
    source whole = whole_source(be, asked->steady);
    double nats = nats_to_search_at(be, &whole, asked);
    /* The starts take only the capacity that the modes can use, since their level would underflow.
     */
    c3l_bound bound = nats < asked->nats ? scratch_bound(be, asked->steady, nats) : *asked;
    bound = usable_bound(be, &bound);
    bound.nats = nats;
    candidate found[CANDIDATES] = {0};
    search_from_starts(be, &whole, &bound, (int64_t)option_value(options, OPTION_EFFORT), found);
    return best_checked(be, &whole, &bound, found, option_value(options, OPTION_TOLERANCE));
}
