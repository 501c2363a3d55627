#include "host/record/attach/attached.h"

#include <signal.h>

#include "host/process/proc_status.h"
#include "host/record/attach/attaching.h"
#include "host/record/attach/detaching.h"
#include "host/record/attach/obstacles.h"

/* For the signal handler. */
static _Atomic uint32_t *bell;
static volatile bool *is_asked_to_stop;

char *attached_check(const struct recording_options *options) {
    if (!obstacles_check(options->attach_to, options->keep)) {
        return NULL;
    }
    char *status = proc_status_read(options->attach_to);
    const char *name = proc_status_field(status, "Name");
    char *program = heap_format("%.*s", (int)strcspn(name, "\n"), name);
    free(status);
    return program;
}

static void on_signal(int number) {
    *is_asked_to_stop |= number != SIGCHLD;
    arena_ring_bell(bell); /* NOLINT(bugprone-signal-handler,cert-sig30-c): an atomic add and a raw syscall */
}

/* All the others stay blocked, so that none can stop or end us while the process is half changed. */
static void take_charge_of_signals(void) {
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t handled;
    sigemptyset(&handled);
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        sigaction(numbers[index], &action, NULL);
        sigaddset(&handled, numbers[index]);
    }
    pthread_sigmask(SIG_UNBLOCK, &handled, NULL);
}

static void release(uint32_t pid) {
    if (!detaching_release((pid_t)pid)) {
        failure_report(0);
    }
}

bool attached_supervise(const struct recording_options *options, struct recorder *recorder,
                        struct root *root) {
    sigset_t everything;
    sigfillset(&everything);
    pthread_sigmask(SIG_BLOCK, &everything, NULL);
    struct supervisor supervisor;
    if (!supervisor_open(&supervisor, recorder, root, options)) {
        return false;
    }
    bell = &recorder->segments.arena->message_bell;
    is_asked_to_stop = &root->is_asked_to_stop;
    take_charge_of_signals();
    struct launched launched;
    root->pid = options->attach_to;
    root->has_started = attaching_start(recorder, root->pid, &launched);
    if (root->has_started) {
        root->is_attached = true;
        processes_add(supervisor.processes, (uint32_t)root->pid, 0, NO_SLOT, 0);
        processes_note_exec(supervisor.processes, (uint32_t)root->pid, &launched);
        supervisor_run(&supervisor, options);
        processes_visit(supervisor.processes, release);
    }
    launched_free(&launched);
    supervisor_close(&supervisor);
    return root->has_started;
}
