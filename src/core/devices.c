#include "core/devices.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL_TEXT(symbol) #symbol
#define SYMBOL_NAME(symbol) SYMBOL_TEXT(symbol)

/* Estimates, in seconds, of what a GPU costs before its arithmetic counts: starting CUDA and its
 * libraries, and the launches and waits of one job. */
static const double GPU_START_SECONDS = 1.0;
static const double GPU_JOB_SECONDS = 0.02;

/* The driver comes first, so that a machine without one never pays for loading cuBLAS. Neither is
 * ever unloaded: CUDA keeps threads and exit handlers. */
static backend_opener *load_plugin(error *sink) {
    if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
        fail(sink, C3L_NO_DEVICE,
             "no GPU: NVIDIA's driver (libcuda.so.1) is not installed; use the device \"cpu\"");
        return NULL;
    }
    void *plugin = dlopen(CUDA_PLUGIN_FILE, RTLD_NOW);
    void *opener = plugin ? dlsym(plugin, SYMBOL_NAME(CUDA_PLUGIN_OPENER)) : NULL;
    if (!opener)
        fail(sink, C3L_NO_DEVICE,
             "no GPU: the CUDA plug-in did not load (%s); build c3l with the CUDA toolkit, or use "
             "the device \"cpu\"",
             dlerror());
    return (backend_opener *)opener;
}

bool find_gpu(c3l_context *context, int gpu) {
    if (context->gpu.ops || context->no_gpu.status != C3L_OK)
        return context->gpu.ops != NULL;
    backend opened = context->gpu;
    opened.error = &context->no_gpu;
    backend_opener *open = load_plugin(opened.error);
    if (open)
        open(&opened, gpu);
    if (failed(&opened))
        return false;
    context->gpu = opened;
    context->gpu.error = &context->error;
    return true;
}

/* The N of "cuda:N", 0 for "cuda", and -1 for anything else. */
static int gpu_number(const char *device) {
    if (strcmp(device, "cuda") == 0)
        return 0;
    if (strncmp(device, "cuda:", 5) != 0 || device[5] < '0' || device[5] > '9')
        return -1;
    char *end = NULL;
    long number = strtol(device + 5, &end, 10);
    return *end == '\0' && number <= INT_MAX ? (int)number : -1;
}

void devices_open(c3l_context *context, const char *device) {
    backend blank = {.error = &context->error, .context = context};
    context->cpu = context->gpu = blank;
    context->cpu.workspace = &context->cpu_workspace;
    context->gpu.workspace = &context->gpu_workspace;
    cpu_backend_open(&context->cpu);
    context->latest = &context->cpu;

    if (!require_pointer(context, device, "device"))
        return;
    if (strcmp(device, "cpu") == 0) {
        context->choice = DEVICE_CPU;
        fail(&context->no_gpu, C3L_NO_DEVICE, "none: the device is \"cpu\"");
    } else if (strcmp(device, "auto") == 0) {
        context->choice = DEVICE_AUTO;
    } else if (gpu_number(device) < 0) {
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "unknown device \"%s\": use cpu, cuda, cuda:N or auto", device);
    } else if (find_gpu(context, gpu_number(device))) {
        context->choice = DEVICE_CUDA;
        context->latest = &context->gpu;
    } else {
        context->error = context->no_gpu;
    }
}

static void close_backend(backend *be) {
    if (be->ops) {
        workspace_clear(be);
        be->ops->close(be);
    }
}

void devices_close(c3l_context *context) {
    close_backend(&context->gpu);
    close_backend(&context->cpu);
}

static int gpu_holding_arrays(job work) {
    for (int i = 0; i < work.array_count; i++)
        if (work.arrays[i].data && work.arrays[i].memory == C3L_CUDA)
            return work.arrays[i].device;
    return -1;
}

static bool gpu_is_faster(c3l_context *context, double flops) {
    double cpu_seconds = flops / (context->cpu.flops * cpu_thread_count(&context->cpu));
    double overhead = context->gpu.ops ? GPU_JOB_SECONDS : GPU_START_SECONDS;
    return cpu_seconds > overhead && find_gpu(context, 0) &&
           flops / context->gpu.flops + GPU_JOB_SECONDS < cpu_seconds;
}

static bool gpu_has_memory(c3l_context *context, job work) {
    backend *gpu = &context->gpu;
    gpu->ops->enter(gpu, work.rows);
    bool fits = !failed(gpu) && has_memory(gpu, work);
    gpu->ops->leave(gpu);
    return fits;
}

backend *choose_backend(c3l_context *context, job work) {
    if (context->choice != DEVICE_AUTO)
        return context->choice == DEVICE_CUDA ? &context->gpu : &context->cpu;
    int holder = gpu_holding_arrays(work);
    if (holder >= 0 && !find_gpu(context, holder)) {
        context->error = context->no_gpu;
        return NULL;
    }
    bool use_gpu =
        holder >= 0 || (gpu_is_faster(context, work.flops) && gpu_has_memory(context, work));
    return use_gpu ? &context->gpu : &context->cpu;
}
