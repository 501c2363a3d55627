#include "host/races/kernel_order.h"

#include "host/races/channels.h"
#include "host/races/library_calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Above its thread pointer, glibc keeps about this much for a thread. */
#define THREAD_CONTROL_BYTES 2304

enum meaning {
    SENDS = 1 << 0, /* as it begins */
    RECEIVES = 1 << 1,
    BY_ANY = 1 << 2, /* channel. Otherwise it is that of the first argument. */
    BY_SIGNALS = 1 << 3,
    BY_FILES = 1 << 4,     /* which stands for System V's objects too */
    READS_BUFFER = 1 << 5, /* its second argument, of the third's size */
    FILLS_BUFFERS = 1 << 6,
    IS_SPECIAL = 1 << 7,
};

static const uint8_t meanings[] = {
    [SYS_read] = RECEIVES | FILLS_BUFFERS,
    [SYS_pread64] = RECEIVES | FILLS_BUFFERS,
    [SYS_readv] = RECEIVES | FILLS_BUFFERS,
    [SYS_preadv] = RECEIVES | FILLS_BUFFERS,
    [SYS_preadv2] = RECEIVES | FILLS_BUFFERS,
    [SYS_recvfrom] = RECEIVES | FILLS_BUFFERS,
    [SYS_recvmsg] = RECEIVES,
    [SYS_recvmmsg] = RECEIVES,
    [SYS_write] = SENDS | READS_BUFFER,
    [SYS_pwrite64] = SENDS | READS_BUFFER,
    [SYS_sendto] = SENDS | READS_BUFFER,
    [SYS_writev] = SENDS,
    [SYS_pwritev] = SENDS,
    [SYS_pwritev2] = SENDS,
    [SYS_sendmsg] = SENDS,
    [SYS_sendmmsg] = SENDS,
    [SYS_connect] = SENDS | RECEIVES,
    [SYS_listen] = SENDS,
    [SYS_shutdown] = SENDS,
    [SYS_close] = SENDS,
    [SYS_accept] = RECEIVES,
    [SYS_accept4] = RECEIVES,
    [SYS_poll] = RECEIVES | BY_ANY,
    [SYS_ppoll] = RECEIVES | BY_ANY,
    [SYS_select] = RECEIVES | BY_ANY,
    [SYS_pselect6] = RECEIVES | BY_ANY,
    [SYS_epoll_wait] = RECEIVES | BY_ANY,
    [SYS_epoll_pwait] = RECEIVES | BY_ANY,
    [SYS_epoll_pwait2] = RECEIVES | BY_ANY,
    [SYS_epoll_ctl] = SENDS,
    [SYS_timerfd_settime] = SENDS,
    [SYS_splice] = SENDS | RECEIVES | BY_ANY,
    [SYS_sendfile] = SENDS | RECEIVES | BY_ANY,
    [SYS_io_uring_enter] = SENDS | RECEIVES | BY_ANY,
    [SYS_io_submit] = SENDS | BY_ANY,
    [SYS_io_getevents] = RECEIVES | BY_ANY,
    [SYS_mq_timedsend] = SENDS,
    [SYS_mq_timedreceive] = RECEIVES,
    [SYS_flock] = SENDS | RECEIVES,
    [SYS_semop] = SENDS | RECEIVES | BY_FILES,
    [SYS_semtimedop] = SENDS | RECEIVES | BY_FILES,
    [SYS_semctl] = SENDS | RECEIVES | BY_FILES,
    [SYS_msgsnd] = SENDS | BY_FILES,
    [SYS_msgrcv] = RECEIVES | BY_FILES,
    [SYS_kill] = SENDS | BY_SIGNALS,
    [SYS_tkill] = SENDS | BY_SIGNALS,
    [SYS_tgkill] = SENDS | BY_SIGNALS,
    [SYS_rt_sigqueueinfo] = SENDS | BY_SIGNALS,
    [SYS_rt_tgsigqueueinfo] = SENDS | BY_SIGNALS,
    [SYS_pidfd_send_signal] = SENDS | BY_SIGNALS,
    [SYS_timer_settime] = SENDS | BY_SIGNALS,
    [SYS_setitimer] = SENDS | BY_SIGNALS,
    [SYS_alarm] = SENDS | BY_SIGNALS,
    [SYS_rt_sigaction] = SENDS | BY_SIGNALS,
    [SYS_rt_sigtimedwait] = RECEIVES | BY_SIGNALS,
    [SYS_open] = IS_SPECIAL,
    [SYS_openat] = IS_SPECIAL,
    [SYS_socket] = IS_SPECIAL,
    [SYS_socketpair] = IS_SPECIAL,
    [SYS_pipe] = IS_SPECIAL,
    [SYS_pipe2] = IS_SPECIAL,
    [SYS_eventfd] = IS_SPECIAL,
    [SYS_eventfd2] = IS_SPECIAL,
    [SYS_dup] = IS_SPECIAL,
    [SYS_dup2] = IS_SPECIAL,
    [SYS_dup3] = IS_SPECIAL,
    [SYS_fcntl] = IS_SPECIAL,
    [SYS_futex] = IS_SPECIAL,
    [SYS_rt_sigreturn] = IS_SPECIAL,
    [SYS_clone] = IS_SPECIAL,
    [SYS_clone3] = IS_SPECIAL,
    [SYS_fork] = IS_SPECIAL,
    [SYS_vfork] = IS_SPECIAL,
    [SYS_wait4] = IS_SPECIAL,
    [SYS_waitid] = IS_SPECIAL,
};

