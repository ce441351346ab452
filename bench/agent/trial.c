/* Times one step of the search, an agent's loss with its gradient, for design.py. */
#include "agent/design/trial.h"
#include "capacity/water.h"
#include "core/arrays.h"
#include "io/io.h"
#include "linalg/loading.h"

#include <c3l/c3l.h>
#include <omp.h>
#include <stdlib.h>

enum { A, C, Q, R, AGENT, ARRAYS, REPEATS = 3 };

static bool read_arrays(const char *path, io_array *arrays) {
    static const char *const NAMES[ARRAYS] = {"A", "C", "Q", "R", "agent"};
    io_error why = {.message = "the file must hold A, C, Q, R and agent, which is [G H E]"};
    io_source *file = io_open(path, &why);
    bool read = file != NULL;
    for (int i = 0; read && i < ARRAYS; i++) {
        int64_t entry = -1;
        read = io_find(file, NAMES[i], &entry, &why) && entry >= 0 &&
               io_read(file, entry, &arrays[i], &why);
    }
    io_close(file);
    if (!read)
        (void)fprintf(stderr, "%s\n", why.message);
    return read;
}

/* The first run is a warm-up. */
static void time_trials(backend *be, const c3l_steady *steady, double nats, matrix agent) {
    source s = whole_source(be, steady);
    share_powers(
        be, &s,
        water_fill(be, steady->variances, nats, scratch_like(be, steady->variances)).distortion);
    double fastest = INFINITY;
    double loss = NAN;
    double gradient = NAN;
    for (int run = 0; run <= REPEATS && !failed(be); run++) {
        int64_t start = mark(be);
        double since = omp_get_wtime();
        trial t = trial_of(be, &s, nats, agent);
        if (!isfinite(t.distortion))
            fail(be->error, C3L_INVALID_DATA, "the agent is unstable, or its noise is singular");
        loss = steady->loss_kalman + t.distortion;
        gradient = failed(be) ? NAN : norm(be, slope_at(be, &s, &t).gradient);
        fastest = run > 0 ? fmin(fastest, omp_get_wtime() - since) : fastest;
        release_to(be, start);
    }
    if (!failed(be))
        printf("{\"seconds\": %.6g, \"loss\": %.17g, \"gradient_norm\": %.17g}\n", fastest, loss,
               gradient);
}

static c3l_status run(c3l_context *context, const io_array *in, double nats) {
    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    if (c3l_system_create(context, in[A].view, in[C].view, in[Q].view, in[R].view, &system) ==
            C3L_OK &&
        c3l_steady_solve(system, NULL, &steady) == C3L_OK) {
        backend *be = call_enter_on(steady->be, steady->X.rows);
        c3l_array agent = in[AGENT].view;
        if (array_as_matrix(context, "agent", VECTOR_IS_ROW, &agent) &&
            require_shape(context, "agent", agent, agent.shape[0],
                          2 * agent.shape[0] + steady->filter.L.cols, "to be [G H E]"))
            time_trials(be, steady, nats, scratch_finite(be, "agent", agent));
    }
    c3l_status status = call_end(context);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
    return status;
}

int main(int count, char **arguments) {
    if (count != 4) {
        (void)fprintf(stderr, "usage: c3l-bench-trial FILE NATS DEVICE\n");
        return EXIT_FAILURE;
    }
    io_array arrays[ARRAYS] = {0};
    c3l_context *context = NULL;
    bool done = read_arrays(arguments[1], arrays);
    if (done && (c3l_context_create(arguments[3], &context) != C3L_OK ||
                 run(context, arrays, strtod(arguments[2], NULL)) != C3L_OK)) {
        (void)fprintf(stderr, "%s\n", c3l_context_message(context));
        done = false;
    }
    c3l_context_destroy(context);
    for (int i = 0; i < ARRAYS; i++)
        io_array_free(&arrays[i]);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
