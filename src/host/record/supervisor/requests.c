#include "host/record/supervisor/requests.h"

#include "host/process/kernel_vdso.h"
#include "host/process/proc_status.h"
#include "host/record/supervisor/chaos.h"
#include "host/record/supervisor/mapped_files.h"
#include "host/record/supervisor/outsiders.h"
#include "host/record/supervisor/trackers.h"
#include "host/record/supervisor/warnings.h"
#include "host/record/tracing/requests.h"

#include <errno.h>
#include <signal.h>

static bool is_from_own_space(const struct requests *requests, const struct request *request) {
    uint32_t space = processes_space_of(requests->processes, request->pid);
    return space != NO_SLOT && space == request->message.space &&
           requests->recorder->slots.all[space].mailbox == request->mailbox;
}

/* A sender can make up a child, and then speak for it. So before we use our privileges on a thread, the
 * kernel must bear the sender out. */
static bool is_from_real_thread(const struct requests *requests, const struct request *request) {
    return sys(SYS_tgkill, request->pid, request->message.tid, 0) != -ESRCH &&
           (pid_t)request->message.tid > 0 &&
           segments_is_user_of(&requests->recorder->segments, request->mailbox, (pid_t)request->message.tid);
}

static int64_t add_space(struct recorder *recorder, const struct request *request) {
    if (recorder->segments.tables->is_closed) {
        return -1;
    }
    uint32_t space =
        slots_add_fork(&recorder->slots, request->message.space, request->message.value != 0, request->pid);
    if (space == NO_SLOT) {
        warnings_add(request->pid, WARNING_TOO_MANY_PROCESSES, 0);
        return -1;
    }
    return space;
}

static void note_fork(const struct requests *requests, const struct request *request) {
    struct slots *slots = &requests->recorder->slots;
    int64_t space = request->message.value;
    bool is_new = slots_holds_space(slots, space) && slots->all[space].owner == request->pid;
    const uint32_t child = (uint32_t)pid_view_find(&request->view, request->child);
    bool is_born =
        child != 0 && (is_new || space == request->message.space) &&
        processes_add(requests->processes, child, request->pid, (uint32_t)space, request->message.detail);
    if (is_new && !is_born) {
        slots_disown(slots, (uint32_t)space);
    }
    if (is_born && request->message.end != 0) {
        processes_note_nesting(requests->processes, child, &request->view);
        inbox_pass_on(request, child);
    } else {
        inbox_discard(request);
    }
}

/* The search for outsiders takes long, so it comes after the answer. */
static void map_object(struct recorder *recorder, const struct request *request) {
    const struct message *message = &request->message;
    uint32_t tag = objects_map(&recorder->objects, message->space, message->key);
    bool becomes_writable = tag != 0 && message->value == OBJECT_SHARED_WRITABLE &&
                            objects_make_writable(&recorder->objects, tag);
    if (tag == 0) {
        warnings_add(request->pid, WARNING_TOO_MANY_OBJECTS, 0);
    }
    inbox_answer(request, tag);
    if (becomes_writable && message->key.device != DEVICE_ANONYMOUS) {
        outsiders_check(request->pid, message->key);
    }
}

static int64_t note_write(struct tables *tables, int64_t tag) {
    if (tag <= 0 || tag > MAX_OBJECTS) {
        return -1;
    }
    tables->objects[tag - 1].was_written = true;
    return 0;
}

static int64_t find_space(const struct processes *processes, pid_t tid) {
    char *status = proc_status_read(tid);
    uint32_t space = processes_space_of(processes, (uint32_t)proc_status_number(status, "Tgid"));
    free(status);
    return space == NO_SLOT ? -1 : (int64_t)space;
}

static uint32_t name_ipc_namespace(pid_t tid) {
    int directory = proc_status_open_directory(tid);
    uint32_t number = proc_status_other_namespace(directory, "ipc");
    sys(SYS_close, directory);
    return number;
}

