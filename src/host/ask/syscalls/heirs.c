#include "host/ask/syscalls/heirs.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

struct inheritance_of_files {
    struct files files;
    uint64_t event;  /* of the call */
    uint32_t stream; /* in which the heir will start */
    uint32_t pid;    /* the heir's; or 0 for a new process */
    uint32_t tid;    /* as its parent sees it; or 0 until that is known */
};

bool heirs_is_clone(uint32_t number) {
    return number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork;
}

bool heirs_is_exec(uint32_t number) {
    return number == SYS_execve || number == SYS_execveat;
}

void heirs_expect_child(struct heirs *heirs, const struct call *call, const struct files *files, uint32_t pid,
                        uint32_t stream) {
    uint64_t flags = call->number == SYS_clone ? call->arguments[0] : 0;
    if (call->number != SYS_clone3 || call_read(call, call->arguments[0], &flags, sizeof flags)) {
        const bool keeps_stream = (flags & CLONE_VM) || call->number == SYS_vfork;
        VECTOR_PUSH(&heirs->waiting, (struct inheritance_of_files){files_clone(files, flags), call->event,
                                                                   keeps_stream ? stream : 0,
                                                                   .pid = flags & CLONE_THREAD ? pid : 0});
    }
}

static struct inheritance_of_files *left_by(const struct heirs *heirs, const struct call *call) {
    for (size_t index = heirs->waiting.count; index-- > 0;) {
        if (heirs->waiting.items[index].event == call->event) {
            return &heirs->waiting.items[index];
        }
    }
    return NULL;
}

static struct files take(struct heirs *heirs, struct inheritance_of_files *left) {
    const struct files files = left->files;
    memmove(left, left + 1, (size_t)(heirs->waiting.items + --heirs->waiting.count - left) * sizeof *left);
    return files;
}

void heirs_note_event(struct heirs *heirs, const struct call *call, const struct event_record *event) {
    struct inheritance_of_files *left = left_by(heirs, call);
    const struct value_record *fork = event_find(event, RECORD_FORK);
    if (left != NULL && fork != NULL) {
        left->stream = (uint32_t)fork->value;
    }
    if (left != NULL && event->stop == STOP_SYSCALL) {
        left->tid = (uint32_t)event->result;
    }
}

void heirs_cancel(struct heirs *heirs, const struct call *call) {
    struct inheritance_of_files *left = left_by(heirs, call);
    if (left != NULL) {
        struct files files = take(heirs, left);
        files_release(&files);
    }
}

bool heirs_expect_program(struct heirs *heirs, const struct call *call, const struct files *files,
                          uint32_t pid, uint32_t stream) {
    const struct trace_stream *end = heirs->trace->streams.items + heirs->trace->streams.count;
    for (const struct trace_stream *next = trace_find_stream(heirs->trace, stream);
         next != NULL && ++next < end;) {
        if (next->image != NULL && next->image->pid == pid && next->snapshot.segment == 0) {
            struct files kept = files_clone(files, CLONE_FS);
            files_exec(&kept);
            VECTOR_PUSH(&heirs->waiting,
                        (struct inheritance_of_files){kept, call->event, next->id, pid, pid});
            return true;
        }
    }
    return false;
}

/* The ledger describes the start of the recording, which a flight recorder may have dropped. */
static bool claim_first(struct heirs *heirs, uint32_t pid, uint32_t stream, struct files *files) {
    const struct trace *trace = heirs->trace;
    const struct trace_process *first = trace->processes.items;
    if (heirs->has_given_first || first == NULL || first->is_survivor || first->pid != pid ||
        first->first_image == NULL || first->first_image->stream != stream) {
        return false;
    }
    heirs->has_given_first = true;
    *files = files_unknown();
    VECTOR_EACH(open, &trace->descriptors) {
        struct file *file = file_create(heap_format("%s", open->record->path));
        files_set(files, open->record->descriptor, file, open->record->closes_on_exec != 0);
        file_release(file);
    }
    return true;
}

/* In another pid namespace a parent sees other ids, and the oldest that fits has to do. */
bool heirs_claim(struct heirs *heirs, uint32_t pid, uint32_t tid, uint32_t stream, struct files *files) {
    struct inheritance_of_files *best = NULL;
    VECTOR_EACH(left, &heirs->waiting) {
        const bool fits = left->stream == stream && (left->pid == pid || (left->pid == 0 && tid == pid));
        best = fits && (best == NULL || left->tid == tid) ? left : best;
    }
    if (best == NULL) {
        return claim_first(heirs, pid, stream, files);
    }
    *files = take(heirs, best);
    return true;
}

void heirs_close(struct heirs *heirs) {
    VECTOR_EACH(left, &heirs->waiting) {
        files_release(&left->files);
    }
    free(heirs->waiting.items);
}
