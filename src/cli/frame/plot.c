#include "cli/frame/plot.h"

#include "cli/frame/output.h"
#include "cli/frame/plot_script.h"
#include "cli/frame/text.h"
#include "io/paths.h"
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

const flag_spec FLAG_PLOT = {"plot", "FILE", "Draw the result in a .svg or .png file, with gnuplot",
                             .writes = WRITES_BYTES};

/* Gnuplot's descriptors. They are files in memory, so that a run cut short leaves nothing. */
enum { SCRIPT, IMAGE, COMPLAINTS, TEXTS = PLOT_TEXTS_DESCRIPTOR, STREAMS };

static bool open_streams(cli_job *job, FILE *streams[STREAMS]) {
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = fdopen(memfd_create("plot", MFD_CLOEXEC), "w+");
        if (!streams[i])
            return fail(&job->why, EXIT_RESOURCE, "cannot prepare a plot: %s", strerror(errno));
    }
    return true;
}

static void close_streams(FILE *streams[STREAMS]) {
    for (int i = 0; i < STREAMS && streams[i]; i++)
        (void)fclose(streams[i]);
}

/* Returns an errno value, or 0 and how gnuplot ended. */
static int run_gnuplot(FILE *streams[STREAMS], int *ending) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = 0;
    for (int i = 0; i < STREAMS && !code; i++) {
        code = fseek(streams[i], 0, SEEK_SET) != 0 || ferror(streams[i])
                   ? errno
                   : posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    }
    char *const words[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
    pid_t child = 0;
    code = code ? code : posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code || waitpid(child, ending, 0) == child ? code : errno;
}

static bool pass_on_complaint(cli_job *job, const char *path, FILE *complaints) {
    char line[400] = "", last[400] = "it gave no reason";
    rewind(complaints);
    while (fgets(line, sizeof line, complaints))
        if (line[0] != '\n')
            (void)snprintf(last, sizeof last, "%.*s", (int)strcspn(line, "\n"), line);
    return fail(
        &job->why, EXIT_RESOURCE,
        "%s: gnuplot failed (%s). Plots need version 5.4 or later, built with cairo for PNG", path,
        last);
}

static bool render(cli_job *job, const char *path, const plot *picture, FILE *streams[STREAMS]) {
    if (!open_streams(job, streams))
        return false;
    plot_write_script(picture, path_has_extension(path, ".png"), streams[SCRIPT], streams[TEXTS]);
    int ending = 0;
    int code = run_gnuplot(streams, &ending);
    if (code) {
        return fail(&job->why, EXIT_RESOURCE,
                    "%s: plots need gnuplot, which cannot be run (%s). Install it (Debian: "
                    "gnuplot-nox) and put it on the PATH",
                    path, strerror(code));
    }
    return ending == 0 || pass_on_complaint(job, path, streams[COMPLAINTS]);
}

bool plot_draw(cli_job *job, const char *path, const plot *picture) {
    progress_show("Drawing", 1);
    FILE *streams[STREAMS] = {NULL};
    bool ok = render(job, path, picture, streams);
    if (ok) {
        int descriptor = fileno(streams[IMAGE]);
        size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
        void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        ok = image == MAP_FAILED ? pass_on_complaint(job, path, streams[COMPLAINTS])
                                 : output_file(job, path, image, size);
        munmap(image, size);
    }
    close_streams(streams);
    return ok;
}

bool plot_check(cli_job *job, const char *path) {
    if (!path)
        return true;
    if (!path_has_extension(path, ".svg .png")) {
        return fail(&job->why, EXIT_INVALID,
                    "%s: unknown format for a plot; end the name with .svg or .png", path);
    }
    FILE *streams[STREAMS] = {NULL};
    bool ok = output_reserve(job, path) && render(job, path, &(plot){0}, streams);
    close_streams(streams);
    return ok;
}

bool plot_output(cli_job *job, const plot *picture) {
    const char *path = job_flag(job, &FLAG_PLOT)->text;
    return !path || plot_draw(job, path, picture);
}

void plot_summarize(const cli_job *job) {
    if (job_has(job, &FLAG_PLOT))
        text_print_row("Drew", "%s", job_flag(job, &FLAG_PLOT)->text);
}
