#include "bench/measure/yardstick.h"

#include "bench/measure/plain.h"
#include "cli/frame/progress.h"

enum { MOST_IN_A_ROW = 1000 };

double yardstick_work(const yardstick *ruler) {
    double side = (double)ruler->side;
    return 2 * (double)ruler->rows * (is_gemm(ruler) ? side * side : sizeof(double));
}

double yardstick_numbers(const yardstick *ruler) {
    double side = (double)ruler->side;
    return 2 * (double)ruler->rows * fmax(side, 1) + side * side;
}

static backend *enter(backend *be, const yardstick *ruler) {
    return call_enter_on(be, ruler->rows > ruler->side ? ruler->rows : ruler->side);
}

/* An outer product of Gaussians is quick to make. Constants would flatter a GPU, whose clock
 * follows its power. */
static matrix lasting_noise(backend *be, int64_t rows, int64_t cols) {
    matrix X = lasting(be, rows, cols);
    gemm(be, 1, gaussian(be, 0, rows, 1), transposed(gaussian(be, 1, cols, 1)), 0, X);
    return X;
}

c3l_status yardstick_place(backend *be, yardstick *ruler) {
    enter(be, ruler);
    if (is_gemm(ruler)) {
        ruler->from = lasting_noise(be, ruler->rows, ruler->side);
        ruler->factor = lasting_noise(be, ruler->side, ruler->side);
    } else {
        ruler->from = lasting(be, ruler->rows, 1);
        fill(be, 1, ruler->from);
    }
    ruler->to = lasting(be, ruler->from.rows, ruler->from.cols);
    return call_end(be->context);
}

void yardstick_discard(backend *be, const yardstick *ruler) {
    discard(be, ruler->from);
    discard(be, ruler->factor);
    discard(be, ruler->to);
}

static double time_in_a_row(backend *be, const yardstick *ruler, int count) {
    double start = seconds_now();
    for (int i = 0; i < count; i++)
        if (is_gemm(ruler))
            gemm(be, 1, ruler->from, ruler->factor, 0, ruler->to);
        else
            copy(be, ruler->from, ruler->to);
    if (!failed(be))
        be->ops->wait(be);
    return (seconds_now() - start) / count;
}

c3l_status yardstick_time(backend *be, const yardstick *ruler, double span, double *seconds) {
    *seconds = time_in_a_row(enter(be, ruler), ruler, 1);
    if (*seconds < span)
        *seconds = time_in_a_row(be, ruler, (int)fmin(ceil(span / *seconds), MOST_IN_A_ROW));
    return call_end(be->context);
}
