/* No wrong answer comes with a success status. C3L_TEST_SYSTEMS sets how many systems to try. */
#include "exact.h"
#include "hard_plants.h"
#include "routes.h"

#include <stdio.h>
#include <stdlib.h>

enum { QUICK_SYSTEMS = 400, REROUNDINGS = 4 };

/* A mixed system has a random set of the hardships that leave it stable. */
typedef enum family {
    TAME,
    SCALED,
    SLOW,
    DEFICIENT,
    SKEWED,
    SENSORS,
    GROWING,
    MIXED,
    FAMILIES
} family;
static const unsigned HARDSHIPS[FAMILIES] = {
    0, BAD_SCALING, NEAR_UNIT_ROOTS, DEFICIENT_NOISE, NON_NORMAL, ODD_SENSORS, UNSTABLE_ROOTS};

/* An answer is wrong if its error passes both of these. */
static const long double LEAST_WRONG = 1e-8L, TIMES_ONE_ROUNDING = 1000;

typedef struct random_case {
    int number;
    exact_plant plant;
    exact_answer exact;
    bool has_neighbours;
    exact_answer neighbours[REROUNDINGS];
} random_case;

static const exact_answer *neighbour(random_case *t, int index) {
    uint64_t seed = 1;
    for (int i = 0; !t->has_neighbours && i < REROUNDINGS; i++)
        t->neighbours[i] =
            solve_exactly(rerounded(t->plant, &seed), t->exact.has_filter ? &t->exact.P : NULL);
    t->has_neighbours = true;
    return &t->neighbours[index];
}

static long double P_error(const random_case *t, quads P) {
    return quads_norm(quads_sum(P, -1, t->exact.P)) / quads_norm(t->exact.P);
}

static void judge_P(random_case *t, const char *way, dense P) {
    long double error = P_error(t, quads_of(P)), rounding = 0;
    for (int i = 0; error > LEAST_WRONG && i < REROUNDINGS; i++)
        rounding = fmaxl(rounding,
                         neighbour(t, i)->has_filter ? P_error(t, neighbour(t, i)->P) : INFINITY);
    cr_expect(error <= LEAST_WRONG || error <= TIMES_ONE_ROUNDING * rounding,
              "system %d by %s: P is off by %.2Lg, and one rounding moves it by %.2Lg", t->number,
              way, error, rounding);
}

static void judge_bound(random_case *t, const char *way, double nats, double bound) {
    long double exact = exact_bound(&t->exact, nats);
    long double error = fabsl(bound - exact), rounding = 0;
    long double prior = (long double)quads_trace(t->exact.P);
    /* Noiseless sensors can leave no Kalman loss at all, and then round-off has no relative size.
     */
    bool is_lossless = fabsl((long double)t->exact.loss_kalman) < 1e-40L * prior;
    long double size = fmaxl(fabsl(exact), is_lossless ? 1e-12L * prior : 0);
    bool close = error <= LEAST_WRONG * size;
    for (int i = 0; !close && i < REROUNDINGS; i++)
        rounding = fmaxl(rounding, neighbour(t, i)->has_bound
                                       ? fabsl(exact_bound(neighbour(t, i), nats) - exact)
                                       : INFINITY);
    cr_expect(close || error <= TIMES_ONE_ROUNDING * rounding,
              "system %d by %s: the bound at %.3g nats is %.3Lg of tr P and off by %.2Lg, and one "
              "rounding moves it by %.2Lg",
              t->number, way, nats, exact / prior, error / size, rounding / size);
}

static bool has_answer(const exact_answer *answer, const route *way) {
    return way->gives_bounds ? answer->has_bound : answer->has_filter;
}

static void judge(random_case *t, const route *way, const findings *found) {
    if (!has_answer(&t->exact, way)) {
        cr_expect_fail("system %d by %s: solved, but not in 113 bits", t->number, way->name);
        return;
    }
    if (way->gives_P)
        judge_P(t, way->name, found->P);
    for (int i = 0; way->gives_bounds && i < CAPACITIES; i++)
        judge_bound(t, way->name, found->nats[i], found->bounds[i]);
}

/* Whether the inputs determine the answer to the default tolerance, with a factor of 1000 to spare.
 */
static bool is_well_posed(random_case *t, const route *way) {
    bool posed = has_answer(&t->exact, way);
    for (int i = 0; posed && i < REROUNDINGS; i++) {
        const exact_answer *other = neighbour(t, i);
        posed = has_answer(other, way) && P_error(t, other->P) <= 1e-12L &&
                (!way->gives_bounds ||
                 fabsl(exact_bound(other, 0) / exact_bound(&t->exact, 0) - 1) <= 1e-12L);
    }
    return posed;
}

