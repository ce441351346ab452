/* A seeded system with no structure to exploit. */
#include "core/arrays.h"
#include "kernels/shared/philox.h"
#include "model/examples/examples.h"

#include <stdlib.h>

enum { STREAM_OF_A, STREAM_OF_C };

/* The radius is off by about 2^-SQUARINGS, and by less in a large system. */
enum { SQUARINGS = 20 };

/* Entries are numbered down the columns, two to a draw. */
static void fill_gaussian(backend *be, uint64_t seed, uint64_t stream, matrix A) {
    int64_t pairs = (A.rows * A.cols + 1) / 2;
    double *entries = allocate_object(be->context, (size_t)pairs * 2 * sizeof *entries);
    if (!entries)
        return;
    for (int64_t i = 0; i < pairs; i++) {
        normal_pair pair = philox_normals(seed, stream, (uint64_t)i);
        entries[2 * i] = pair.first;
        entries[2 * i + 1] = pair.second;
    }
    upload(be, column_major(entries, A.rows, A.cols, A.rows), A);
    free(entries);
}

/* (|A^2n| / |A^n|)^(1/n) for a large n. Unlike an eigenvalue solver this takes products alone,
 * which every back end does quickly. Powers are rescaled as they go, so as not to overflow. */
static double spectral_radius(backend *be, matrix A) {
    int64_t start = mark(be);
    matrix power = scratch_copy(be, A), squared = scratch_like(be, A);
    double size = norm(be, power), log_norm = log(size), log_growth = 0;
    for (int done = 0; done < SQUARINGS && !failed(be); done++) {
        report_progress(be, "example", (double)done / SQUARINGS);
        gemm(be, 1 / (size * size), power, power, 0, squared);
        swap(&power, &squared);
        size = norm(be, power);
        log_growth = log_norm + log(size);
        log_norm += log_growth;
    }
    release_to(be, start);
    return exp(ldexp(log_growth, 1 - SQUARINGS));
}

void build_dense(backend *be, const model *system) {
    fill_gaussian(be, system->seed, STREAM_OF_A, system->A);
    scale(be, 0.95 / spectral_radius(be, system->A), system->A);
    fill_gaussian(be, system->seed, STREAM_OF_C, system->C);
    scale(be, 1 / sqrt((double)system->C.cols), system->C);
}
