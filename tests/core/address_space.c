/* Under a limit on the address space, a call succeeds or fails, and never waits for memory. A
 * sanitizer cannot work under one. */
#include <c3l/c3l.h>
#include <criterion/criterion.h>

#ifndef __SANITIZE_ADDRESS__
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STATES = 130, CALLERS = 3 };

TestSuite(address_space, .timeout = 120);

static void leave_free(rlim_t mebibytes) {
    char pages[128];
    FILE *file = fopen("/proc/self/statm", "r");
    cr_assert(file && fgets(pages, sizeof pages, file) && fclose(file) == 0);
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = strtoull(pages, NULL, 10) * (rlim_t)getpagesize() + (mebibytes << 20);
    cr_assert_eq(setrlimit(RLIMIT_AS, &limit), 0);
}

/* Scaling a random matrix to its spectral radius takes many products. */
static c3l_status multiply(int64_t threads) {
    static _Thread_local double A[STATES * STATES], Q[STATES * STATES], C[STATES], R;
    c3l_context *context = NULL;
    c3l_context_create("cpu", &context);
    c3l_context_set_threads(context, threads);
    c3l_status status =
        c3l_example_generate(context, "dense", 1, c3l_array_row_major(A, STATES, STATES, STATES),
                             c3l_array_vector(C, STATES),
                             c3l_array_row_major(Q, STATES, STATES, STATES), c3l_array_scalar(&R));
    c3l_context_destroy(context);
    return status;
}

Test(address_space, a_call_fails_until_there_is_enough) {
    for (rlim_t mebibytes = 2; mebibytes < 1000; mebibytes = mebibytes * 3 / 2) {
        leave_free(mebibytes);
        for (int threads = 1; threads <= 4; threads += 3) {
            c3l_status status = multiply(threads);
            cr_assert(status == C3L_OK || (status == C3L_OUT_OF_MEMORY && mebibytes < 150),
                      "%d MiB: %s", (int)mebibytes, c3l_status_describe(status));
        }
    }
}

static void *multiply_often(void *statuses) {
    for (int i = 0; i < 10; i++)
        *(unsigned *)statuses |= 1U << multiply(1);
    return NULL;
}

Test(address_space, callers_at_once_each_succeed_or_fail) {
    cr_assert_eq(multiply(1), C3L_OK);
    leave_free(60);
    pthread_t callers[CALLERS];
    unsigned statuses[CALLERS] = {0};
    for (int i = 0; i < CALLERS; i++)
        cr_assert_eq(pthread_create(&callers[i], NULL, multiply_often, &statuses[i]), 0);
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i], NULL);
        cr_expect_eq(statuses[i] & ~(1U << C3L_OK | 1U << C3L_OUT_OF_MEMORY), 0);
    }
    cr_expect_eq(multiply(1), C3L_OK);
}
#endif
