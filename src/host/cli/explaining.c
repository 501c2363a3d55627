#include "host/cli/explaining.h"

#include "host/base/names.h"
#include "host/base/report.h"
#include "host/cli/asking.h"
#include "host/hunt/findings.h"
#include "host/trace/failed_process.h"
#include "host/trace/trace.h"
#include "host/why/why.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void ask_in_child(const char *trace, bool as_json, int output) {
    struct asking asking = {.question.form = as_json ? FORM_JSON : FORM_TEXT};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    if (!isatty(STDERR_FILENO)) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    }
    struct verb verb = why_verb;
    verb.subject = NULL;
    _exit(asking_ask(&asking, &verb, (char *[]){(char *)trace, NULL}));
}

/* A hunt has these signals blocked. Any of them calls the explanation off. */
static void await_answer(int answer, pid_t child) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGQUIT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    struct pollfd awaited[] = {{answer, POLLIN, 0}, {signalfd(-1, &stops, SFD_CLOEXEC), POLLIN, 0}};
    if (poll(awaited, COUNT_OF(awaited), -1) > 0 && awaited[1].revents != 0 && child > 0) {
        kill(child, SIGKILL);
    }
    close(awaited[1].fd);
}

char *explaining_ask(const char *trace, bool as_json) {
    int ends[2];
    fflush(stdout);
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return NULL;
    }
    const pid_t child = fork();
    if (child == 0) {
        ask_in_child(trace, as_json, ends[1]);
    }
    close(ends[1]);
    await_answer(ends[0], child);
    FILE *answer = fdopen(ends[0], "r");
    char *text = NULL;
    size_t capacity = 0;
    int status = -1;
    const bool is_read = getdelim(&text, &capacity, '\0', answer) > 0;
    fclose(answer);
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0 || !is_read) {
        free(text);
        return NULL;
    }
    return text;
}

void explaining_suggest(const char *path, bool is_latest) {
    struct trace *trace = isatty(STDERR_FILENO) ? trace_open(path) : NULL;
    if (trace == NULL) {
        return;
    }
    const struct failed_process failed = failed_process_find(trace);
    if (failed.sign == FAILED_BY_CRASHING) {
        char *command = findings_command("reprise why", is_latest ? NULL : path);
        report("%s died of %s. To find the cause:  %s", process_name(trace, failed.process),
               signal_name(-failed.process->status), command);
        free(command);
    }
    trace_close(trace);
}
