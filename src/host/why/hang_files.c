#include "host/why/hang_files.h"

#include "host/symbols/tables.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>

/* An open file description, which descriptors share. */
struct opening {
    const char *path;           /* NULL for one end of a pair */
    const struct opening *peer; /* the other end */
    bool is_socket;
    struct deed made;
};

struct descriptor {
    int number;
    bool closes_on_exec;
    const struct opening *opening;
};

struct descriptors {
    uint64_t pid;
    VECTOR(struct descriptor) open;
    struct flock request; /* of its last fcntl that locks */
};

struct file_lock {
    const struct opening *opening;
    bool is_of_fcntl;
    uint64_t start;
    uint64_t end;
    struct hold hold;
};

struct hang_files {
    struct hang *hang;
    struct pool pool;
    struct table by_pid;
    VECTOR(struct file_lock) locks;
    struct registers call; /* that the present event completes */
    struct deed deed;
};

struct hang_files *hang_files_open(struct hang *hang) {
    VECTOR_EACH(waiter, &hang->waiters) {
        if (waiter->kind >= WAIT_READ) {
            return heap_copy(&(struct hang_files){.hang = hang}, sizeof(struct hang_files));
        }
    }
    return NULL;
}

bool hang_files_want(const struct event_record *event) {
    static const uint16_t calls[] = {SYS_pipe, SYS_pipe2, SYS_socketpair,  SYS_open,  SYS_openat, SYS_dup,
                                     SYS_dup2, SYS_dup3,  SYS_close_range, SYS_close, SYS_fcntl,  SYS_flock,
                                     SYS_fork, SYS_clone, SYS_clone3,      SYS_creat};
    bool is_wanted = false;
    for (size_t index = 0; index < COUNT_OF(calls); index++) {
        is_wanted |= event->syscall == calls[index];
    }
    return is_wanted;
}

/* A child has its parent's descriptors, as they are when either first sees that it exists. */
static struct descriptors *descriptors_of(struct hang_files *files, uint32_t pid) {
    struct descriptors *own = table_find_number(&files->by_pid, pid);
    if (own != NULL) {
        return own;
    }
    own = pool_allocate(&files->pool, sizeof *own);
    VECTOR_EACH(process, &files->hang->visit->inquiry->trace->processes) {
        const struct descriptors *parent =
            process->pid == pid ? table_find_number(&files->by_pid, process->parent) : NULL;
        if (parent != NULL && parent->open.count > 0 && own->open.count == 0) {
            own->open = (__typeof__(own->open)){parent->open.items, parent->open.count, 0};
            VECTOR_UNSHARE(&own->open);
        }
    }
    own->pid = pid;
    table_put_numbered(&files->by_pid, own);
    return own;
}

static struct descriptor *find(const struct descriptors *own, uint64_t number) {
    VECTOR_EACH(descriptor, &own->open) {
        if (descriptor->number == (int)number) {
            return descriptor;
        }
    }
    return NULL;
}

static void drop(struct descriptors *own, uint64_t first, uint64_t last, bool only_on_exec) {
    for (size_t index = own->open.count; index-- > 0;) {
        const struct descriptor *descriptor = &own->open.items[index];
        if ((uint32_t)descriptor->number >= (uint32_t)first &&
            (uint32_t)descriptor->number <= (uint32_t)last && (!only_on_exec || descriptor->closes_on_exec)) {
            VECTOR_REMOVE(&own->open, index);
        }
    }
}

static void put(struct descriptors *own, int64_t number, const struct opening *opening, bool closes_on_exec) {
    drop(own, (uint64_t)number, (uint64_t)number, false);
    if (opening != NULL) {
        VECTOR_PUSH(&own->open, (struct descriptor){(int)number, closes_on_exec, opening});
    }
}

void hang_files_meet_turn(struct hang_files *files, const struct turn *turn) {
    struct descriptors *own = descriptors_of(files, turn->event->pid);
    if (turn->replica->reader.offset == 0 && turn->replica->reader.stream->image != NULL) {
        drop(own, 0, UINT32_MAX, true);
    }
}

