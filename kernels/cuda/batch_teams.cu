/* The fused solvers with a team of threads for each system, and its workspace in shared memory. */
#include "kernels/cuda/team.h"

#include "kernels/shared/small/matrix.h"

#include <climits>

/* Teams past the end of the batch repeat its last item, and write nothing. */
SMALL_INLINE int64_t own_item(const batch *work) {
    return team_number() < work->count ? team_number() : work->count - 1;
}

typedef batch small_sink;

SMALL_INLINE bool is_wanted(const batch *work, batch_output output) {
    return work->out[output].data != nullptr;
}

SMALL void emit(const batch *work, batch_output output, int rows, int cols, small A) {
    if (!is_wanted(work, output))
        return;
    const c3l_array &stack = work->out[output];
    bool by_rows = llabs(stack.strides[2]) <= llabs(stack.strides[1]);
    EACH_ENTRY(line, along, by_rows ? rows : cols, by_rows ? cols : rows) {
        int i = by_rows ? line : along;
        int j = by_rows ? along : line;
        if (team_number() < work->count)
            write_stack(stack, team_number(), i, j, AT(A, i, j));
    }
    team_sync();
}

SMALL_INLINE void emit_number(const batch *work, batch_output output, lanes value) {
    if (team_rank() == 0 && team_number() < work->count)
        write_if_wanted(work->out[output], team_number(), value);
}

#include "kernels/shared/small/solvers.h"

/* How many entries of an input must be copied before a `small` can point to it. */
static __host__ __device__ __forceinline__ int entries_to_copy(const c3l_array &stack) {
    bool is_usable = stack.type == C3L_FLOAT64 && llabs(stack.strides[1]) <= INT_MAX &&
                     llabs(stack.strides[2]) <= INT_MAX;
    return !stack.data || is_usable ? 0 : (int)(stack.shape[1] * stack.shape[2]);
}

static __host__ __device__ __forceinline__ int spare_of_team(const batch *work) {
    int entries = 0;
    for (int input = IN_A; input <= IN_WEIGHT; input++)
        entries += entries_to_copy(work->in[input]);
    return entries;
}

/* The inputs stay in global memory: few steps read them, and at 32 states they would not fit
 * beside the workspace. Advances *spare past any copy. */
SMALL_INLINE small input_matrix(const batch *work, batch_input input, double **spare) {
    const c3l_array &stack = work->in[input];
    if (!stack.data)
        return {};
    if (entries_to_copy(stack) == 0)
        return {(double *)stack.data + offset_in(stack, own_item(work), 0, 0),
                (int)stack.strides[1], (int)stack.strides[2]};
    small copy = {*spare, (int)stack.shape[2], 1};
    EACH_ENTRY(i, j, (int)stack.shape[1], (int)stack.shape[2]) {
        AT(copy, i, j) = read_stack(stack, own_item(work), i, j);
    }
    *spare += entries_to_copy(stack);
    return copy;
}

static __host__ __device__ __forceinline__ int64_t side_of(const batch *work) {
    return work->states > work->outputs ? work->states : work->outputs;
}

/* At 128 registers each, a multiprocessor holds this many threads. */
#define RESIDENT_THREADS 512

static __global__ void __launch_bounds__(LARGEST_TEAM, RESIDENT_THREADS / LARGEST_TEAM)
    solve_in_teams(const __grid_constant__ batch work, double *spare, bool *certain) {
    spare += team_number() * spare_of_team(&work);
    small_problem p = {};
    p.d = (int)work.states;
    p.m = (int)work.outputs;
    p.A = input_matrix(&work, IN_A, &spare);
    p.C = input_matrix(&work, IN_C, &spare);
    p.Q = input_matrix(&work, IN_Q, &spare);
    p.R = input_matrix(&work, IN_R, &spare);
    p.S = input_matrix(&work, IN_S, &spare);
    p.weight = input_matrix(&work, IN_WEIGHT, &spare);
    p.loss_weight = number_or_one(work.in[IN_LOSS_WEIGHT], own_item(&work));
    p.negligible = work.tolerance / SAFETY;
    team_sync();

    DYNAMIC_SHARED(workspaces);
    int64_t n = side_of(&work);
    small_workspace ws =
        small_workspace_at(workspaces + threadIdx.y * SMALL_WORKSPACE_SIZE(n), (int)n);
    bool is_certain = solve_small(work.kind, p, ws, &work);
    if (team_rank() == 0 && team_number() < work.count)
        certain[team_number()] = is_certain;
}

/* Small teams leave fewer threads idle, so a team is no larger than it takes for the resident
 * threads' workspaces to be about the shared memory of an H100's multiprocessor. */
static dim3 block_for(const batch *work) {
    const int64_t entries_a_thread = (256 << 10) / sizeof(double) / RESIDENT_THREADS;
    int size = SMALLEST_TEAM;
    while (size < LARGEST_TEAM && SMALL_WORKSPACE_SIZE(side_of(work)) > size * entries_a_thread)
        size *= 2;
    dim3 block(size, pieces_of(WARP, size));
    return block;
}

int64_t team_spare_entries(const batch *work) {
    int64_t teams = block_for(work).y;
    return pieces_of(work->count, teams) * teams * spare_of_team(work);
}

/* Past 48 KiB a kernel has to ask. Every call asks for the same, since contexts share the setting.
 */
static cudaError_t allow_shared_bytes(size_t bytes) {
    const int most = SMALL_WORKSPACE_SIZE((size_t)LARGEST_FUSED) * sizeof(double);
    const int static_bytes = 1 << 10; /* more than enough */
    static_assert(most + static_bytes <= 64 << 10, "the most on compute capability 7.5");
    if (bytes + static_bytes <= 48 << 10)
        return cudaSuccess;
    return cudaFuncSetAttribute((const void *)solve_in_teams,
                                cudaFuncAttributeMaxDynamicSharedMemorySize, most);
}

cudaError_t launch_in_teams(cudaStream_t stream, const batch *work, double *spare, bool *certain) {
    dim3 block = block_for(work);
    size_t bytes = sizeof(double) * block.y * SMALL_WORKSPACE_SIZE(side_of(work));
    cudaError_t status = allow_shared_bytes(bytes);
    if (status != cudaSuccess)
        return status;
    return LAUNCH(solve_in_teams, pieces_of(work->count, block.y), block, bytes, stream, *work,
                  spare, certain);
}
