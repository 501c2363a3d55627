#include "host/record/supervisor/processes.h"
#include "host/process/memory_room.h"
#include "host/process/proc_status.h"
#include "host/record/channel/claims.h"
#include "host/record/supervisor/names.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#define EVENT_BATCH 64

struct live_process {
    uint32_t pid;
    uint32_t parent;
    struct process_description program; /* kept only for snapshots */
    struct pid_chain ids;               /* read only if it may be nested */
    struct pid_view view;
    struct names names;
    int pidfd;
    uint32_t space;
    bool has_status;
    bool is_leaving; /* so its status will not be known */
    bool has_ended;
};

struct processes {
    struct recorder *recorder;
    int ended;   /* an epoll set that the supervisor reads */
    int watched; /* one that wakes the watcher, who rings the supervisor's bell */
    pthread_t watcher;
    VECTOR(struct live_process) live;
    int32_t first_status;
};

static void *watch(void *argument) {
    const struct processes *processes = argument;
    _Atomic uint32_t *bell = &processes->recorder->segments.arena->message_bell;
    struct epoll_event event;
    for (int watched = processes->watched; epoll_wait(watched, &event, 1, -1) >= 0 || errno == EINTR;) {
        arena_ring_bell(bell);
    }
    return NULL;
}

struct processes *processes_open(struct recorder *recorder) {
    struct processes *processes = heap_allocate(sizeof *processes);
    processes->recorder = recorder;
    processes->first_status = -SIGKILL;

    processes->ended = epoll_create1(EPOLL_CLOEXEC);
    processes->watched = epoll_create1(EPOLL_CLOEXEC);
    int error = processes->watched < 0 ? errno : pthread_create(&processes->watcher, NULL, watch, processes);
    if (error != 0) {
        failure_note("cannot watch processes: %s; check ulimit -n and ulimit -u", strerror(error));
        free(processes);
        return NULL;
    }
    return processes;
}

void processes_close(struct processes *processes) {
    /* The watcher sleeps on, as cancelling it would cost more than all the rest of a short recording's end.
     */
    pthread_detach(processes->watcher);
    VECTOR_EACH(process, &processes->live) {
        sys(SYS_close, process->pidfd);
        names_close(&process->names, processes->recorder->writer);
    }
    processes->live.count = 0;
}

static struct live_process *find(const struct processes *processes, uint32_t pid) {
    for (size_t index = processes->live.count; index-- > 0;) {
        if (processes->live.items[index].pid == pid) {
            return &processes->live.items[index];
        }
    }
    return NULL;
}

uint32_t processes_space_of(const struct processes *processes, uint32_t pid) {
    const struct live_process *process = find(processes, pid);
    return process == NULL ? NO_SLOT : process->space;
}

bool processes_is_leaving(const struct processes *processes, uint32_t pid) {
    const struct live_process *process = find(processes, pid);
    return process != NULL && process->is_leaving;
}

int32_t processes_first_status(const struct processes *processes) {
    return processes->first_status;
}

bool processes_is_live(const struct processes *processes, uint32_t pid) {
    return find(processes, pid) != NULL;
}

bool processes_is_first(const struct processes *processes, uint32_t pid) {
    const struct live_process *process = find(processes, pid);
    return process != NULL && process->parent == 0;
}

uint64_t processes_resident_bytes(const struct processes *processes) {
    uint64_t bytes = 0;
    VECTOR_EACH(process, &processes->live) {
        bytes += process->space == NO_SLOT ? 0 : memory_room_used_by((pid_t)process->pid);
    }
    return bytes;
}

size_t processes_count(const struct processes *processes) {
    return processes->live.count;
}

uint32_t processes_pid_at(const struct processes *processes, size_t index) {
    return processes->live.items[index].pid;
}

void processes_visit(const struct processes *processes, void (*visit)(uint32_t pid)) {
    VECTOR_EACH(process, &processes->live) {
        visit(process->pid);
    }
}

