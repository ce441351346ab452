/* Fails the library's allocations on purpose. The linker sends its calls here, so the allocator
 * behind them may be a sanitizer's. */
#ifndef C3L_TESTS_HARDENING_FAILING_ALLOCATOR_H
#define C3L_TESTS_HARDENING_FAILING_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

typedef enum shortage_kind {
    HEAP_ONCE,    /* one call of malloc or its kin */
    HEAP_FROM_ON, /* that call and all later ones */
    WORKSPACE,    /* one request for a matrix, even one that reused memory would have met */
    DEVICE        /* a GPU's memory or handles, from one on; only on the rig */
} shortage_kind;

/* The n-th allocation of this kind will fail, counting from 1; 0 is never. */
void allocator_plan_failure(shortage_kind kind, int64_t n);
bool allocator_has_failed(void);
void allocator_recover(void);

/* Only what is allocated between these two counts, and can fail. */
void allocator_enter_library(void);
void allocator_leave_library(void);

/* How many of the library's blocks, and of a GPU's blocks and handles, are not yet freed. */
int64_t allocator_live_blocks(void);

#endif