static int64_t join(struct slots *slots, const struct message *message) {
    if (!slots_holds_space(slots, message->value)) {
        return -1;
    }
    slots_join(slots, message->space, (uint32_t)message->value);
    return 0;
}

static int64_t change_user(struct recorder *recorder, const struct request *request) {
    pid_t tid = (pid_t)request->message.tid;
    struct user_mailbox *mailbox = segments_mailbox_for(&recorder->segments, tid);
    if (mailbox == request->mailbox) {
        return -1;
    }
    bool can_attach =
        mailbox != NULL &&
        (recorder->segments.are_files
             ? segments_hand_over((pid_t)request->pid, (int)request->message.value, &mailbox->segment, 1)
             : name_ipc_namespace(tid) == 0);
    if (!can_attach) {
        warnings_add(request->pid, WARNING_NOT_ISOLATED, 0);
        return -1;
    }
    slots_change_mailbox(&recorder->slots, request->message.space, mailbox);
    return mailbox->segment;
}

static int64_t copy_vdso(const struct recorder *recorder) {
    uint8_t *copy = (uint8_t *)recorder->segments.tables - (TABLES_START - CLOCK_CODE);
    const size_t entry = kernel_vdso_offset("__vdso_clock_gettime");
    if (entry == 0 || entry >= recorder->vdso_size || recorder->vdso_size > TABLES_START - CLOCK_CODE) {
        return -1;
    }
    if (*copy == 0) {
        memcpy(copy, kernel_vdso(), recorder->vdso_size);
    }
    return (int64_t)entry;
}

static bool is_recorded(const void *supervisor, pid_t pid) {
    const struct requests *requests = supervisor;
    return processes_space_of(requests->processes, (uint32_t)pid) != NO_SLOT &&
           !processes_is_leaving(requests->processes, (uint32_t)pid);
}

static bool is_in_exec(const void *supervisor, pid_t tid) {
    const struct requests *requests = supervisor;
    return execs_holds(requests->execs, tid);
}

static bool serve_tracer(const struct requests *requests, const struct request *request) {
    const struct tracing_context context = {requests, is_recorded, is_in_exec};
    return tracing_serve(requests->execs->tracees, &context, request);
}

static int64_t serve_snapshots(const struct requests *requests, const struct request *request) {
    const struct message *message = &request->message;
    const uint64_t bytes = min_u64((uint64_t)message->value, USER_ADDRESS_END);
    if (requests->epochs == NULL) {
        return -1;
    }
    if (message->kind == MESSAGE_ENDING) {
        return epochs_begin_for_end(requests->epochs, requests->processes, request->pid, bytes) ? 0 : -1;
    }
    return epochs_begin_snapshot(requests->epochs, requests->processes, request->pid, message->space, bytes,
                                 min_u64(message->detail, USER_ADDRESS_END));
}

