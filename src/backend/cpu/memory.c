#include "backend/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const size_t HUGE_PAGE = (size_t)2 << 20;

/* Huge pages spare a large matrix most of its first-touch faults and TLB misses. */
double *cpu_allocate(backend *be, size_t bytes) {
    (void)be;
    bool huge = bytes >= HUGE_PAGE;
    void *data = NULL;
    if (!cpu_may_allocate(bytes) || posix_memalign(&data, huge ? HUGE_PAGE : 64, bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (huge)
        (void)madvise(data, bytes, MADV_HUGEPAGE);
#endif
    return data;
}

void cpu_release(backend *be, double *data) {
    (void)be;
    free(data);
}

/* The number after `key` at the start of a line of the file, or NaN. */
static double number_in_file(const char *path, const char *key) {
    double number = NAN;
    FILE *file = fopen(path, "re");
    char line[256];
    while (file && isnan(number) && fgets(line, sizeof line, file)) {
        char *start = line + strlen(key);
        char *end = start;
        double value = strncmp(line, key, strlen(key)) == 0 ? strtod(start, &end) : NAN;
        number = end == start ? NAN : value;
    }
    if (file)
        (void)fclose(file);
    return number;
}

/* What a container's control group has left, counting its file cache as free. */
static double container_limit(void) {
    return number_in_file("/sys/fs/cgroup/memory.max", "") -
           number_in_file("/sys/fs/cgroup/memory.stat", "anon ");
}

static double address_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return NAN;
    return (double)limit.rlim_cur - 1024 * number_in_file("/proc/self/status", "VmSize:");
}

/* fmin passes over the NaN of a limit that does not exist. */
double cpu_free_bytes(backend *be) {
    (void)be;
    double machine = 1024 * number_in_file("/proc/meminfo", "MemAvailable:");
    return fmin(fmin(machine, INFINITY), fmin(container_limit(), address_limit()));
}