/* A thread or process that has been asked for, and has not been seen to start. */
struct birth {
    struct thread_name parent;
    uint32_t tid; /* 0 until the call has returned */
    struct knowledge known;
};

struct kernel_order {
    VECTOR(struct birth) births;
    struct channels channels;
    struct pool pool;
    struct table ended; /* struct legacy, by pid */
    struct knowledge all_ended;
    struct registers registers; /* before the present event */
    struct moment_name moment;
};

static unsigned meaning_of(const struct event_record *event) {
    const bool is_syscall = event->stop == STOP_SYSCALL || event->stop == STOP_SYSCALL_ENTRY;
    return is_syscall && event->syscall < COUNT_OF(meanings) ? meanings[event->syscall] : 0;
}

bool kernel_order_wants_event(void *context, const struct event_record *event) {
    (void)context;
    return meaning_of(event) != 0;
}

static struct legacy *legacy_of(struct table *table, struct pool *pool, uint64_t key) {
    struct legacy *legacy = table_find_number(table, key);
    if (legacy == NULL) {
        legacy = pool_allocate(pool, sizeof *legacy);
        legacy->key = key;
        table_put_numbered(table, legacy);
    }
    return legacy;
}

static struct race_space *space_of(struct detector *detector, const struct replica *replica) {
    VECTOR_EACH(space, &detector->spaces) {
        if ((*space)->shadow.stream == replica->reader.stream->id) {
            return *space;
        }
    }
    const struct race_space space = {.shadow = {replica->reader.stream->id, .map = &replica->map}};
    return VECTOR_PUSH(&detector->spaces, heap_copy(&space, sizeof space));
}

/* The child may start before its parent is told its id, and in another pid namespace that id is another. It
 * then follows all who may be its parent. */
static uint32_t claim_birth(struct kernel_order *kernel, uint32_t tid, struct knowledge *known) {
    size_t claimed = 0;
    bool is_sure = false;
    for (size_t index = 0; index < kernel->births.count && !is_sure; index++) {
        is_sure = kernel->births.items[index].tid == tid;
        claimed = is_sure ? index : claimed;
    }
    VECTOR_EACH(birth, &kernel->births) {
        if (!is_sure || birth->tid == tid) {
            knowledge_join(known, &birth->known);
        }
    }
    const uint32_t parent = kernel->births.items[claimed].parent.pid;
    if (is_sure || kernel->births.count == 1) {
        knowledge_free(&kernel->births.items[claimed].known);
        VECTOR_REMOVE(&kernel->births, claimed);
    }
    return parent;
}

