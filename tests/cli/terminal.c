/* The progress bar, and Ctrl-C. */
#include "command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

COMMAND_SUITE(terminal);

enum { PATIENCE_MS = 120000, ENOUGH_FOR_A_BAR_MS = 1500 };

/* Far longer than the bar waits, on any machine; the tests end it early. */
static pid_t start_long_job(const char *flags) {
    char line[256];
    (void)snprintf(line, sizeof line,
                   "solve plant --bits 1 --dense --device cpu --threads 1 --out old.npz %s", flags);
    write_sparse_system("plant", 1500);
    plant_old_file("old.npz");
    return start(line);
}

/* Makes standard error a terminal, and returns the side that shows what is printed there. */
static int open_terminal(void) {
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    launch.stderr_descriptor = open(ptsname(screen), O_WRONLY | O_NOCTTY);
    cr_assert_geq(launch.stderr_descriptor, 0);
    return screen;
}

static bool has_news(int descriptor, int milliseconds) {
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds) == 1;
}

/* All that was printed, once the program has ended. */
static const char *read_screen(int screen) {
    static char shown[1 << 16];
    size_t length = 0;
    close(launch.stderr_descriptor);
    for (ssize_t more = 1; more > 0; length += more > 0 ? (size_t)more : 0)
        more = read(screen, shown + length, sizeof shown - 1 - length);
    return shown;
}

static outcome interrupt(pid_t child, int signal_number) {
    cr_assert_eq(kill(child, signal_number), 0);
    outcome result = finish(child);
    cr_expect_eq(result.signal, signal_number, "it ended with code %d", result.code);
    cr_expect_str_empty(result.out);
    expect_old_file("old.npz");
    return result;
}

Test(terminal, long_work_shows_a_bar_that_ctrl_c_erases) {
    int screen = open_terminal();
    pid_t child = start_long_job("");
    cr_expect(has_news(screen, PATIENCE_MS));
    interrupt(child, SIGINT);
    const char *shown = read_screen(screen);
    expect_phrases(shown, "[|] |% ");
    cr_expect_str_eq(strrchr(shown, '\r'), "\r\033[K");
}

Test(terminal, quiet_shows_no_bar) {
    int screen = open_terminal();
    pid_t child = start_long_job("--quiet");
    cr_expect_not(has_news(screen, ENOUGH_FOR_A_BAR_MS));
    interrupt(child, SIGINT);
}

Test(terminal, a_file_gets_no_bar) {
    pid_t child = start_long_job("");
    poll(NULL, 0, ENOUGH_FOR_A_BAR_MS);
    cr_expect_str_empty(interrupt(child, SIGTERM).err);
}

/* On a busy machine even this may be long, and then a bar is right. */
Test(terminal, short_work_shows_no_bar) {
    int screen = open_terminal();
    write_sparse_system("plant", 3);
    struct timespec before;
    struct timespec after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    cr_expect_eq(run("solve plant --bits 1").code, 0);
    clock_gettime(CLOCK_MONOTONIC, &after);
    double seconds =
        (double)(after.tv_sec - before.tv_sec) + 1e-9 * (double)(after.tv_nsec - before.tv_nsec);
    cr_expect(seconds >= 0.5 || read_screen(screen)[0] == '\0');
}

Test(terminal, ctrl_c_while_writing_leaves_no_partial_file) {
    cr_assert_eq(mkdir("results", 0700), 0);
    plant_old_file("results/old.npz");
    int changes = inotify_init();
    cr_assert_geq(inotify_add_watch(changes, "results", IN_MODIFY), 0);
    pid_t child = start("example case1 --states 1500 --device cpu --out results/old.npz");
    cr_expect(has_news(changes, PATIENCE_MS));
    cr_assert_eq(kill(child, SIGINT), 0);
    outcome result = finish(child);

    /* The program may have won the race, and then its file is whole. */
    cr_expect(result.signal == SIGINT || result.code == 0);
    cr_assert_eq(chdir("results"), 0);
    struct stat status;
    cr_assert_eq(stat("old.npz", &status), 0);
    if (status.st_size > 100) {
        cr_expect_eq(load("old.npz", "R").rows, 1500);
        plant_old_file("old.npz");
    }
    expect_old_file("old.npz");
}