struct process_description processes_describe(const struct processes *processes, uint32_t pid) {
    const struct live_process *process = find(processes, pid);
    struct process_description copy = {.pid = pid};
    if (process != NULL) {
        const struct process_description *program = &process->program;
        copy.executable = program->executable;
        byte_buffer_append(&copy.arguments, program->arguments.items, program->arguments.count);
        byte_buffer_append(&copy.auxiliary_vector, program->auxiliary_vector.items,
                           program->auxiliary_vector.count);
    }
    byte_buffer_append(&copy.arguments, "", copy.arguments.count == 0);
    return copy;
}

void process_description_free(struct process_description *description) {
    free(description->arguments.items);
    free(description->auxiliary_vector.items);
}

struct pid_view processes_view_of(const struct processes *processes, uint32_t pid) {
    const struct live_process *process = find(processes, pid);
    return process == NULL ? (struct pid_view){0} : process->view;
}

static void note_inner_pids(const struct processes *processes, const struct live_process *process) {
    struct inner_pids_record record = {.pid = process->pid};
    if (process->ids.count > 1) {
        trace_writer_note(processes->recorder->writer, RECORD_INNER_PIDS, &record, sizeof record,
                          process->ids.ids + 1, (process->ids.count - 1) * sizeof *process->ids.ids);
    }
}

void processes_note_nesting(struct processes *processes, uint32_t pid, const struct pid_view *parent) {
    struct live_process *process = find(processes, pid);
    process->ids = pid_chain_read((pid_t)pid, "NSpid");
    process->view = pid_view_open((pid_t)pid, &process->ids, parent);
    note_inner_pids(processes, process);
}

void processes_restate(const struct processes *processes) {
    VECTOR_EACH(process, &processes->live) {
        struct image_record record = {
            .pid = process->pid, .executable = process->program.executable, .parent = process->parent};
        record.stream = process->space == NO_SLOT ? 0 : processes->recorder->slots.all[process->space].stream;
        trace_writer_note(processes->recorder->writer, RECORD_SURVIVOR, &record, sizeof record,
                          process->program.arguments.items, process->program.arguments.count);
        note_inner_pids(processes, process);
        names_restate(&process->names, processes->recorder->writer);
    }
}

void processes_note_name(struct processes *processes, uint32_t pid, const struct message *message) {
    const uint64_t image_start = processes->recorder->slots.all[message->space].first_event + 1;
    struct name_record name = {.first_event = message->detail != 0 ? message->detail : image_start,
                               .pid = pid,
                               .tid = (uint32_t)message->value,
                               .is_chosen = message->end != 0};
    struct live_process *process = find(processes, pid);
    memcpy(name.name, message->name, sizeof name.name);
    if (process != NULL) {
        names_note(&process->names, processes->recorder->writer, name);
    }
}

void processes_note_status(struct processes *processes, uint32_t pid, int32_t status) {
    struct live_process *process = find(processes, pid);
    if (process != NULL && !process->has_status) {
        process->has_status = true;
        processes->first_status = process->parent == 0 ? status : processes->first_status;
        struct status_record record = {.pid = pid, .status = status};
        trace_writer_note(processes->recorder->writer, RECORD_STATUS, &record, sizeof record, NULL, 0);
    }
}

static void leave_space(struct processes *processes, struct live_process *process) {
    struct slots *slots = &processes->recorder->slots;
    claims_release(slots, process->pid);
    if (process->space != NO_SLOT) {
        /* It may have swallowed the wake-up that passed the token on. */
        uint32_t group = slots->segments->tables->spaces[process->space].group;
        futex_wake(&slots->segments->arena->groups[group].token, 1);
        slots_leave(slots, process->space);
        process->space = NO_SLOT;
    }
}

void processes_leave_space(struct processes *processes, uint32_t pid) {
    struct live_process *process = find(processes, pid);
    if (process != NULL) {
        leave_space(processes, process);
    }
}

static void bury(struct processes *processes, struct live_process *process) {
    leave_space(processes, process);
    /* Every other way of ending passes through the runtime, which reports it. */
    if (!process->is_leaving) {
        processes_note_status(processes, process->pid, -SIGKILL);
    }
    sys(SYS_close, process->pidfd);
    pid_view_close(&process->view);
    names_close(&process->names, processes->recorder->writer);
    process_description_free(&process->program);
    VECTOR_REMOVE(&processes->live, process - processes->live.items);
}

