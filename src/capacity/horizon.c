#include "capacity/horizon.h"

#include "core/options.h"
#include "core/results.h"
#include "equations/dense/stein.h"
#include "linalg/roots.h"

#include <stdlib.h>

matrix initial_covariance(backend *be, model system, const c3l_options *options) {
    if (system.Sigma0.data)
        return scratch_copy(be, system.Sigma0);
    matrix Sigma = scratch_like(be, system.A);
    stein equation = {.A = system.A, .Q = system.Q, .factor = system.Q_factor, .phase = "lyapunov"};
    verdict result = stein_solve(be, equation, option_value(options, OPTION_TOLERANCE), Sigma);
    if (result.outcome == UNSTABLE)
        fail(be->error, C3L_UNSTABLE,
             "A is not stable (its spectral radius is %.10g), so there is no steady state to start "
             "from; give Sigma0, the covariance of the first state",
             result.radius);
    require_stein_solved(be, "A", result);
    return Sigma;
}

/* Three steps are held at once: the latest of the last call, and two of this one. */
job horizon_job(const c3l_system *system) {
    double d = (double)system_side(system);
    double m = (double)system->model.C.rows;
    return (job){system_side(system), system->model.C.rows,
                 .doubles = 22 * d * d + 7 * d * m + m * m};
}

c3l_horizon *open_horizon(backend *be, const c3l_system *system, double nats,
                          const c3l_options *options) {
    require_capacity(be, nats);
    c3l_horizon *made = allocate_object(be->context, sizeof *made);
    if (!made)
        return NULL;
    *made = (c3l_horizon){system, hold_model(be, system), nats,
                          .tolerance = option_value(options, OPTION_TOLERANCE)};
    int64_t d = made->model.A.rows;
    if (made->model.weight.data) {
        made->weight_root = lasting(be, d, d);
        covariance_root(be, made->model.weight, 4 * COMPUTING_ERROR * (double)(d + 100),
                        made->weight_root);
    }
    made->latest = (horizon_step){.M = lasting(be, d, d),
                                  .factor = lasting(be, d, d),
                                  .water.level = NAN,
                                  .loss_kalman = NAN,
                                  .loss_prior = NAN,
                                  .loss_bound = NAN};
    copy(be, initial_covariance(be, made->model, options), made->latest.M);
    fill(be, 0, made->latest.factor);
    return made;
}

c3l_status c3l_horizon_create(const c3l_system *system, double nats, const c3l_options *options,
                              c3l_horizon **horizon) {
    if (horizon)
        *horizon = NULL;
    if (!system)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_for(system->be, horizon_job(system));
    require_pointer(be->context, horizon, "horizon");
    c3l_horizon *made = open_horizon(be, system, nats, options);
    c3l_status status = call_end(be->context);
    if (status == C3L_OK && horizon)
        *horizon = made;
    else
        c3l_horizon_destroy(made);
    return status;
}

void c3l_horizon_destroy(c3l_horizon *horizon) {
    if (horizon) {
        discard_step(horizon->system->be, &horizon->latest);
        discard(horizon->system->be, horizon->weight_root);
        release_model(horizon->system, horizon->model);
        free(horizon);
    }
}

c3l_status c3l_horizon_advance(c3l_horizon *horizon, int64_t steps) {
    if (!horizon)
        return C3L_INVALID_ARGUMENT;
    matrix C = horizon->model.C;
    backend *be = call_enter_on(horizon->system->be, C.rows > C.cols ? C.rows : C.cols);
    if (steps < 0)
        fail(be->error, C3L_INVALID_ARGUMENT, "steps is %lld; it must be 0 or more",
             (long long)steps);
    horizon_step reached = {0};
    for (int64_t done = 0; done < steps && !failed(be); done++) {
        report_progress(be, "horizon", (double)done / (double)steps);
        horizon_step next = next_step(be, horizon, done ? &reached : &horizon->latest);
        discard_step(be, &reached);
        reached = next;
    }
    c3l_status status = call_end(be->context);
    bool advanced = status == C3L_OK && steps > 0;
    discard_step(be, advanced ? &horizon->latest : &reached);
    if (advanced)
        horizon->latest = reached;
    return status;
}

#define HORIZON_RESULTS(NUMBER, TEXT, ARRAY)                                                       \
    NUMBER(steps, integer, self->latest.number, "How many steps it has gone.")                     \
    NUMBER(capacity_nats, real, self->nats, "The capacity at every step.")                         \
    NUMBER(total_loss_bound, real, self->latest.total_bound,                                       \
           "No agent of this capacity has a lower total loss over those steps.")                   \
    NUMBER(total_loss_prior, real, self->latest.total_prior, "The total with no capacity.")        \
    NUMBER(total_loss_kalman, real, self->latest.total_kalman,                                     \
           "The total with unlimited capacity.")                                                   \
    NUMBER(theorem3, boolean, self->latest.first_failing == 0,                                     \
           "Whether every step passed Theorem 3's test, so that an agent reaches the bound.")      \
    NUMBER(first_failing_step, integer, self->latest.first_failing,                                \
           "The first that did not, counting from 1; 0 if there is none.")                         \
    NUMBER(loss_bound, real, self->latest.loss_bound,                                              \
           "The bound at the latest step. This and the rest are NaN before the first.")            \
    NUMBER(loss_prior, real, self->latest.loss_prior, "The latest step's loss with no capacity.")  \
    NUMBER(loss_kalman, real, self->latest.loss_kalman,                                            \
           "The latest step's loss with unlimited capacity.")                                      \
    NUMBER(water_level, real, self->latest.water.level,                                            \
           "The error variance left in each of the latest step's active modes.")                   \
    NUMBER(active_modes, integer, self->latest.number ? (double)self->latest.water.active : NAN,   \
           "How many modes get capacity at the latest step.")                                      \
    NUMBER(step_theorem3, boolean, self->latest.number ? (double)self->latest.passes : NAN,        \
           "Whether the latest step passed the test.")
DEFINE_RESULTS(horizon, HORIZON_RESULTS);

c3l_status c3l_horizon_get_number(const c3l_horizon *horizon, const char *name, double *value) {
    if (!horizon)
        return C3L_INVALID_ARGUMENT;
    return get_result(horizon->system->be, &horizon_results, NUMBER_RESULT, horizon, name, value);
}