static struct file_lock lock_of(const struct descriptors *own, const uint64_t *value, bool *is_unlock) {
    const struct descriptor *descriptor = find(own, value[RDI]);
    struct file_lock lock = {descriptor != NULL ? descriptor->opening : NULL, value[RAX] == SYS_fcntl, 0,
                             UINT64_MAX, .hold.pid = (uint32_t)own->pid};
    const struct flock *request = &own->request;
    if (lock.is_of_fcntl && request->l_whence == SEEK_SET && request->l_len >= 0) {
        lock.start = (uint64_t)request->l_start;
        lock.end = request->l_len == 0 ? UINT64_MAX : lock.start + (uint64_t)request->l_len;
    }
    lock.hold.is_shared = lock.is_of_fcntl ? request->l_type == F_RDLCK : (value[RSI] & LOCK_SH) != 0;
    *is_unlock = lock.is_of_fcntl ? request->l_type == F_UNLCK : (value[RSI] & LOCK_UN) != 0;
    return lock;
}

static bool overlap(const struct file_lock *one, const struct file_lock *other) {
    return one->opening != NULL && one->opening->path != NULL && one->is_of_fcntl == other->is_of_fcntl &&
           strcmp(one->opening->path, other->opening->path) == 0 && one->start < other->end &&
           other->start < one->end;
}

static void note_lock(struct hang_files *files, const struct descriptors *own) {
    bool is_unlock;
    struct file_lock lock = lock_of(own, files->call.value, &is_unlock);
    lock.hold.taken = files->deed;
    /* Its success shows that any lock in its way has gone. */
    for (size_t index = files->locks.count; index-- > 0;) {
        const struct file_lock *old = &files->locks.items[index];
        if (overlap(&lock, old) &&
            (old->opening == lock.opening || (!is_unlock && !(lock.hold.is_shared && old->hold.is_shared)))) {
            VECTOR_REMOVE(&files->locks, index);
        }
    }
    if (!is_unlock && lock.opening != NULL && lock.opening->path != NULL) {
        VECTOR_PUSH(&files->locks, lock);
    }
}

