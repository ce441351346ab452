/* How a batch crosses the bus, as the rig counts it. */
#include "backend/rig/rig.h"
#include "backend/workloads.h"

#include <criterion/criterion.h>

/* Each array in a chunk is rounded up to this. */
enum { PADDING = 128, MOST_STAGED = 8 };

typedef struct cost {
    workload_run done;
    int64_t uploads, uploaded_bytes, downloads, downloaded_bytes, launches, pageable_copies;
} cost;

static cost cost_of(workload *work, workload_run question) {
    rig_counters before = rig_count();
    workload_run done = run_workload_run_on("cuda", work, question);
    rig_counters after = rig_count();
    question.of_inputs.memory = question.of_results.memory = C3L_HOST;
    workload_run expected = run_workload_run_on("cpu", work, question);
    assert_same_results(&done, &expected, 1e-10);
    return (cost){done,
                  after.uploads - before.uploads,
                  after.uploaded_bytes - before.uploaded_bytes,
                  after.downloads - before.downloads,
                  after.downloaded_bytes - before.downloaded_bytes,
                  after.launches - before.launches,
                  after.pageable_copies - before.pageable_copies};
}

static void assert_crosses_once(int64_t actual, int64_t payload, int64_t chunks) {
    cr_assert(actual >= payload && actual < payload + chunks * MOST_STAGED * PADDING,
              "%lld bytes crossed for %lld", (long long)actual, (long long)payload);
}

/* A chunk is one pinned copy each way and one launch; a byte an item says whether it is certain. */
static int64_t chunks_of(workload_run question) {
    cost spent = cost_of(kalman_batch, question);
    cr_assert(spent.uploads == spent.launches && spent.downloads == spent.launches);
    cr_assert_eq(spent.pageable_copies, 0);
    assert_crosses_once(spent.uploaded_bytes, spent.done.input_bytes, spent.launches);
    assert_crosses_once(spent.downloaded_bytes, spent.done.result_bytes + question.count,
                        spent.launches);
    return spent.launches;
}

Test(chunks, a_small_batch_is_one_chunk_on_the_callers_stream) {
    cr_assert_eq(chunks_of((workload_run){.states = 3, .outputs = 2, .count = 70}), 1);
    cr_assert_eq(chunks_of((workload_run){.states = 6, .outputs = 7, .count = 3}), 1);
    cr_assert_eq(rig_count().most_busy_streams, 1);
}

static void check_past_memory(layout how) {
    rig_set_memory_bytes(128 << 10);
    workload_run question = {.states = 3, .outputs = 2, .count = 1001};
    question.of_inputs.layout = question.of_results.layout = how;
    cr_assert_gt(chunks_of(question), 20);
    cr_assert_eq(rig_count().most_busy_streams, 3);
}

Test(chunks, three_are_in_flight_when_a_batch_is_larger_than_the_gpu) {
    check_past_memory(ROW_MAJOR);
    check_past_memory(SCATTERED);
}

Test(chunks, those_in_flight_together_leave_each_other_be) {
    rig_interleave_streams();
    check_past_memory(COLUMN_MAJOR);
    workload_run question = {.states = 5, .outputs = 3, .count = 61};
    question.of_inputs.type = C3L_FLOAT32;
    cr_assert_gt(cost_of(kalman_batch, question).launches, 3);
}

Test(chunks, a_fleet_may_have_more_input_than_the_gpu_has_memory) {
    const int64_t memory = 512 << 10;
    rig_set_memory_bytes(memory);
    cost spent = cost_of(block_fleet, (workload_run){.states = 4, .outputs = 4, .count = 2101});
    cr_assert_gt(spent.done.input_bytes, 2 * memory);
    assert_crosses_once(spent.uploaded_bytes, spent.done.input_bytes, spent.uploads);
    cr_assert_lt(spent.downloaded_bytes, spent.done.result_bytes + 4 * spent.done.count);
}

/* The test's own copies place the five inputs and collect them and the three results. */
Test(chunks, device_arrays_stay_where_they_are) {
    workload_run question = {.states = 5, .outputs = 3, .count = 9};
    question.of_inputs.memory = question.of_results.memory = C3L_CUDA;
    cost spent = cost_of(kalman_batch, question);
    cr_assert(spent.launches == 1 && spent.uploads == 5 + 3 && spent.downloads == 5 + 3 + 1);
}

Test(chunks, a_repeated_batch_allocates_nothing) {
    rig_set_memory_bytes(128 << 10);
    workload_run question = {.states = 2, .outputs = 2, .count = 500};
    c3l_context *context = open_context("cuda");
    cr_assert_eq(run_workload_run(context, kalman_batch, question).status, C3L_OK);
    int64_t allocations = rig_count().allocations;
    cr_assert_eq(run_workload_run(context, kalman_batch, question).status, C3L_OK);
    cr_assert_eq(rig_count().allocations, allocations);
    c3l_context_destroy(context);
}

Test(chunks, neither_they_nor_the_order_of_threads_change_a_bit) {
    const workload_run questions[] = {{.states = 4, .outputs = 3, .count = 150},
                                      {.states = 9, .outputs = 5, .count = 7}};
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        rig_set_memory_bytes(1 << 30);
        rig_set_order(RIG_FORWARD);
        workload_run whole = run_workload_run_on("cuda", block_fleet, questions[i]);
        rig_set_memory_bytes(80 << 10);
        for (rig_order order = RIG_REVERSED; order <= RIG_SHUFFLED; order++) {
            rig_set_order(order);
            workload_run chunked = run_workload_run_on("cuda", block_fleet, questions[i]);
            assert_same_results(&chunked, &whole, 0);
        }
    }
}
