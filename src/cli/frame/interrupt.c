#include "cli/frame/interrupt.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static struct {
    void (*tidy)(void);
    pthread_mutex_t held;
    sem_t wake;
    atomic_int caught;
    bool is_ignoring;
} watch = {.held = PTHREAD_MUTEX_INITIALIZER};

static void on_signal(int number) {
    watch.caught = number;
    sem_post(&watch.wake);
}

void interrupt_hold(void) {
    pthread_mutex_lock(&watch.held);
    if (watch.caught && !watch.is_ignoring) {
        watch.tidy();
        (void)signal(watch.caught, SIG_DFL);
        (void)raise(watch.caught);
    }
}

void interrupt_release(void) {
    pthread_mutex_unlock(&watch.held);
}

void interrupt_ignore(void) {
    watch.is_ignoring = true;
}

static void *wait_for_signal(void *unused) {
    while (!watch.caught)
        sem_wait(&watch.wake);
    interrupt_hold();
    interrupt_release();
    return unused;
}

/* A signal that the parent ignores, as nohup does, or that a library handles, is left alone. */
static void catch_signal(int number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler == SIG_DFL) {
        action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
        sigaction(number, &action, NULL);
    }
}

bool interrupt_watch(void (*tidy)(void)) {
    watch.tidy = tidy;
    sem_init(&watch.wake, 0, 0);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, wait_for_signal, NULL) != 0)
        return false;
    pthread_detach(watcher);
    static const int ENDING[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                 SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < sizeof ENDING / sizeof *ENDING; i++)
        catch_signal(ENDING[i]);
    return true;
}
