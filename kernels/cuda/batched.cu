/* Noise and small products for agents. Each kernel loops over what its grid leaves. */
#include "kernels/cuda/batched_launchers.h"
#include "kernels/cuda/launch.h"

#define MOST_BLOCKS (1U << 20)

static unsigned threads_covering(int64_t count) {
    return WARP * at_most((count + WARP - 1) / WARP, BLOCK_WARPS);
}

static unsigned blocks_covering(int64_t count) {
    int64_t threads = threads_covering(count);
    return at_most((count + threads - 1) / threads, MOST_BLOCKS);
}

/* A thread for each pair. */
static __global__ void draw_noise(noise part, device_view X) {
    int64_t pairs = noise_pairs(part, X.rows);
    for (int64_t n = FIRST(x); n < pairs * X.cols; n += STEP(x)) {
        int64_t column = n / pairs;
        int64_t pair = n % pairs;
        normal_pair drawn =
            normals_of(philox_bits(part.seed, noise_stream(part, column % part.runs),
                                   noise_position(part, column / part.runs, pair)));
        int64_t row = 2 * pair - part.first_row % 2;
        if (row >= 0)
            *entry(X, row, column) = drawn.first;
        if (row + 1 < X.rows)
            *entry(X, row + 1, column) = drawn.second;
    }
}

/* A thread for each entry of C, with neighbours in a warp on neighbours in memory. */
static __global__ void multiply_items(double alpha, matrices A, matrices B, double beta,
                                      matrices C) {
    bool interleaved = C.item_step < C.row_step;
    int64_t height = C.count * C.rows;
    for (int64_t n = FIRST(x); n < height * C.cols; n += STEP(x)) {
        int64_t j = n / height;
        int64_t place = n % height;
        int64_t item = interleaved ? place % C.count : place / C.rows;
        int64_t i = interleaved ? place / C.count : place % C.rows;
        double total = 0;
        for (int64_t k = 0; k < A.cols; k++)
            total += *entry_of(A, item, i, k) * *entry_of(B, item, k, j);
        double *c = entry_of(C, item, i, j);
        *c = beta == 0 ? alpha * total : alpha * total + beta * *c;
    }
}

static __global__ void root_items(matrices X, matrices L) {
    for (int64_t item = FIRST(x); item < X.count; item += STEP(x))
        item_root(X, L, item);
}

cudaError_t launch_draw(cudaStream_t stream, noise part, device_view X) {
    int64_t count = noise_pairs(part, X.rows) * X.cols;
    return LAUNCH(draw_noise, blocks_covering(count), threads_covering(count), 0, stream, part, X);
}

cudaError_t launch_multiply_items(cudaStream_t stream, double alpha, matrices A, matrices B,
                                  double beta, matrices C) {
    int64_t count = C.count * C.rows * C.cols;
    return LAUNCH(multiply_items, blocks_covering(count), threads_covering(count), 0, stream, alpha,
                  A, B, beta, C);
}

cudaError_t launch_root_items(cudaStream_t stream, matrices X, matrices L) {
    return LAUNCH(root_items, blocks_covering(X.count), threads_covering(X.count), 0, stream, X, L);
}
