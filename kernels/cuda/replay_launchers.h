/* The kernels of replay buffers, under the rules of kernels/cuda/launchers.h. core/replay_ops.h
 * says what they compute. */
#ifndef C3L_KERNELS_CUDA_REPLAY_LAUNCHERS_H
#define C3L_KERNELS_CUDA_REPLAY_LAUNCHERS_H

#include "kernels/cuda/launchers.h"
#include "kernels/shared/replay/job.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct raw_rows {
    device_view features; /* of any type, a contiguous row a point; may be those of `points` */
    panel points;
    double *squares;
    const double *labels, *weights;
} raw_rows;

/* Leaves in *sound how many rows come before the first unsound one. */
cudaError_t launch_prepare_rows(cudaStream_t stream, linear_model model, double largest_squares,
                                raw_rows rows, int *sound);

cudaError_t launch_column_dots(cudaStream_t stream, device_view A, device_view B, device_view dots);

cudaError_t launch_score(cudaStream_t stream, score_kind kind, linear_model model, bool is_stored,
                         device_view misfits, device_view scores);

cudaError_t launch_store_whole(cudaStream_t stream, const double *from, device_view to);

cudaError_t launch_scan(cudaStream_t stream, const scan_job *work, scan_ledger *ledger);

#ifdef __cplusplus
}
#endif

#endif