bool processes_add(struct processes *processes, uint32_t pid, uint32_t parent, uint32_t space,
                   uint64_t born_after) {
    struct live_process *namesake = find(processes, pid);
    if (namesake != NULL) {
        if (namesake->pidfd != -ESRCH &&
            poll(&(struct pollfd){.fd = namesake->pidfd, .events = POLLIN}, 1, 0) != 1) {
            return false;
        }
        bury(processes, namesake);
    }
    struct live_process process = {
        .pid = pid, .parent = parent, .pidfd = (int)sys(SYS_pidfd_open, pid, 0), .space = space};
    if (processes->recorder->takes_snapshots) {
        process.program = processes_describe(processes, parent);
    }
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.u32 = pid};
    epoll_ctl(processes->ended, EPOLL_CTL_ADD, process.pidfd, &event);
    epoll_ctl(processes->watched, EPOLL_CTL_ADD, process.pidfd, &event);
    if (process.pidfd == -ESRCH) {
        /* It is buried in the next round, as its last messages may be behind this one. */
        arena_ring_bell(&processes->recorder->segments.arena->message_bell);
    }
    VECTOR_PUSH(&processes->live, process);
    struct process_record record = {.pid = pid, .parent = parent, .born_after = born_after};
    if (space != NO_SLOT) {
        slots_enter(&processes->recorder->slots, space, pid);
        record.stream = processes->recorder->slots.all[space].stream;
        record.forked_from = processes->recorder->slots.all[space].forked_from;
    }
    trace_writer_note(processes->recorder->writer, RECORD_PROCESS, &record, sizeof record, NULL, 0);
    return true;
}

static void remember_program(struct live_process *process, const struct launched *launched,
                             size_t argument_bytes) {
    struct process_description *program = &process->program;
    program->executable = launched->executable;
    program->arguments.count = program->auxiliary_vector.count = 0;
    byte_buffer_append(&program->arguments, launched->arguments.items, argument_bytes);
    byte_buffer_append(&program->auxiliary_vector, launched->auxiliary_vector.items,
                       launched->auxiliary_vector.count);
}

void processes_note_exec(struct processes *processes, uint32_t pid, const struct launched *launched) {
    struct live_process *process = find(processes, pid);
    if (process == NULL) {
        return;
    }
    process->is_leaving = launched == NULL;
    names_close(&process->names, processes->recorder->writer);
    if (launched != NULL) {
        process->space = launched->space;
        slots_enter(&processes->recorder->slots, process->space, pid);
        struct image_record record = {.pid = pid,
                                      .stream = processes->recorder->slots.all[process->space].stream,
                                      .executable = launched->executable};
        const struct byte_buffer *arguments = &launched->arguments;
        bool is_terminated = arguments->count > 0 && arguments->items[arguments->count - 1] == '\0';
        trace_writer_note(processes->recorder->writer, RECORD_IMAGE, &record, sizeof record, arguments->items,
                          arguments->count + !is_terminated);
        if (processes->recorder->takes_snapshots) {
            remember_program(process, launched, arguments->count + !is_terminated);
        }
    }
}

void processes_note_leaving(struct processes *processes, uint32_t pid, bool is_leaving) {
    struct live_process *process = find(processes, pid);
    if (process != NULL) {
        process->is_leaving = is_leaving;
    }
}

void processes_find_ended(struct processes *processes) {
    struct epoll_event events[EVENT_BATCH];
    for (int count = EVENT_BATCH; count == EVENT_BATCH;) {
        count = epoll_wait(processes->ended, events, EVENT_BATCH, 0);
        for (int index = 0; index < count; index++) {
            VECTOR_EACH(process, &processes->live) {
                process->has_ended |= process->pid == events[index].data.u32;
            }
        }
    }
    VECTOR_EACH(process, &processes->live) {
        /* We may have had no descriptor to spare for it. */
        process->has_ended |=
            process->pidfd == -ESRCH || (process->pidfd < 0 && proc_status_has_ended((pid_t)process->pid));
    }
}

void processes_bury_ended(struct processes *processes) {
    for (size_t index = processes->live.count; index-- > 0;) {
        if (processes->live.items[index].has_ended) {
            bury(processes, &processes->live.items[index]);
        }
    }
}
