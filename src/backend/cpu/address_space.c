/* Working under a limit on the address space, such as `ulimit -v`.
 *
 * OpenBLAS keeps a pool of buffers: one for each of its threads, and one for each caller. When it
 * cannot map another it tries again for ever, and OpenMP ends the process when it cannot start a
 * thread. So under a limit the pool is filled before the work, when failing is still possible, and
 * the work leaves a margin free. */
#include "backend/cpu/cpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Present only in OpenBLAS. */
__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void *blas_memory_alloc(int position);
__attribute__((weak)) void blas_memory_free(void *buffer);

static const size_t BLAS_BUFFER = (size_t)129 << 20; /* on x86-64, with its guard page */
static const size_t SMALL_ALLOCATIONS = (size_t)4 << 20;

enum { MOST_BLAS_THREADS = 64 };

static atomic_bool is_limited;
static atomic_int buffers;          /* that the pool is known to have */
static atomic_int callers;          /* threads within a call that began under a limit */
static atomic_int most_threads = 1; /* that have been granted */

static bool has_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void cpu_look_for_limit(void) {
    is_limited = has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA);
}

static bool can_map(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* OpenMP starts threads anew whenever a team is larger than the last. */
static size_t margin(int threads) {
    pthread_attr_t usual;
    size_t stack = 0;
    pthread_attr_init(&usual);
    pthread_attr_getstacksize(&usual, &stack);
    pthread_attr_destroy(&usual);
    return SMALL_ALLOCATIONS + (size_t)(threads - 1) * stack;
}

bool cpu_may_allocate(size_t bytes) {
    return !is_limited || can_map(bytes + margin(most_threads));
}

/* The pool grows when more of its buffers are in use at once than ever before. */
static void take_buffers(int count) {
    void *buffer = blas_memory_alloc(0);
    if (count > 1)
        take_buffers(count - 1);
    blas_memory_free(buffer);
}

/* needed = max(threads, held) + threads + others, since each thread may be a caller too. New
 * threads may take only half of what is free, which leaves the rest for the job. */
static bool fill_pool(int threads) {
    int others = callers > 1 ? callers - 1 : 0;
    int held = blas_memory_alloc && openblas_get_num_threads ? openblas_get_num_threads() : 0;
    int needed = (threads > held ? threads : held) + threads + others;
    int missing = held ? needed - (buffers > held ? buffers : held) : 0;
    size_t bytes = margin(threads) + (missing > 0 ? (size_t)(missing + others) * BLAS_BUFFER : 0);
    if ((threads > 1 || missing > 0) && !can_map(threads > most_threads ? 2 * bytes : bytes))
        return false;
    if (missing > 0)
        take_buffers(needed - held);
    buffers = needed > buffers ? needed : buffers;
    most_threads = threads > most_threads ? threads : most_threads;
    return true;
}

int cpu_reserve_threads(int wanted) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int ceiling = MOST_BLAS_THREADS; /* lest each call take half of what the last one left */
    if (wanted > 1)
        cpu_look_for_limit();
    if (!is_limited && buffers)
        return wanted;
    pthread_mutex_lock(&mutex);
    /* The first buffer is taken in any case, as a limit may be set later. */
    int threads = is_limited ? (int)smaller(wanted, ceiling) : 1;
    for (; threads > 0 && !fill_pool(threads); threads--)
        ceiling = threads > most_threads ? threads - 1 : ceiling;
    pthread_mutex_unlock(&mutex);
    return is_limited || !threads ? threads : wanted;
}

void cpu_count_caller(int change) {
    static _Thread_local int depth;
    if (depth == 0 && (change < 0 || !is_limited))
        return;
    if (depth == 0 || depth + change == 0)
        callers += change;
    depth += change;
}