typedef struct tally {
    int refused[ROUTES], well_posed[ROUTES];
} tally;

static void try_system_number(int number, tally *counts) {
    uint64_t seed = (uint64_t)number * 0x9e3779b97f4a7c15U;
    unsigned hardships = number % FAMILIES == MIXED
                             ? (unsigned)(random_uniform(&seed) * UNSTABLE_ROOTS)
                             : HARDSHIPS[number % FAMILIES];
    plant p = hard_plant(hardships, &seed);
    double d = (double)p.A.rows;
    findings asked = {.nats = {0, d * log_uniform(0.01, 2, &seed), 0, INFINITY}};
    asked.nats[2] = d * log_uniform(2, 20, &seed);

    findings found[ROUTES];
    c3l_status statuses[ROUTES];
    quads guess = {0};
    for (int i = 0; i < ROUTES; i++) {
        found[i] = asked;
        found[i].P = dense_zeros(p.A.rows, p.A.rows);
        statuses[i] = routes[i].take(p, &found[i]);
        if (statuses[i] == C3L_OK && routes[i].gives_P && !guess.rows)
            guess = quads_of(found[i].P);
    }
    random_case t = {.number = number, .plant = exact_plant_of(p)};
    t.exact = solve_exactly(t.plant, guess.rows ? &guess : NULL);
    for (int i = 0; i < ROUTES; i++) {
        if (statuses[i] == C3L_OK) {
            judge(&t, &routes[i], &found[i]);
            continue;
        }
        cr_expect(statuses[i] == C3L_UNSTABLE || statuses[i] == C3L_NO_SOLUTION ||
                      statuses[i] == C3L_INACCURATE,
                  "system %d by %s: %s", number, routes[i].name, c3l_status_describe(statuses[i]));
        counts->refused[i]++;
        if (is_well_posed(&t, &routes[i])) {
            counts->well_posed[i]++;
            cr_log_info("system %d by %s: well posed, but %s", number, routes[i].name,
                        c3l_status_describe(statuses[i]));
        }
    }
}

/* A solver that refused everything would never be wrong, hence `most_refused`, a share. */
static void try_family(family kind, double most_refused) {
    const char *asked = getenv("C3L_TEST_SYSTEMS");
    int systems = (asked ? (int)strtol(asked, NULL, 10) : QUICK_SYSTEMS) / FAMILIES;
    tally counts = {0};
    for (int i = 0; i < systems; i++)
        try_system_number(i * FAMILIES + (int)kind, &counts);
    printf("%s: of %d, refused (though well posed):", criterion_current_test->name, systems);
    for (int i = 0; i < ROUTES; i++) {
        printf(" %s %d (%d)", routes[i].name, counts.refused[i], counts.well_posed[i]);
        if (kind == GROWING && routes[i].gives_bounds)
            cr_expect_eq(counts.refused[i], systems);
        else
            cr_expect_leq(counts.refused[i], most_refused * systems, "%s refuses too many",
                          routes[i].name);
    }
    printf("\n");
    (void)fflush(stdout);
}

CONTEXT_SUITE(random_systems);

/* Noise indefinite by round-off, modes under extended precision's round-off, outputs so nearly
 * redundant that a gain or a residual loses all its digits, an M that P's error would swamp,
 * round-off in a small state that A carries into a large one, and a negative mode. */
Test(random_systems, that_need_each_safeguard) {
    const int numbers[] = {1815, 4207, 4487,  4018, 7554,  5823, 9359,
                           8543, 9615, 36679, 1463, 40391, 89071};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        try_system_number(numbers[i], &(tally){0});
}

Test(random_systems, tame) {
    try_family(TAME, 0);
}

Test(random_systems, bad_scaling) {
    try_family(SCALED, 0);
}

Test(random_systems, near_unit_roots) {
    try_family(SLOW, 0.2);
}

Test(random_systems, deficient_noise) {
    try_family(DEFICIENT, 0.02);
}

Test(random_systems, non_normal) {
    try_family(SKEWED, 0.1);
}

Test(random_systems, odd_sensors) {
    try_family(SENSORS, 0.02);
}

Test(random_systems, unstable_roots) {
    try_family(GROWING, 0.1);
}

Test(random_systems, mixed) {
    try_family(MIXED, 0.3);
}
