#include "bench/command/machine.h"

#include "cli/frame/report.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static c3l_status reopen(cli_job *job, const char *device) {
    c3l_context_destroy(job->context);
    return c3l_context_create(device, &job->context);
}

bool machine_settle_device(cli_job *job) {
    if (job_has(job, &FLAG_DEVICE) && strcmp(job_flag(job, &FLAG_DEVICE)->text, "auto") != 0)
        return true;
    c3l_status status = reopen(job, "cuda");
    int64_t threads = (int64_t)job_flag(job, &FLAG_THREADS)->integer;
    return job_check(job, status == C3L_NO_DEVICE ? reopen(job, "cpu") : status) &&
           job_check(job, c3l_context_set_threads(job->context, threads));
}

static json_t *processor_name(void) {
    char line[256], name[sizeof line] = "unknown";
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file) {
        while (fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", name) != 1)
            continue;
        (void)fclose(file);
    }
    return report_text(name);
}

static json_t *system_name(void) {
    struct utsname system = {0};
    (void)uname(&system);
    return json_sprintf("%s %s %s", system.sysname, system.release, system.machine);
}

static const char *text_of(c3l_context *context, const char *name) {
    const char *text = "";
    c3l_context_get_text(context, name, &text);
    return text;
}

json_t *machine_describe(c3l_context *context) {
    json_t *machine = json_pack("{ss so so}", "c3l", c3l_version(), "system", system_name(), "cpu",
                                processor_name());
    report_set(machine, "simd", report_text(text_of(context, "simd")));
    report_set(machine, "threads", json_integer(strtol(text_of(context, "threads"), NULL, 10)));
    report_set(machine, "blas", report_text(text_of(context, "blas")));
    if (strcmp(text_of(context, "device"), "cpu") != 0) {
        /* The card comes before a semicolon, and the versions after it. */
        const char *gpu = text_of(context, "gpu"), *versions = gpu + strcspn(gpu, ";");
        report_set(machine, "gpu", json_stringn(gpu, (size_t)(versions - gpu)));
        report_set(machine, "cuda", report_text(versions + strspn(versions, "; ")));
    }
    return machine;
}
