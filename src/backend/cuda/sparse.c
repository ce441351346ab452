/* Sparse products, by cuSPARSE. */
#include "backend/cuda/operations.h"
#include "core/sparse_ops.h"

#define SPARSE(be, call, ...) (is_ok(be) && check_sparse(be, #call, call(__VA_ARGS__)))

/* The one algorithm whose results repeat bit for bit. */
static const cusparseSpMMAlg_t ALGORITHM = CUSPARSE_SPMM_CSR_ALG3;
static const cusparseOperation_t AS_IS = CUSPARSE_OPERATION_NON_TRANSPOSE;

/* Made when first needed, so that dense jobs never pay for it. */
static cusparseHandle_t sparse_handle(backend *be) {
    cusparseHandle_t handle = state_of(be)->sparse;
    if (!handle && SPARSE(be, cusparseCreate, &handle))
        state_of(be)->sparse = handle;
    return state_of(be)->sparse;
}

static cusparseDnMatDescr_t describe_block(backend *be, matrix X) {
    cusparseDnMatDescr_t made = NULL;
    cusparseOrder_t order = is_column_major(X) ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW;
    return SPARSE(be, cusparseCreateDnMat, &made, X.rows, X.cols, leading_dimension(X), X.data,
                  CUDA_R_64F, order)
               ? made
               : NULL;
}

static cusparseSpMatDescr_t describe_rows(backend *be, compressed A) {
    cusparseSpMatDescr_t made = NULL;
    return SPARSE(be, cusparseCreateCsr, &made, A.rows, A.cols, A.count, A.starts, A.columns,
                  A.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                  CUDA_R_64F)
               ? made
               : NULL;
}

static void cuda_multiply_sparse(backend *be, double alpha, compressed A, matrix X, double beta,
                                 matrix Y) {
    /* cuSPARSE does not promise to leave Y unread. */
    if (beta == 0)
        cuda_map(be, MAP_CONSTANT, 0, 0, no_matrix(), no_matrix(),
                 is_column_major(Y) ? Y : transposed(Y));
    cusparseHandle_t handle = sparse_handle(be);
    cusparseSpMatDescr_t rows = describe_rows(be, A);
    cusparseDnMatDescr_t in = describe_block(be, X), out = describe_block(be, Y);
    size_t bytes = 0;
    if (SPARSE(be, cusparseSetStream, handle, be->stream) &&
        SPARSE(be, cusparseSpMM_bufferSize, handle, AS_IS, AS_IS, &alpha, rows, in, &beta, out,
               CUDA_R_64F, ALGORITHM, &bytes)) {
        void *work = reserve_on_device(be, &state_of(be)->device_work, bytes);
        (void)SPARSE(be, cusparseSpMM, handle, AS_IS, AS_IS, &alpha, rows, in, &beta, out,
                     CUDA_R_64F, ALGORITHM, work);
    }
    if (rows)
        (void)cusparseDestroySpMat(rows);
    if (in)
        (void)cusparseDestroyDnMat(in);
    if (out)
        (void)cusparseDestroyDnMat(out);
}

const sparse_ops cuda_sparse_ops = {cuda_multiply_sparse};
