/* Smoke that drifts and spreads over a square, which the program knows only as a stencil. Each rank
 * holds some lines of the grid, and no rank ever holds a matrix or another's states. */
#include <c3l/c3l.h>
#include <c3l/mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, SENSORS = 4, PATCH = 8 };

typedef struct strip {
    int first_line, lines;
    int below, above; /* the neighbouring ranks, or MPI_PROC_NULL */
} strip;

static strip own_strip(int rank, int ranks) {
    int first = SIDE * rank / ranks;
    return (strip){first, SIDE * (rank + 1) / ranks - first, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                   rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
}

/* One step of the smoke, for one vector. Transposing the stencil turns the wind round. */
static void step(const strip *own, double wind, const double *x, double *y) {
    double below[SIDE] = {0}, above[SIDE] = {0};
    int last = SIDE * (own->lines - 1);
    MPI_Sendrecv(x, SIDE, MPI_DOUBLE, own->below, 0, above, SIDE, MPI_DOUBLE, own->above, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(x + last, SIDE, MPI_DOUBLE, own->above, 1, below, SIDE, MPI_DOUBLE, own->below, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int k = 0; k < last + SIDE; k++) {
        int column = k % SIDE;
        double sideways = (column > 0 ? x[k - 1] : 0) + (column + 1 < SIDE ? x[k + 1] : 0);
        y[k] = 0.45 * x[k] + 0.12 * sideways +
               (0.12 + wind) * (k >= SIDE ? x[k - SIDE] : below[column]) +
               (0.12 - wind) * (k < last ? x[k + SIDE] : above[column]);
    }
}

static int multiply(void *own, int transpose, int64_t count, const double *X, double *Y) {
    int64_t states = (int64_t)SIDE * ((const strip *)own)->lines;
    for (int64_t j = 0; j < count; j++)
        step(own, transpose ? -0.05 : 0.05, X + j * states, Y + j * states);
    return 0;
}

/* This rank's columns of C. Each sensor averages a patch on the diagonal. */
static double *own_sensors(const strip *own, int states) {
    double *C = calloc((size_t)SENSORS * (size_t)states, sizeof *C);
    for (int k = 0; C && k < states; k++) {
        int line = own->first_line + k / SIDE, column = k % SIDE, spacing = SIDE / SENSORS;
        if (line / spacing == column / spacing && line % spacing < PATCH &&
            column % spacing < PATCH)
            C[line / spacing * states + k] = 1.0 / (PATCH * PATCH);
    }
    return C;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    strip own = own_strip(rank, ranks);
    int states = SIDE * own.lines;
    double *C = own_sensors(&own, states);
    const double q = 1, r = 0.01;

    c3l_context *context = NULL;
    c3l_model *model = NULL;
    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    c3l_bound *bound = NULL;
    double loss = 0, excess = 0, error = 0;
    int failed = c3l_mpi_context_create(MPI_COMM_WORLD, "cpu", &context) ||
                 c3l_model_create(context, &model) ||
                 c3l_model_set_operator(model, "A", states, states, C3L_HOST, multiply, &own) ||
                 c3l_model_set_array(model, "C", c3l_array_row_major(C, SENSORS, states, states)) ||
                 c3l_model_set_array(model, "Q", c3l_array_scalar(&q)) ||
                 c3l_model_set_array(model, "R", c3l_array_scalar(&r));
    failed = c3l_mpi_agree(MPI_COMM_WORLD, failed ? C3L_INVALID_ARGUMENT : C3L_OK, NULL) ||
             c3l_mpi_model_spread(MPI_COMM_WORLD, model, states) ||
             c3l_system_create_from_model(model, &system) ||
             c3l_steady_solve(system, NULL, &steady) || c3l_bound_solve(steady, 4, &bound) ||
             c3l_bound_get_number(bound, "loss_bound", &loss) ||
             c3l_bound_get_number(bound, "loss_excess", &excess) ||
             c3l_bound_get_number(bound, "loss_stderr", &error);
    if (failed)
        (void)fprintf(stderr, "rank %d: %s\n", rank, c3l_context_message(context));
    if (!failed && rank == 0)
        printf("loss bound %.12g +- %.2g, which is %.12g over the Kalman filter's, on %d ranks\n",
               loss, error, excess, ranks);
    c3l_bound_destroy(bound);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
    c3l_model_destroy(model);
    c3l_context_destroy(context);
    free(C);
    MPI_Finalize();
    return failed;
}
