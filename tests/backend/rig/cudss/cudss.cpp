/* Stands in for cuDSS by dense complex LU. It is built only where cuDSS's headers are. */
#include "../library.h"

#include <complex>
#include <cudss.h>
#include <vector>

using namespace rig;
using number = std::complex<double>;

extern "C" {
void zgetrf_(const int *, const int *, number *, const int *, int *, int *);
void zgetrs_(const char *, const int *, const int *, const number *, const int *, const int *,
             number *, const int *, int *, size_t);
}

struct cudssContext : library_handle {};
struct cudssConfig {
    cudssSolveMode_t mode = CUDSS_SOLVE_MODE_NORMAL;
};
struct cudssData {
    int phases = 0, info = 0;
    std::vector<number> lu;
    std::vector<int> pivots;
};
struct cudssMatrix {
    int64_t rows, cols, leading;
    const int32_t *starts, *columns;
    double *values;
    bool is_complex, is_symmetric;

    number get(int64_t k) const {
        return is_complex ? number(values[2 * k], values[2 * k + 1]) : values[k];
    }
};

template <class object> static cudssStatus_t create(object **made, object value = {}) {
    auto held = lock();
    if (!create_handle(made))
        return CUDSS_STATUS_ALLOC_FAILED;
    **made = value;
    return CUDSS_STATUS_SUCCESS;
}

template <class object> static cudssStatus_t destroy(object *made) {
    auto held = lock();
    destroy_handle(made);
    return CUDSS_STATUS_SUCCESS;
}

cudssStatus_t cudssCreate(cudssHandle_t *handle) {
    return create(handle);
}
cudssStatus_t cudssConfigCreate(cudssConfig_t *config) {
    return create(config);
}
cudssStatus_t cudssDataCreate(cudssHandle_t, cudssData_t *data) {
    return create(data);
}
cudssStatus_t cudssDestroy(cudssHandle_t handle) {
    return destroy(handle);
}
cudssStatus_t cudssConfigDestroy(cudssConfig_t config) {
    return destroy(config);
}
cudssStatus_t cudssDataDestroy(cudssHandle_t, cudssData_t data) {
    return destroy(data);
}
cudssStatus_t cudssMatrixDestroy(cudssMatrix_t matrix) {
    return destroy(matrix);
}

cudssStatus_t cudssSetStream(cudssHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUDSS_STATUS_SUCCESS;
}

cudssStatus_t cudssConfigSet(cudssConfig_t config, cudssConfigParam_t param, const void *value,
                             size_t sizeInBytes) {
    if (param != CUDSS_CONFIG_SOLVE_MODE || sizeInBytes != sizeof config->mode)
        return CUDSS_STATUS_NOT_SUPPORTED;
    config->mode = *static_cast<const cudssSolveMode_t *>(value);
    return CUDSS_STATUS_SUCCESS;
}

cudssStatus_t cudssDataGet(cudssHandle_t, cudssData_t data, cudssDataParam_t param, void *value,
                           size_t sizeInBytes, size_t *sizeWritten) {
    if (param != CUDSS_DATA_INFO || sizeInBytes != sizeof data->info)
        return CUDSS_STATUS_NOT_SUPPORTED;
    *static_cast<int *>(value) = data->info;
    *sizeWritten = sizeInBytes;
    return CUDSS_STATUS_SUCCESS;
}

cudssStatus_t cudssMatrixCreateDn(cudssMatrix_t *matrix, int64_t nrows, int64_t ncols, int64_t ld,
                                  const void *values, cudaDataType_t valueType,
                                  cudssLayout_t layout) {
    auto held = lock();
    int64_t width = valueType == CUDA_C_64F ? 2 : 1;
    if (layout != CUDSS_LAYOUT_COL_MAJOR ||
        !is_valid_matrix("a block for cuDSS", values, width * nrows, ncols, width * ld))
        return CUDSS_STATUS_INVALID_VALUE;
    return create(matrix,
                  {nrows, ncols, ld, nullptr, nullptr, (double *)values, width == 2, false});
}

cudssStatus_t cudssMatrixCreateCsr(cudssMatrix_t *matrix, int64_t nrows, int64_t ncols, int64_t nnz,
                                   const void *rowStart, const void *, const void *colIndices,
                                   const void *values, cudaDataType_t, cudaDataType_t,
                                   cudaDataType_t valueType, cudssMatrixType_t mtype,
                                   cudssMatrixViewType_t, cudssIndexBase_t) {
    auto held = lock();
    bool is_complex = valueType == CUDA_C_64F;
    require_device_memory("cuDSS's starts", rowStart, (nrows + 1) * 4, current_device());
    require_device_memory("cuDSS's columns", colIndices, nnz * 4, current_device());
    require_device_memory("cuDSS's values", values, nnz * (is_complex ? 16 : 8), current_device());
    return create(matrix, {nrows, ncols, 0, static_cast<const int32_t *>(rowStart),
                           static_cast<const int32_t *>(colIndices), (double *)values, is_complex,
                           mtype == CUDSS_MTYPE_SYMMETRIC});
}

static void factor(cudssMatrix A, cudssData &data) {
    int n = (int)A.rows;
    data.lu.assign((size_t)n * n, 0);
    data.pivots.resize(n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = A.starts[i]; k < A.starts[i + 1]; k++) {
            data.lu[i + A.columns[k] * A.rows] = A.get(k);
            if (A.is_symmetric)
                data.lu[A.columns[k] + i * n] = A.get(k);
        }
    zgetrf_(&n, &n, data.lu.data(), &n, data.pivots.data(), &data.info);
}

static void solve(const cudssData &data, cudssSolveMode_t mode, cudssMatrix B, cudssMatrix X) {
    int n = (int)B.rows, one = 1, info = 0;
    std::vector<number> x(n);
    for (int64_t j = 0; j < B.cols; j++) {
        for (int64_t i = 0; i < n; i++)
            x[i] = B.get(i + j * B.leading);
        zgetrs_(&"NTC"[mode], &n, &one, data.lu.data(), &n, data.pivots.data(), x.data(), &n, &info,
                1);
        for (int64_t i = 0, k = j * X.leading; i < n; i++, k++) {
            X.values[X.is_complex ? 2 * k : k] = x[i].real();
            if (X.is_complex)
                X.values[2 * k + 1] = x[i].imag();
        }
    }
}

cudssStatus_t cudssExecute(cudssHandle_t handle, int phase, cudssConfig_t config, cudssData_t data,
                           cudssMatrix_t inputMatrix, cudssMatrix_t solution, cudssMatrix_t rhs) {
    auto held = lock();
    if (!can_run(*handle))
        return CUDSS_STATUS_EXECUTION_FAILED;
    int needed = phase == CUDSS_PHASE_SOLVE           ? CUDSS_PHASE_FACTORIZATION
                 : phase == CUDSS_PHASE_FACTORIZATION ? CUDSS_PHASE_ANALYSIS
                                                      : 0;
    if ((data->phases & needed) != needed || rhs->is_complex != inputMatrix->is_complex)
        return CUDSS_STATUS_INVALID_VALUE;
    data->phases |= phase;
    enqueue(handle->stream, [=, A = *inputMatrix, B = *rhs, X = *solution, mode = config->mode] {
        if (phase == CUDSS_PHASE_FACTORIZATION)
            factor(A, *data);
        else if (phase == CUDSS_PHASE_SOLVE)
            solve(*data, mode, B, X);
    });
    return CUDSS_STATUS_SUCCESS;
}