static bool is_locking(uint64_t command) {
    return command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

void hang_files_before(struct hang_files *files, struct walk *walk, const struct event_record *event,
                       struct deed deed) {
    const struct program program = walk_program(walk);
    files->call = walk_thread_state(walk)->registers;
    files->call.value[RAX] = event->syscall;
    files->deed = deed;
    if (event->syscall == SYS_fcntl && is_locking((uint32_t)files->call.value[RSI])) {
        program_read(&program, files->call.value[RDX], &descriptors_of(files, event->pid)->request,
                     sizeof(struct flock));
    }
}

static void note_pair(struct hang_files *files, struct descriptors *own, const struct program *program) {
    const uint64_t *value = files->call.value;
    const bool is_socket = value[RAX] == SYS_socketpair;
    struct opening *ends = pool_allocate(&files->pool, 2 * sizeof *ends);
    int numbers[2];
    for (size_t end = 0;
         end < 2 && program_read(program, value[is_socket ? R10 : RDI], numbers, sizeof numbers); end++) {
        ends[end] = (struct opening){NULL, &ends[1 - end], is_socket, files->deed};
        put(own, numbers[end], &ends[end], value[RAX] != SYS_pipe && (value[RSI] & O_CLOEXEC));
    }
}

static void note_open(struct hang_files *files, struct descriptors *own, const struct program *program,
                      int64_t number) {
    const uint64_t *value = files->call.value;
    struct opening *opening = pool_allocate(&files->pool, sizeof *opening);
    char path[PATH_MAX];
    program_path(program, value[value[RAX] == SYS_openat ? RSI : RDI], path);
    opening->path = pool_copy_text(&files->pool, path, strlen(path));
    put(own, number, opening,
        value[RAX] != SYS_creat && (value[value[RAX] == SYS_openat ? RDX : RSI] & O_CLOEXEC));
}

static void note_control(struct hang_files *files, struct descriptors *own, int64_t result) {
    const uint64_t *value = files->call.value;
    struct descriptor *descriptor = find(own, value[RDI]);
    const uint32_t command = (uint32_t)value[RSI];
    if (value[RAX] != SYS_fcntl || command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        put(own, result, descriptor != NULL ? descriptor->opening : NULL,
            value[RAX] == SYS_dup3 ? value[RDX] & O_CLOEXEC
                                   : value[RAX] == SYS_fcntl && command == F_DUPFD_CLOEXEC);
    } else if (command == F_SETFD && descriptor != NULL) {
        descriptor->closes_on_exec = value[RDX] & FD_CLOEXEC;
    } else if (is_locking(command)) {
        note_lock(files, own);
    }
}

void hang_files_after(struct hang_files *files, struct walk *walk, const struct event_record *event) {
    if (event->stop != STOP_SYSCALL || event->result < 0 || !hang_files_want(event)) {
        return;
    }
    const struct program program = walk_program(walk);
    const uint64_t *value = files->call.value;
    struct descriptors *own = descriptors_of(files, event->pid);
    const uint32_t call = event->syscall;
    if (call == SYS_pipe || call == SYS_pipe2 || call == SYS_socketpair) {
        note_pair(files, own, &program);
    } else if (call == SYS_open || call == SYS_openat || call == SYS_creat) {
        note_open(files, own, &program, event->result);
    } else if (call == SYS_close || call == SYS_close_range) {
        drop(own, value[RDI], value[call == SYS_close ? RDI : RSI], false);
    } else if (call == SYS_flock) {
        note_lock(files, own);
    } else if (call == SYS_fork || call == SYS_clone || call == SYS_clone3) {
        descriptors_of(files, (uint32_t)event->result);
    } else {
        note_control(files, own, event->result);
    }
}

static bool has_open(struct hang_files *files, uint32_t pid, const struct opening *opening) {
    bool is_open = false;
    VECTOR_EACH(descriptor, &descriptors_of(files, pid)->open) {
        is_open |= descriptor->opening == opening;
    }
    return is_open;
}

/* Every process of the hang that has it open. */
static void add_holders(struct hang_files *files, struct waiter *waiter, const struct opening *opening,
                        struct hold hold) {
    VECTOR_EACH(other, &files->hang->waiters) {
        hold.pid = other->process->pid;
        if (other == hang_find(files->hang, hold.pid, 0) && has_open(files, hold.pid, opening)) {
            VECTOR_PUSH(&waiter->holds, hold);
        }
    }
}

static void resolve(struct hang_files *files, struct waiter *waiter) {
    const struct descriptors *own = descriptors_of(files, waiter->process->pid);
    const int number = (int)waiter->registers.value[RDI];
    const struct descriptor *descriptor = find(own, (uint64_t)number);
    const struct opening *opening = descriptor != NULL ? descriptor->opening : NULL;
    if (opening == NULL || opening->path == NULL) {
        waiter->name = heap_format(opening == NULL      ? "descriptor %d"
                                   : opening->is_socket ? "socket %d"
                                                        : "pipe %d",
                                   number);
    } else {
        waiter->name = heap_format("\"%s\"", opening->path);
    }
    if (opening != NULL && opening->peer != NULL && waiter->kind != WAIT_FILE_LOCK) {
        add_holders(files, waiter, opening->peer, (struct hold){.taken = opening->made});
    }
    bool is_unlock;
    const struct file_lock wanted = lock_of(own, waiter->registers.value, &is_unlock);
    VECTOR_EACH(lock, &files->locks) {
        if (waiter->kind != WAIT_FILE_LOCK || !overlap(&wanted, lock) ||
            (wanted.hold.is_shared && lock->hold.is_shared)) {
            continue;
        }
        if (!lock->is_of_fcntl && lock->opening != opening) {
            add_holders(files, waiter, lock->opening, lock->hold);
        } else if (lock->is_of_fcntl && lock->hold.pid != own->pid &&
                   has_open(files, lock->hold.pid, lock->opening)) {
            VECTOR_PUSH(&waiter->holds, lock->hold);
        }
    }
}

static void free_descriptors(void *context, void *item) {
    (void)context;
    free(((struct descriptors *)item)->open.items);
}

void hang_files_close(struct hang_files *files) {
    VECTOR_EACH(waiter, &files->hang->waiters) {
        if (waiter->kind >= WAIT_READ) {
            resolve(files, waiter);
        }
    }
    table_each(&files->by_pid, free_descriptors, NULL);
    table_free(&files->by_pid);
    pool_free(&files->pool);
    free(files->locks.items);
    free(files);
}