static struct race_thread *begin_thread(struct detector *detector, const struct turn *turn) {
    struct kernel_order *kernel = detector->kernel;
    const struct event_record *event = turn->event;
    const bool is_exec = turn->replica->reader.offset == 0 && turn->replica->reader.stream->image != NULL;
    struct knowledge known = {0};
    if (is_exec || event_restates(event) || kernel->births.count == 0) {
        knowledge_join(&known, &legacy_of(&kernel->ended, &kernel->pool, event->pid)->known);
    } else {
        const uint32_t parent = claim_birth(kernel, event->tid, &known);
        parent != event->pid && event->tid == event->pid
            ? channels_inherit(&kernel->channels, event->pid, parent)
            : (void)0;
    }
    for (uint64_t stream = 0; detector->threads.begun == 0 && stream <= STDERR_FILENO; stream++) {
        channels_assign(&kernel->channels, event->pid, stream, CHANNEL_OUTSIDE);
    }
    struct race_thread *thread = race_threads_add(&detector->threads, event->pid, event->tid, known);
    thread->space = space_of(detector, turn->replica);
    thread->is_adrift = event_restates(event);
    if (thread->is_adrift) {
        inquiry_note(detector->catalog->inquiry,
                     "the trace begins in the middle of the run, so what each thread did first is taken to "
                     "be in order, and blocks from before then have no allocation");
    }
    if (event->tid != event->pid) {
        shadow_add_threads(&detector->shadow, &thread->space->shadow);
    }
    return thread;
}

bool kernel_order_observes(void *context, const struct turn *turn) {
    struct detector *detector = detector_of(context);
    const struct position *position = walk_position(context);
    if (position->thread->data == NULL) {
        position->thread->data = begin_thread(detector, turn);
    }
    detector->thread = position->thread->data;
    detector->thread->thread_pointer = position->fs_base;
    return true;
}

/* The C library uses a stack again, with the thread-local storage at its top, and does not tell the kernel.
 */
static void renew_stack(struct detector *detector) {
    const struct thread_state *state = walk_thread_state(detector->walk);
    struct shadow_space *space = &detector->thread->space->shadow;
    if (state == NULL) {
        return;
    }
    const uint64_t top = state->registers.value[RSP];
    const struct mapping *mapping = address_map_find(space->map, top - 1);
    if (mapping != NULL) {
        const uint64_t pointer = state->registers.value[FS_BASE];
        shadow_clear(&detector->shadow, space, mapping->start,
                     pointer >= top && pointer < mapping->end
                         ? min_u64(pointer + THREAD_CONTROL_BYTES, mapping->end)
                         : top);
    }
}

static bool makes_thread(const struct event_record *event) {
    return event->syscall == SYS_clone || event->syscall == SYS_clone3 || event->syscall == SYS_fork ||
           event->syscall == SYS_vfork;
}

static uint64_t clone_flags(const struct detector *detector, const struct event_record *event) {
    const struct program program = walk_program(detector->walk);
    const uint64_t first = detector->kernel->registers.value[RDI];
    return event->syscall == SYS_clone    ? first
           : event->syscall == SYS_clone3 ? program_word(&program, first)
           : event->syscall == SYS_vfork  ? CLONE_VM | CLONE_VFORK
                                          : 0;
}

static void begin_clone(struct detector *detector, const struct event_record *event) {
    struct birth birth = {.parent = detector->thread->name};
    race_threads_bequeath(&detector->threads, detector->thread, &birth.known);
    VECTOR_PUSH(&detector->kernel->births, birth);
    if ((clone_flags(detector, event) & (CLONE_VM | CLONE_VFORK)) == CLONE_VM) {
        shadow_add_threads(&detector->shadow, &detector->thread->space->shadow);
    }
}

static void end_clone(struct detector *detector, const struct event_record *event) {
    struct kernel_order *kernel = detector->kernel;
    bool has_begun = false;
    VECTOR_EACH(thread, &detector->threads.alive) {
        has_begun |= (*thread)->name.tid == event->result;
    }
    for (size_t index = kernel->births.count; index-- > 0;) {
        struct birth *birth = &kernel->births.items[index];
        if (birth->parent.tid == event->tid && birth->tid == 0) {
            birth->tid = (uint32_t)event->result;
            if (event->result < 0 || has_begun) {
                knowledge_free(&birth->known);
                VECTOR_REMOVE(&kernel->births, index);
            }
        }
    }
    if (event->result > 0 && (clone_flags(detector, event) & CLONE_VFORK)) {
        VECTOR_EACH(child, &detector->threads.alive) {
            (*child)->name.pid == event->result
                ? race_threads_bequeath(&detector->threads, *child, &detector->thread->known)
                : (void)0;
        }
        knowledge_join(&detector->thread->known,
                       &legacy_of(&kernel->ended, &kernel->pool, (uint64_t)event->result)->known);
    }
}

