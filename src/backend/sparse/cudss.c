/* Sparse factorisations on the GPU, by cuDSS 1.0. It replaces small pivots without a word, so its
 * caller checks residuals. */
#include "core/sparse_ops.h"

#include <cudss.h>
#include <stdlib.h>

typedef struct factors {
    cudssHandle_t handle;
    cudssConfig_t config;
    cudssData_t data;
    cudssMatrix_t A;
    double *arrays[3]; /* A's starts, columns and values */
    int64_t rows;
    bool is_complex, is_symmetric;
} factors;

static bool check(backend *be, const char *call, cudssStatus_t status) {
    if (status == CUDSS_STATUS_ALLOC_FAILED)
        fail(be->error, C3L_OUT_OF_MEMORY,
             "a sparse factorisation ran out of memory on GPU %d; use the device \"cpu\"", be->gpu);
    else if (status != CUDSS_STATUS_SUCCESS)
        fail(be->error, C3L_DEVICE_FAILURE, "%s failed on GPU %d with the status %d", call, be->gpu,
             (int)status);
    return !failed(be);
}

#define DSS(be, call, ...) (!failed(be) && check(be, #call, call(__VA_ARGS__)))

static double *allocate(backend *be, int64_t doubles) {
    double *data = failed(be) ? NULL : be->ops->allocate(be, (size_t)doubles * sizeof(double));
    check(be, "cudaMalloc", data ? CUDSS_STATUS_SUCCESS : CUDSS_STATUS_ALLOC_FAILED);
    return data;
}

/* Indices travel in pairs, as the bits of doubles. */
static double *on_device(backend *be, const void *host, int64_t doubles) {
    double *data = allocate(be, doubles);
    if (data)
        be->ops->load(be, c3l_array_column_major(host, doubles, 1, doubles),
                      column_major(data, doubles, 1, doubles));
    return data;
}

static void release(backend *be, void *held) {
    factors *f = held;
    be->ops->wait(be);
    if (f->A)
        (void)cudssMatrixDestroy(f->A);
    if (f->data)
        (void)cudssDataDestroy(f->handle, f->data);
    if (f->config)
        (void)cudssConfigDestroy(f->config);
    if (f->handle)
        (void)cudssDestroy(f->handle);
    for (int i = 0; i < 3; i++)
        if (f->arrays[i])
            be->ops->release(be, f->arrays[i]);
    free(f);
}

/* Runs a phase from B to a new block, which then replaces B if `keeps`. */
static void execute(backend *be, factors *f, int phase, matrix B, bool keeps) {
    int64_t leading = B.col_step / (f->is_complex ? 2 : 1);
    cudaDataType_t type = f->is_complex ? CUDA_C_64F : CUDA_R_64F;
    matrix X = column_major(allocate(be, B.col_step * B.cols), B.rows, B.cols, B.col_step);
    cudssMatrix_t in = NULL, out = NULL;
    if (DSS(be, cudssMatrixCreateDn, &in, f->rows, B.cols, leading, B.data, type,
            CUDSS_LAYOUT_COL_MAJOR) &&
        DSS(be, cudssMatrixCreateDn, &out, f->rows, B.cols, leading, X.data, type,
            CUDSS_LAYOUT_COL_MAJOR) &&
        DSS(be, cudssExecute, f->handle, phase, f->config, f->data, f->A, out, in) && keeps)
        be->ops->map(be, MAP_AFFINE, 1, 0, X, no_matrix(), B);
    be->ops->wait(be);
    if (in)
        (void)cudssMatrixDestroy(in);
    if (out)
        (void)cudssMatrixDestroy(out);
    if (X.data)
        be->ops->release(be, X.data);
}

static bool start(backend *be, factors *f, factor_request request) {
    compressed A = request.entries;
    f->arrays[0] = on_device(be, A.starts, A.rows / 2 + 1);
    f->arrays[1] = on_device(be, A.columns, (A.count + 1) / 2);
    f->arrays[2] = on_device(be, A.values, A.count * (f->is_complex ? 2 : 1));
    return DSS(be, cudssCreate, &f->handle) && DSS(be, cudssSetStream, f->handle, be->stream) &&
           DSS(be, cudssConfigCreate, &f->config) &&
           DSS(be, cudssDataCreate, f->handle, &f->data) &&
           DSS(be, cudssMatrixCreateCsr, &f->A, A.rows, A.cols, A.count, f->arrays[0], NULL,
               f->arrays[1], f->arrays[2], CUDA_R_32I, CUDA_R_32I,
               f->is_complex ? CUDA_C_64F : CUDA_R_64F,
               f->is_symmetric ? CUDSS_MTYPE_SYMMETRIC : CUDSS_MTYPE_GENERAL,
               f->is_symmetric ? CUDSS_MVIEW_LOWER : CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO);
}

/* A failure of the numbers shows only in CUDSS_DATA_INFO. */
static bool eliminate(backend *be, factors *f) {
    int64_t rows = f->rows * (f->is_complex ? 2 : 1);
    matrix unread = column_major(allocate(be, rows), rows, 1, rows);
    execute(be, f, CUDSS_PHASE_ANALYSIS, unread, false);
    execute(be, f, CUDSS_PHASE_FACTORIZATION, unread, false);
    if (unread.data)
        be->ops->release(be, unread.data);
    int info = 0;
    size_t written = 0;
    return DSS(be, cudssDataGet, f->handle, f->data, CUDSS_DATA_INFO, &info, sizeof info,
               &written) &&
           info == 0;
}

static void *factor(backend *be, factor_request request, double *bytes) {
    factors *f = calloc(1, sizeof *f);
    if (!f) {
        fail(be->error, C3L_OUT_OF_MEMORY, "out of host memory");
        return NULL;
    }
    *f = (factors){.rows = request.entries.rows,
                   .is_complex = request.is_complex,
                   .is_symmetric = request.is_symmetric};
    double free_before = be->ops->free_bytes(be);
    if (!start(be, f, request) || !eliminate(be, f)) {
        release(be, f);
        return NULL;
    }
    *bytes = free_before - be->ops->free_bytes(be);
    return f;
}

static void solve(backend *be, void *held, bool transpose, matrix X) {
    factors *f = held;
    cudssSolveMode_t mode =
        transpose && !f->is_symmetric ? CUDSS_SOLVE_MODE_TRANSPOSE : CUDSS_SOLVE_MODE_NORMAL;
    if (DSS(be, cudssConfigSet, f->config, CUDSS_CONFIG_SOLVE_MODE, &mode, sizeof mode))
        execute(be, f, CUDSS_PHASE_SOLVE, X, true);
}

C3L_VISIBLE const direct_solver c3l_direct_solver_1 = {factor, solve, release};
