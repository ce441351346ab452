#include "cli/commands/selftest/checks.h"

enum { STATES = 12, ENTRIES = 2 * STATES - 1 };

/* The excess at 2 nats of a chain that passes its state along, by the method `option`. */
static double chain_excess(probe *self, c3l_context *context, const char *option) {
    int32_t rows[ENTRIES], columns[ENTRIES];
    double values[ENTRIES], sensor[STATES] = {[3] = 1, [8] = 1};
    for (int k = 0; k < ENTRIES; k++) {
        rows[k] = (k + 1) / 2;
        columns[k] = k / 2;
        values[k] = k % 2 ? 0.2 : 0.3;
    }
    const double one = 1;
    c3l_array list = c3l_array_vector(values, ENTRIES);
    c3l_model *model = NULL;
    c3l_system *system = NULL;
    c3l_options *options = NULL;
    solved_system solved = {0};
    probe_call(self, c3l_model_create(context, &model));
    probe_call(self, c3l_model_set_sparse(model, "A", STATES, STATES, C3L_COORDINATES, 0,
                                          c3l_array_with_data(list, rows, C3L_INT32),
                                          c3l_array_with_data(list, columns, C3L_INT32), list));
    probe_call(self, c3l_model_set_array(model, "C", c3l_array_vector(sensor, STATES)));
    probe_call(self, c3l_model_set_array(model, "Q", c3l_array_scalar(&one)));
    probe_call(self, c3l_model_set_array(model, "R", c3l_array_scalar(&one)));
    probe_call(self, c3l_options_create(context, &options));
    probe_call(self, c3l_options_set_number(options, option, 1));
    probe_call(self, c3l_system_create_from_model(model, &system));
    probe_call(self, c3l_steady_solve(system, options, &solved.steady));
    probe_call(self, c3l_bound_solve(solved.steady, 2, &solved.bound));
    double excess = probe_bound_number(self, solved, "loss_excess");
    solved_system_destroy(solved);
    c3l_system_destroy(system);
    c3l_options_destroy(options);
    c3l_model_destroy(model);
    return excess;
}

static void check_chain(probe *self) {
    probe_compare_number(self, chain_excess(self, self->context, "sparse"),
                         chain_excess(self, self->cpu, "dense"));
}

const check SPARSE_CHECKS[] = {{"Sparse method against the dense one", check_chain}, {0}};
