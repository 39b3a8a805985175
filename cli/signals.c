#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli.h"

/* A clean stop waits this long for the sink. Exiting then is safe: the state is always valid. */
enum {
    STOP_DEADLINE_S = 20
};

static void (*_Atomic stop_function)(void *);
static void *_Atomic stop_target;
static atomic_bool stopping;

static void give_up(int number)
{
    static const char message[] = "binlane: error: stopped before the sink took everything; the "
                                  "next run resumes from the last checkpoint\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(1);
}

static void on_stop(int number)
{
    void (*stop)(void *) = stop_function;
    (void)number;
    if (stop && !atomic_exchange(&stopping, true)) {
        alarm(STOP_DEADLINE_S);
        stop(stop_target);
    }
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void signals_start(void)
{
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    handle(SIGALRM, give_up);
}

void signals_set_stop(void (*stop)(void *), void *target)
{
    if (stop)
        stop_target = target;
    stop_function = stop;
    handle(SIGINT, on_stop);
    handle(SIGTERM, on_stop);
}
