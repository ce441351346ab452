/* Products of compressed rows with blocks of vectors. */
#include "backend/cpu/cpu.h"
#include "core/sparse_ops.h"

/* A run of rows stays in cache while it meets each group of vectors. */
enum { RUN_ROWS = 512, WIDEST = 8, PREFETCH_AHEAD = 24 };

typedef struct sparse_product {
    double alpha, beta;
    compressed A;
    matrix X, Y;
} sparse_product;

/* `width` vectors from `col` on, which are `x_step` apart in X. */
PORTABLE void multiply_group(const sparse_product *p, int64_t first, int64_t end, int64_t col,
                             int width, int64_t x_step) {
    const compressed A = p->A;
    const double *X = entry(p->X, 0, col);
    const int64_t down = p->X.row_step, y_step = x_step == 1 ? 1 : p->Y.col_step;
    const double alpha = p->alpha, beta = p->beta;
    for (int64_t i = first; i < end; i++) {
        double sums[WIDEST] = {0};
        for (int64_t k = A.starts[i]; k < A.starts[i + 1]; k++) {
            const double *x = X + A.columns[k] * down;
            if (x_step == 1)
                __builtin_prefetch(X + A.columns[smaller(k + PREFETCH_AHEAD, A.count - 1)] * down);
#pragma omp simd
            for (int j = 0; j < width; j++)
                sums[j] += A.values[k] * x[j * x_step];
        }
        double *y = entry(p->Y, i, col);
        for (int j = 0; j < width; j++)
            y[j * y_step] = alpha * sums[j] + (beta == 0 ? 0 : beta * y[j * y_step]);
    }
}

/* Constant widths let the sums stay in registers. */
EACH_SIMD_LEVEL static void multiply_run(const sparse_product *p, int64_t first, int64_t end) {
    bool by_rows = p->X.col_step == 1 && p->Y.col_step == 1;
    int64_t col = 0, cols = p->Y.cols;
    for (; by_rows && col + WIDEST <= cols; col += WIDEST)
        multiply_group(p, first, end, col, WIDEST, 1);
    for (; col + 4 <= cols; col += 4)
        multiply_group(p, first, end, col, 4, p->X.col_step);
    for (; col + 2 <= cols; col += 2)
        multiply_group(p, first, end, col, 2, p->X.col_step);
    if (col < cols)
        multiply_group(p, first, end, col, 1, 0);
}

static void cpu_multiply_sparse(backend *be, double alpha, compressed A, matrix X, double beta,
                                matrix Y) {
    (void)be;
    const sparse_product p = {alpha, beta, A, X, Y};
#pragma omp parallel for schedule(dynamic, 4) if (worth_threads(Y))
    for (int64_t first = 0; first < A.rows; first += RUN_ROWS)
        multiply_run(&p, first, smaller(first + RUN_ROWS, A.rows));
}

const sparse_ops cpu_sparse_ops = {.multiply = cpu_multiply_sparse};