static uint32_t channel_of(struct detector *detector, unsigned meaning) {
    struct kernel_order *kernel = detector->kernel;
    if (meaning & (BY_ANY | BY_SIGNALS | BY_FILES)) {
        return meaning & BY_ANY ? CHANNEL_UNKNOWN : meaning & BY_SIGNALS ? CHANNEL_SIGNALS : CHANNEL_FILES;
    }
    return channels_find(&kernel->channels, detector->thread->name.pid, kernel->registers.value[RDI]);
}

static void send_by(struct detector *detector, uint32_t channel) {
    struct clock clock = {0};
    detector_release(detector, &clock);
    channels_send(&detector->kernel->channels, channel, &clock);
    clock_free(&clock);
}

static void receive_by(struct detector *detector, uint32_t channel) {
    channels_receive(&detector->kernel->channels, channel, &detector->thread->known.clock);
}

/* The call by which the program asked the C library for this syscall; or NULL, as it may be the library's
 * own. */
static struct racer *call_of_program(struct detector *detector) {
    struct racer *caller = detector_caller(detector, (uint32_t)detector->kernel->registers.value[RSP]);
    return caller != NULL && caller->standing == STANDING_CHECKED && !detector->thread->is_muted ? caller
                                                                                                 : NULL;
}

/* The C library's own futexes, such as those of stdio, promise nothing. */
static struct sync *futex_of_program(struct detector *detector, const struct event_record *event) {
    const struct race_thread *thread = detector->thread;
    const struct known_function *within =
        thread->pending.count == 0 ? NULL : thread->pending.items[thread->pending.count - 1].function;
    const struct code_group *group = hooks_group_at(&detector->walk->tour.hooks, VOLATILE_REGION, event->pc);
    const bool is_own = (within != NULL && within->action == ACTION_SYSCALL) ||
                        catalog_file(detector->catalog, group)->standing != STANDING_IGNORED;
    return is_own && !thread->is_muted ? detector_sync(detector, detector->kernel->registers.value[RDI])
                                       : NULL;
}

static bool futex_waits(const struct kernel_order *kernel) {
    const int command = (int)kernel->registers.value[RSI] & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_WAIT_REQUEUE_PI ||
           command == FUTEX_LOCK_PI || command == FUTEX_TRYLOCK_PI;
}

static bool locks_file(const struct kernel_order *kernel, const struct event_record *event) {
    const int command = (int)kernel->registers.value[RSI];
    return event->syscall == SYS_fcntl &&
           (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW);
}

static void begin_syscall(struct detector *detector, const struct event_record *event, unsigned meaning) {
    struct kernel_order *kernel = detector->kernel;
    const uint64_t *registers = kernel->registers.value;
    struct racer *caller = meaning & READS_BUFFER ? call_of_program(detector) : NULL;
    struct sync *futex =
        event->syscall == SYS_futex && !futex_waits(kernel) ? futex_of_program(detector, event) : NULL;
    if (caller != NULL) {
        detector_check_range(detector,
                             (struct access){caller, registers[RSI], registers[RDX], false, kernel->moment});
    }
    if ((meaning & SENDS) || locks_file(kernel, event)) {
        send_by(detector, channel_of(detector, meaning));
    } else if (futex != NULL) {
        detector_release(detector, &futex->clock);
    } else if (makes_thread(event)) {
        begin_clone(detector, event);
    }
}

