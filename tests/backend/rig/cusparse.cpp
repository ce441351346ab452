/* Stands in for cuSPARSE's product of compressed rows with a dense block. */
#include "library.h"

#include <cusparse.h>

using namespace rig;

struct cusparseContext : library_handle {};

struct cusparseSpMatDescr {
    int64_t rows, cols, count;
    const int32_t *starts, *columns;
    const double *values;
};

struct cusparseDnMatDescr {
    int64_t rows, cols, leading;
    double *data;
    cusparseOrder_t order;
};

static double &at(const cusparseDnMatDescr &X, int64_t i, int64_t j) {
    return X.data[X.order == CUSPARSE_ORDER_COL ? i + j * X.leading : i * X.leading + j];
}

constexpr size_t work_bytes = 256;

/* As CUDA 13.0 does. */
static void require_aligned(const char *what, const void *data) {
    if (reinterpret_cast<uintptr_t>(data) % 16 != 0)
        fault("%s is not aligned to 16 bytes", what);
}

template <class described> static cusparseStatus_t create(described **made, described value) {
    if (call_fails())
        return CUSPARSE_STATUS_INTERNAL_ERROR;
    if (!create_handle(made))
        return CUSPARSE_STATUS_ALLOC_FAILED;
    **made = value;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreate(cusparseHandle_t *handle) {
    auto held = lock();
    return create(handle, cusparseContext{});
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
    auto held = lock();
    destroy_handle(handle);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t streamId) {
    auto held = lock();
    handle->stream = streamId;
    return call_fails() ? CUSPARSE_STATUS_INTERNAL_ERROR : CUSPARSE_STATUS_SUCCESS;
}

const char *cusparseGetErrorString(cusparseStatus_t status) {
    return status == CUSPARSE_STATUS_INVALID_VALUE ? "invalid value" : "internal error";
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *spMatDescr, int64_t rows, int64_t cols,
                                   int64_t nnz, void *csrRowOffsets, void *csrColInd,
                                   void *csrValues, cusparseIndexType_t csrRowOffsetsType,
                                   cusparseIndexType_t csrColIndType, cusparseIndexBase_t idxBase,
                                   cudaDataType valueType) {
    auto held = lock();
    if (csrRowOffsetsType != CUSPARSE_INDEX_32I || csrColIndType != CUSPARSE_INDEX_32I ||
        idxBase != CUSPARSE_INDEX_BASE_ZERO || valueType != CUDA_R_64F || nnz < 1)
        return CUSPARSE_STATUS_NOT_SUPPORTED;
    int device = current_device();
    require_device_memory("a matrix's starts", csrRowOffsets, (rows + 1) * 4, device);
    require_device_memory("a matrix's columns", csrColInd, nnz * 4, device);
    require_device_memory("a matrix's values", csrValues, nnz * 8, device);
    for (const void *part : {csrRowOffsets, csrColInd, csrValues})
        require_aligned("a sparse matrix", part);
    return create(spMatDescr,
                  {rows, cols, nnz, static_cast<int32_t *>(csrRowOffsets),
                   static_cast<int32_t *>(csrColInd), static_cast<double *>(csrValues)});
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *dnMatDescr, int64_t rows, int64_t cols,
                                     int64_t ld, void *values, cudaDataType valueType,
                                     cusparseOrder_t order) {
    auto held = lock();
    bool by_columns = order == CUSPARSE_ORDER_COL;
    if (valueType != CUDA_R_64F ||
        !is_valid_matrix("a block for cuSPARSE", values, by_columns ? rows : cols,
                         by_columns ? cols : rows, ld))
        return CUSPARSE_STATUS_INVALID_VALUE;
    require_aligned("a block for cuSPARSE", values);
    return create(dnMatDescr, {rows, cols, ld, static_cast<double *>(values), order});
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t spMatDescr) {
    auto held = lock();
    destroy_handle(spMatDescr);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t dnMatDescr) {
    auto held = lock();
    destroy_handle(dnMatDescr);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t handle, cusparseOperation_t /*opA*/,
                                         cusparseOperation_t /*opB*/, const void * /*alpha*/,
                                         cusparseConstSpMatDescr_t /*matA*/,
                                         cusparseConstDnMatDescr_t /*matB*/, const void * /*beta*/,
                                         cusparseDnMatDescr_t /*matC*/,
                                         cudaDataType /*computeType*/, cusparseSpMMAlg_t /*alg*/,
                                         size_t *bufferSize) {
    auto held = lock();
    *bufferSize = work_bytes;
    return can_run(*handle) ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INTERNAL_ERROR;
}

static void multiply(double alpha, cusparseSpMatDescr A, cusparseDnMatDescr X, double beta,
                     cusparseDnMatDescr Y) {
    for (int64_t j = 0; j < Y.cols; j++)
        for (int64_t i = 0; i < A.rows; i++) {
            double sum = 0;
            for (int64_t k = A.starts[i]; k < A.starts[i + 1]; k++)
                sum += A.values[k] * at(X, A.columns[k], j);
            at(Y, i, j) = alpha * sum + beta * at(Y, i, j);
        }
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t opA,
                              cusparseOperation_t opB, const void *alpha,
                              cusparseConstSpMatDescr_t matA, cusparseConstDnMatDescr_t matB,
                              const void *beta, cusparseDnMatDescr_t matC,
                              cudaDataType /*computeType*/, cusparseSpMMAlg_t /*alg*/,
                              void *externalBuffer) {
    auto held = lock();
    if (!can_run(*handle))
        return CUSPARSE_STATUS_EXECUTION_FAILED;
    if (opA != CUSPARSE_OPERATION_NON_TRANSPOSE || opB != opA || matB->order != matC->order)
        return CUSPARSE_STATUS_NOT_SUPPORTED;
    if (matA->cols != matB->rows || matA->rows != matC->rows || matB->cols != matC->cols)
        return CUSPARSE_STATUS_INVALID_VALUE;
    if (matB->data == matC->data)
        fault("cuSPARSE was asked to write over an operand");
    require_device_memory("cuSPARSE's workspace", externalBuffer, work_bytes, current_device());
    enqueue(handle->stream,
            [A = *matA, X = *matB, Y = *matC, a = *static_cast<const double *>(alpha),
             b = *static_cast<const double *>(beta)] { multiply(a, A, X, b, Y); });
    return CUSPARSE_STATUS_SUCCESS;
}