static int64_t reply_to(const struct requests *requests, const struct request *request) {
    struct recorder *recorder = requests->recorder;
    const struct message *message = &request->message;
    switch (message->kind) {
    case MESSAGE_ADD_SPACE:
        return add_space(recorder, request);
    case MESSAGE_WROTE_OBJECT:
        return note_write(recorder->segments.tables, message->value);
    case MESSAGE_FIND_SPACE:
        return find_space(requests->processes, pid_view_find(&request->view, (pid_t)message->value));
    case MESSAGE_NAME_THREAD:
        return pid_view_find(&request->view, (pid_t)message->value);
    case MESSAGE_NAME_IPC:
        return name_ipc_namespace((pid_t)message->tid);
    case MESSAGE_JOIN:
        return join(&recorder->slots, message);
    case MESSAGE_STORE_FILE:
        return is_from_real_thread(requests, request)
                   ? mapped_files_add_remote(recorder, request->pid, message)
                   : 0;
    case MESSAGE_CLONE_FILE:
        return is_from_real_thread(requests, request)
                   ? mapped_files_clone_remote(recorder, request->pid, message)
                   : -1;
    case MESSAGE_MEASURE_HOLE:
        return is_from_real_thread(requests, request) ? mapped_files_measure_hole(message) : -1;
    case MESSAGE_SNAPSHOT:
    case MESSAGE_ENDING:
        return serve_snapshots(requests, request);
    case MESSAGE_PTRACE:
    case MESSAGE_WAIT:
        return is_from_real_thread(requests, request) && serve_tracer(requests, request) ? 0 : -1;
    case MESSAGE_STRETCH:
        return chaos_find_switch_points(recorder, (uint64_t)message->value, message->detail);
    case MESSAGE_COPY_VDSO:
        return copy_vdso(recorder);
    case MESSAGE_MAY_TRACK:
        return trackers_are_allowed();
    case MESSAGE_HOLD_TRACKER:
        return is_from_real_thread(requests, request)
                   ? trackers_hold(&recorder->slots.all[message->space], (pid_t)request->pid,
                                   (int)message->value)
                   : -1;
    case MESSAGE_TRACK:
        return trackers_register(&recorder->slots.all[message->space], message->detail, message->end);
    case MESSAGE_UNTRACK:
        return trackers_unregister(&recorder->slots.all[message->space], message->detail, message->end);
    case MESSAGE_CHANGE_USER:
        return is_from_real_thread(requests, request) ? change_user(recorder, request) : -1;
    default:
        return -1;
    }
}

/* Returns false if the message is of a kind that waits for a reply. */
static bool take_note(const struct requests *requests, const struct request *request) {
    const struct message *message = &request->message;
    switch (message->kind) {
    case MESSAGE_EXITING:
        if (message->value >= -SIGRTMAX && message->value <= UINT8_MAX) {
            processes_note_status(requests->processes, request->pid, (int32_t)message->value);
        }
        return true;
    case MESSAGE_CALLED:
        processes_note_name(requests->processes, request->pid, message);
        return true;
    case MESSAGE_LEAVING:
        processes_note_leaving(requests->processes, request->pid, message->value != 0);
        return true;
    case MESSAGE_WARNING:
        warnings_add_message(request->pid, message);
        return true;
    case MESSAGE_THREAD_EXIT:
        stops_end_tracer(requests->execs->tracees,
                         (struct thread_name){(pid_t)request->pid, (pid_t)message->tid});
        return true;
    default:
        return false;
    }
}

static void serve(const struct requests *requests, const struct request *request) {
    uint32_t kind = request->message.kind;
    if (!is_from_own_space(requests, request) || take_note(requests, request)) {
        inbox_discard(request);
    } else if (kind == MESSAGE_FORKED) {
        note_fork(requests, request);
    } else if (kind == MESSAGE_MAP_OBJECT) {
        map_object(requests->recorder, request);
    } else if (kind == MESSAGE_EXEC && is_from_real_thread(requests, request)) {
        execs_begin(requests->execs, request);
    } else if (kind == MESSAGE_EXEC_FAILED && is_from_real_thread(requests, request)) {
        execs_abandon(requests->execs, request);
    } else {
        inbox_answer(request, reply_to(requests, request));
    }
    if (requests->recorder->has_met_file_limit) {
        warnings_add(request->pid, WARNING_TOO_MANY_FILES, 0);
    }
}

/* No more are taken from a mailbox than it can hold, so that no user can keep us from the others. */
void requests_serve(const struct requests *requests) {
    const struct segments *segments = &requests->recorder->segments;
    for (size_t index = 0; index < segments->mailboxes.count; index++) {
        struct request request;
        for (int count = 0; count < MAX_MESSAGES && inbox_take(segments->mailboxes.items[index], &request);
             count++) {
            request.view = processes_view_of(requests->processes, request.pid);
            serve(requests, &request);
        }
    }
}
