#include "failing_allocator.h"

#include "core/workspace.h"

#include <errno.h>

#ifdef ON_THE_RIG
#include "backend/rig/rig.h"
#endif

static shortage_kind planned;
static int64_t remaining, live_blocks, device_failures_before;
static bool inside, struck;

#ifdef ON_THE_RIG
static void plan_on_device(int64_t n) {
    rig_fail_allocation(n);
}

static int64_t device_failures(void) {
    return rig_count().injected_failures;
}

static int64_t live_on_device(void) {
    return rig_count().live_allocations + rig_count().live_handles;
}
#else
#define plan_on_device(n) (void)(n)
#define device_failures() 0
#define live_on_device() 0
#endif

void allocator_plan_failure(shortage_kind kind, int64_t n) {
    planned = kind;
    remaining = n;
    struck = false;
    device_failures_before = device_failures();
    plan_on_device(kind == DEVICE ? n : 0);
}

bool allocator_has_failed(void) {
    return struck || device_failures() > device_failures_before;
}

void allocator_recover(void) {
    remaining = 0;
    plan_on_device(0);
}

void allocator_enter_library(void) {
    inside = true;
}

void allocator_leave_library(void) {
    inside = false;
}

int64_t allocator_live_blocks(void) {
    return live_blocks + live_on_device();
}

static bool fails(shortage_kind kind) {
    if (!inside || kind != planned || remaining == 0)
        return false;
    bool is_due = remaining == 1;
    remaining -= !(is_due && kind == HEAP_FROM_ON);
    struck |= is_due;
    return is_due;
}

static bool heap_fails(void) {
    return fails(HEAP_ONCE) || fails(HEAP_FROM_ON);
}

static void *counted(void *block) {
    live_blocks += inside && block;
    return block;
}

/* Declares real_NAME, and starts the definition of what the linker calls in NAME's place. */
#define WRAP(result, name, ...)                                                                    \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                      \
    C3L_VISIBLE result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                          \
    result wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes) {
    return heap_fails() ? NULL : counted(real_malloc(bytes));
}

WRAP(void *, calloc, size_t count, size_t bytes) {
    return heap_fails() ? NULL : counted(real_calloc(count, bytes));
}

WRAP(void *, realloc, void *old, size_t bytes) {
    if (heap_fails())
        return NULL;
    return old ? real_realloc(old, bytes) : counted(real_realloc(NULL, bytes));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t bytes) {
    int failure = heap_fails() ? ENOMEM : real_posix_memalign(block, alignment, bytes);
    counted(failure ? NULL : *block);
    return failure;
}

WRAP(void, free, void *block) {
    live_blocks -= block != NULL;
    real_free(block);
}

/* A back end that has failed hands out no memory. */
static backend *starved(backend *be, int64_t rows, int64_t cols) {
    if (rows * cols > 0 && be->error->status == C3L_OK && fails(WORKSPACE))
        fail(be->error, C3L_OUT_OF_MEMORY, "out of memory, as planned");
    return be;
}

WRAP(matrix, scratch, backend *be, int64_t rows, int64_t cols) {
    return real_scratch(starved(be, rows, cols), rows, cols);
}

WRAP(matrix, scratch_like, backend *be, matrix A) {
    return real_scratch_like(starved(be, A.rows, A.cols), A);
}

WRAP(matrix, lasting, backend *be, int64_t rows, int64_t cols) {
    return real_lasting(starved(be, rows, cols), rows, cols);
}
