#include "host/record/tracing/waits.h"

#include <stdio.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/proc_status.h"

#define BY_PIDFD 3

_Static_assert(sizeof(struct rusage) == sizeof((struct tracee_news){0}.usage), "news has room for the usage");

static pid_t pid_of_descriptor(pid_t owner, uint64_t descriptor) {
    char path[32];
    snprintf(path, sizeof path, "fdinfo/%u", (unsigned)descriptor);
    int directory = proc_status_open_directory(owner);
    struct byte_buffer text = {0};
    pid_t pid = io_read_file(directory, path, PAGE_BYTES, &text)
                    ? (pid_t)proc_status_number((const char *)text.items, "Pid")
                    : 0;
    free(text.items);
    sys(SYS_close, directory);
    return pid;
}

/* A pidfd gives an outer id, and the other kinds are as the tracer sees them. */
static bool is_selected(struct tracee *tracee, uint64_t type, pid_t id) {
    if (type == P_PGID) {
        return id == tracees_seen_group(tracee);
    }
    return type == P_ALL || (type == P_PID && id == tracee_seen_tid(tracee)) ||
           (type == BY_PIDFD && id == tracee->name.tid);
}

static void take_news(struct tracees *tracees, struct tracee *tracee, uint64_t options,
                      struct tracee_news *news) {
    *news =
        (struct tracee_news){.tid = tracee_seen_tid(tracee), .status = tracee->status, .user = tracee->user};
    memcpy(news->usage, &tracee->usage, sizeof news->usage);
    tracee->has_news = (options & WNOWAIT) != 0;
    if (tracee->state == TRACEE_DEAD && !tracee->has_news) {
        tracees_remove(tracees, tracee);
    }
}

/* A tracer hears of stops whether it asks for them or not. */
enum wait_result waits_serve(struct tracees *tracees, const struct request *request,
                             const struct exchange_head *head, struct tracee_news *news) {
    pid_t tid = (pid_t)request->message.tid;
    pid_t id = head->request == BY_PIDFD ? pid_of_descriptor(tid, head->target) : (pid_t)head->target;
    if (head->request == P_PGID && id == 0) {
        const struct pid_chain group = pid_chain_read(tid, "NSpgid");
        id = pid_chain_at(&group, request->view.depth);
    }
    enum wait_result result = WAIT_NO_TRACEE;
    VECTOR_EACH(item, &tracees->all) {
        struct tracee *tracee = *item;
        if (tracee->tracer.pid != (pid_t)request->pid ||
            ((head->data & __WNOTHREAD) && tracee->tracer.tid != tid) ||
            !is_selected(tracee, head->request, id) ||
            (tracee->state == TRACEE_DEAD && !(head->data & WEXITED))) {
            continue;
        }
        if (tracee->has_news) {
            take_news(tracees, tracee, head->data, news);
            return WAIT_FOUND;
        }
        result = WAIT_NOT_YET;
    }
    return result;
}