static void follow_descriptors(struct detector *detector, const struct event_record *event) {
    struct channels *channels = &detector->kernel->channels;
    const uint64_t *registers = detector->kernel->registers.value;
    const struct program program = walk_program(detector->walk);
    const uint64_t result = (uint64_t)event->result;
    switch (event->syscall) {
    case SYS_open:
    case SYS_openat:
        channels_assign(channels, event->pid, result, CHANNEL_FILES);
        break;
    case SYS_socket:
    case SYS_accept:
    case SYS_accept4:
        channels_assign(channels, event->pid, result, CHANNEL_SOCKETS);
        break;
    case SYS_eventfd:
    case SYS_eventfd2:
        channels_assign(channels, event->pid, result, channels_add(channels));
        break;
    case SYS_pipe:
    case SYS_pipe2:
    case SYS_socketpair: {
        const uint64_t pair = program_word(&program, registers[event->syscall == SYS_socketpair ? R10 : RDI]);
        const uint32_t channel = channels_add(channels);
        channels_assign(channels, event->pid, pair, channel);
        channels_assign(channels, event->pid, pair >> 32, channel);
        break;
    }
    case SYS_dup:
    case SYS_dup2:
    case SYS_dup3:
        channels_assign(channels, event->pid, result, channel_of(detector, 0));
        break;
    case SYS_close:
        channels_assign(channels, event->pid, registers[RDI], CHANNEL_UNKNOWN);
        break;
    default:
        break;
    }
}

static void check_filled_buffers(struct detector *detector, const struct event_record *event) {
    struct racer *caller = call_of_program(detector);
    FOR_EACH_RECORD(record, event) {
        const struct bytes_record *written = (const void *)record;
        if (caller != NULL && (record->type == RECORD_WRITE || record->type == RECORD_CLONED_WRITE)) {
            const uint64_t size = record->type == RECORD_WRITE
                                      ? RECORD_TAIL_BYTES(written)
                                      : ((const struct cloned_write_record *)record)->size;
            detector_check_range(
                detector, (struct access){caller, written->address, size, true, detector->kernel->moment});
        }
    }
}

static void end_syscall(struct detector *detector, const struct event_record *event, unsigned meaning) {
    struct kernel_order *kernel = detector->kernel;
    if (makes_thread(event)) {
        end_clone(detector, event);
    } else if (event->syscall == SYS_rt_sigreturn) {
        library_calls_leave_handler(detector);
    } else if (event->result < 0) {
        return;
    }
    const struct sync *futex =
        event->syscall == SYS_futex && futex_waits(kernel) ? futex_of_program(detector, event) : NULL;
    const struct legacy *child =
        event->syscall == SYS_wait4 ? table_find_number(&kernel->ended, (uint64_t)event->result) : NULL;
    if (((meaning & RECEIVES) && (event->result > 0 || !(meaning & BY_ANY))) || locks_file(kernel, event)) {
        receive_by(detector, channel_of(detector, meaning));
    } else if (futex != NULL) {
        detector_acquire(detector, &futex->clock);
    } else if (event->syscall == SYS_waitid || (event->syscall == SYS_wait4 && event->result > 0)) {
        knowledge_join(&detector->thread->known, child != NULL ? &child->known : &kernel->all_ended);
        receive_by(detector, CHANNEL_SIGNALS);
    }
    if (meaning & FILLS_BUFFERS) {
        check_filled_buffers(detector, event);
    }
    follow_descriptors(detector, event);
}

static void follow_mappings(struct detector *detector, const struct event_record *event) {
    struct shadow_space *space = &detector->thread->space->shadow;
    FOR_EACH_RECORD(record, event) {
        const struct range_record *range = (const void *)record;
        if (record->type >= RECORD_MAP && record->type <= RECORD_MOVE) {
            shadow_remap(&detector->shadow, space, range->start, range->end,
                         record->type != RECORD_PROTECT && !event_restates(event));
        }
        if (record->type == RECORD_MOVE) {
            shadow_remap(&detector->shadow, space, range->argument,
                         range->argument + (range->end - range->start), true);
        }
    }
}

void kernel_order_before_event(void *context, const struct event_record *event) {
    struct detector *detector = detector_of(context);
    const struct thread_state *state = walk_thread_state(context);
    const unsigned meaning = meaning_of(event);
    detector->kernel->registers = state != NULL ? state->registers : (struct registers){0};
    detector->kernel->moment = walk_position(context)->moment;
    if (meaning != 0 && !walk_position(context)->thread->is_in_syscall) {
        begin_syscall(detector, event, meaning);
    }
}

