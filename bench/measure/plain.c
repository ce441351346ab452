#include "bench/measure/plain.h"

#include "linalg/batched.h"

enum { MOST_SQUARINGS = 40, BISECTIONS = 70 };

double relative_distance(backend *be, matrix found, matrix expected) {
    return norm(be, minus(be, found, expected)) / norm(be, expected);
}

void fill_with_gaussians(backend *be, uint64_t seed, int64_t source, matrix X) {
    draw(be, (noise){.seed = seed, .source = source, .width = X.rows, .runs = 1}, X);
}

matrix gaussian(backend *be, uint64_t seed, int64_t rows, int64_t cols) {
    matrix X = scratch(be, rows, cols);
    fill_with_gaussians(be, seed, 0, X);
    return X;
}

matrix product_of(backend *be, matrix A, matrix B) {
    matrix AB = scratch(be, A.rows, B.cols);
    gemm(be, 1, A, B, 0, AB);
    return AB;
}

matrix minus(backend *be, matrix A, matrix B) {
    matrix difference = scratch_copy(be, A);
    add(be, -1, B, difference);
    return difference;
}

void plain_series(backend *be, matrix A, matrix X) {
    int64_t start = mark(be);
    matrix power = scratch_copy(be, A), spare = scratch_like(be, A);
    for (int done = 0; done < MOST_SQUARINGS && norm(be, power) > 1e-10; done++) {
        gemm(be, 1, power, X, 0, spare);
        gemm(be, 1, spare, transposed(power), 1, X);
        gemm(be, 1, power, power, 0, spare);
        swap(&power, &spare);
    }
    if (!(norm(be, power) <= 1e-10))
        fill(be, NAN, X);
    release_to(be, start);
}

plain_share plain_share_at(matrix variances, int64_t column, double level) {
    plain_share share = {0, 0};
    for (int64_t i = 0; i < variances.rows; i++) {
        double variance = variances.data[i + column * variances.col_step];
        share.nats += variance > level ? log(variance / level) / 2 : 0;
        share.distortion += variance > level ? level : variance;
    }
    return share;
}

double plain_water_level(matrix variances, int64_t count, double nats) {
    double low = -700, high = 700;
    for (int done = 0; done < BISECTIONS; done++) {
        double middle = (low + high) / 2, used = 0;
        for (int64_t j = 0; j < variances.cols; j++) {
            int64_t turns = (count - j + variances.cols - 1) / variances.cols;
            used += (double)turns * plain_share_at(variances, j, exp(middle)).nats;
        }
        *(used > nats ? &low : &high) = middle;
    }
    return exp(low);
}