/* A program that has no symbols joins a thread by loading the word that the kernel clears for it. */
static void release_cleared_words(struct detector *detector, const struct event_record *event) {
    FOR_EACH_RECORD(record, event) {
        if (record->type == RECORD_WRITE) {
            detector_release(detector,
                             &detector_sync(detector, ((const struct bytes_record *)record)->address)->clock);
        }
    }
}

void kernel_order_after_event(void *context, const struct event_record *event) {
    struct detector *detector = detector_of(context);
    const unsigned meaning = meaning_of(event);
    follow_mappings(detector, event);
    if (event->stop == STOP_START && !event_restates(event) && event->tid != event->pid) {
        renew_stack(detector);
    }
    if (meaning != 0 && event->stop == STOP_SYSCALL) {
        end_syscall(detector, event, meaning);
    }
    if (event_find(event, RECORD_THREAD_EXIT) != NULL) {
        release_cleared_words(detector, event);
    }
    if (event_find(event, RECORD_SIGNAL) != NULL && event_find(event, RECORD_WRITE) != NULL) {
        receive_by(detector, CHANNEL_SIGNALS);
        library_calls_enter_handler(detector);
    }
}

/* A process that ends closes its descriptors, and its parent gets a signal. */
void kernel_order_end_thread(void *context, struct observed_thread *observed) {
    struct detector *detector = detector_of(context);
    struct kernel_order *kernel = detector->kernel;
    struct race_thread *thread = observed->data;
    if (thread == NULL) {
        return;
    }
    struct race_space *space = thread->space;
    struct legacy *process = legacy_of(&kernel->ended, &kernel->pool, thread->name.pid);
    knowledge_join(&process->known, &thread->known);
    knowledge_join(&kernel->all_ended, &thread->known);
    bool is_last = true;
    VECTOR_EACH(other, &detector->threads.alive) {
        is_last &= *other == thread || (*other)->name.pid != thread->name.pid;
    }
    if (is_last) {
        channels_send(&kernel->channels, CHANNEL_UNKNOWN, &process->known.clock);
    }
    if (space != NULL) {
        struct legacy *legacy = legacy_of(&space->ended, &space->pool, thread->thread_pointer);
        knowledge_free(&legacy->known);
        race_threads_bequeath(&detector->threads, thread, &legacy->known);
    }
    race_threads_remove(&detector->threads, thread);
}

static void free_legacy(void *context, void *item) {
    (void)context;
    knowledge_free(&((struct legacy *)item)->known);
}

static void close_space(struct detector *detector, size_t index) {
    struct race_space *space = detector->spaces.items[index];
    VECTOR_REMOVE(&detector->spaces, index);
    VECTOR_EACH(thread, &detector->threads.alive) {
        (*thread)->space = (*thread)->space == space ? NULL : (*thread)->space;
    }
    shadow_close_space(&detector->shadow, &space->shadow);
    table_each(&space->ended, free_legacy, NULL);
    table_free(&space->ended);
    table_free(&space->blocks);
    clock_free(&space->at_exit);
    pool_free(&space->pool);
    free(space);
}

void kernel_order_end_space(void *context, struct replica *replica) {
    struct detector *detector = detector_of(context);
    for (size_t index = detector->spaces.count; index-- > 0;) {
        if (detector->spaces.items[index]->shadow.stream == replica->reader.stream->id) {
            close_space(detector, index);
        }
    }
}

void kernel_order_open(struct detector *detector) {
    detector->kernel = heap_allocate(sizeof *detector->kernel);
}

void kernel_order_close(struct detector *detector) {
    struct kernel_order *kernel = detector->kernel;
    while (detector->spaces.count > 0) {
        close_space(detector, 0);
    }
    free(detector->spaces.items);
    VECTOR_EACH(birth, &kernel->births) {
        knowledge_free(&birth->known);
    }
    free(kernel->births.items);
    channels_free(&kernel->channels);
    table_each(&kernel->ended, free_legacy, NULL);
    table_free(&kernel->ended);
    knowledge_free(&kernel->all_ended);
    pool_free(&kernel->pool);
    free(kernel);
}
