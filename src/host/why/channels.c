/* Follows descriptors through pipe, socketpair, connect, accept, dup and fork, and counts the bytes that go
 * each way. Descriptors that were passed over a socket, and bytes that were spliced, are not seen. */
#include "host/why/channels.h"

#include "host/ask/engine/walk.h"
#include "host/symbols/tables.h"
#include "host/trace/views.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#define MOST_DESCRIPTORS 65536
#define MOST_BUFFERS 1024

struct channel {
    uint64_t written;
    uint64_t read;
};

/* The sockets that connect to one address are accepted in the same order. */
struct rendezvous {
    const char *name;
    VECTOR(struct channel *) pairs;
    size_t connected;
    size_t accepted;
};

struct descriptor {
    struct channel *in;
    struct channel *out;
    struct rendezvous *address; /* that it is bound to */
};

struct descriptors {
    uint64_t pid;
    VECTOR(struct descriptor) all;
};

struct writing {
    const struct channel *channel;
    uint64_t offset;
    struct written_byte first;
};

struct channels {
    uint64_t event;
    uint64_t address;
    struct pool pool;
    struct table processes;
    struct table addresses;
    VECTOR(struct writing) writings;
    struct registers arguments;
    struct moment_name moment;
    /* Of the byte that is asked about. */
    const struct channel *channel;
    uint64_t offset;
    uint8_t value;
};

static struct descriptors *descriptors_of(struct channels *channels, uint32_t pid) {
    struct descriptors *found = table_find_number(&channels->processes, pid);
    if (found == NULL) {
        found = pool_allocate(&channels->pool, sizeof *found);
        found->pid = pid;
        table_put_numbered(&channels->processes, found);
    }
    return found;
}

static struct descriptor *descriptor(struct walk *walk, uint64_t number) {
    struct descriptors *own = descriptors_of(walk->context, walk_position(walk)->thread->pid);
    const size_t index = min_u64((uint32_t)number, MOST_DESCRIPTORS);
    while (own->all.count <= index) {
        VECTOR_PUSH(&own->all, (struct descriptor){0});
    }
    return &own->all.items[index];
}

static struct rendezvous *rendezvous_at(struct walk *walk, uint64_t address) {
    struct channels *channels = walk->context;
    const struct program program = walk_program(walk);
    union {
        struct sockaddr_un local;
        struct sockaddr_in internet;
    } socket = {0};
    program.read(program.context, address, &socket, sizeof socket);
    const char *path = socket.local.sun_path + (socket.local.sun_path[0] == 0);
    char *name = socket.local.sun_family == AF_UNIX
                     ? heap_format("/%.*s", (int)sizeof socket.local.sun_path - 1, path)
                     : heap_format("%u", socket.internet.sin_port);
    struct rendezvous *found = table_find_name(&channels->addresses, name);
    if (found == NULL) {
        found = pool_allocate(&channels->pool, sizeof *found);
        found->name = pool_copy_text(&channels->pool, name, strlen(name));
        table_put_named(&channels->addresses, found);
    }
    free(name);
    return found;
}

static struct descriptor join(struct channels *channels, struct rendezvous *address, bool accepts) {
    if (address == NULL) {
        return (struct descriptor){0};
    }
    const size_t index = accepts ? address->accepted++ : address->connected++;
    if (index == address->pairs.count) {
        VECTOR_PUSH(&address->pairs, pool_allocate(&channels->pool, 2 * sizeof(struct channel)));
    }
    return (struct descriptor){address->pairs.items[index] + accepts,
                               .out = address->pairs.items[index] + !accepts};
}

static void open_pair(struct walk *walk, uint64_t address, bool is_two_way) {
    struct channels *channels = walk->context;
    const struct program program = walk_program(walk);
    struct channel *pair = pool_allocate(&channels->pool, 2 * sizeof *pair);
    uint32_t numbers[2];
    if (program_read(&program, address, numbers, sizeof numbers)) {
        *descriptor(walk, numbers[0]) = (struct descriptor){pair, .out = is_two_way ? pair + 1 : NULL};
        *descriptor(walk, numbers[1]) = (struct descriptor){is_two_way ? pair + 1 : NULL, .out = pair};
    }
}

static size_t find_buffers(struct walk *walk, const struct event_record *event, struct iovec *buffers) {
    const uint64_t *value = ((struct channels *)walk->context)->arguments.value;
    const struct program program = walk_program(walk);
    uint64_t list = value[RSI];
    uint64_t count = value[RDX];
    if (event->syscall == SYS_sendmsg || event->syscall == SYS_recvmsg) {
        list = program_word(&program, value[RSI] + offsetof(struct msghdr, msg_iov));
        count = program_word(&program, value[RSI] + offsetof(struct msghdr, msg_iovlen));
    } else if (event->syscall != SYS_writev && event->syscall != SYS_readv) {
        *buffers = (struct iovec){(void *)value[RSI], value[RDX]};
        return 1;
    }
    return count <= MOST_BUFFERS && program_read(&program, list, buffers, count * sizeof *buffers) ? count
                                                                                                   : 0;
}

static void transfer(struct walk *walk, const struct event_record *event, bool is_write) {
    struct channels *channels = walk->context;
    const uint64_t *value = channels->arguments.value;
    struct channel *channel = is_write ? descriptor(walk, value[RDI])->out : descriptor(walk, value[RDI])->in;
    if (channel == NULL) {
        return;
    }
    struct iovec buffers[MOST_BUFFERS];
    const struct program program = walk_program(walk);
    const size_t count = find_buffers(walk, event, buffers);
    uint64_t done = 0;
    for (size_t index = 0; index < count && done < (uint64_t)event->result; index++) {
        const uint64_t start = (uint64_t)buffers[index].iov_base;
        const uint64_t size = min_u64(buffers[index].iov_len, (uint64_t)event->result - done);
        if (is_write) {
            VECTOR_PUSH(&channels->writings,
                        (struct writing){channel,
                                         channel->written + done,
                                         {channels->moment, event->number, event->tid, start, size}});
        } else if (event->number == channels->event && channels->address - start < size &&
                   program_read(&program, channels->address, &channels->value, 1)) {
            channels->channel = channel;
            channels->offset = channel->read + done + (channels->address - start);
        }
        done += size;
    }
    const uint64_t flags = event->syscall == SYS_recvfrom  ? value[R10]
                           : event->syscall == SYS_recvmsg ? value[RDX]
                                                           : 0;
    *(is_write ? &channel->written : &channel->read) += flags & MSG_PEEK ? 0 : (uint64_t)event->result;
}

enum action { IGNORED, READS, WRITES, OPENS, CLOSES, DUPLICATES, PIPES, PAIRS, NAMES, CONNECTS, ACCEPTS };

static enum action action_of(const struct event_record *event) {
    static const uint8_t actions[] = {
        [SYS_read] = READS,       [SYS_readv] = READS,     [SYS_recvfrom] = READS,
        [SYS_recvmsg] = READS,    [SYS_write] = WRITES,    [SYS_writev] = WRITES,
        [SYS_sendto] = WRITES,    [SYS_sendmsg] = WRITES,  [SYS_open] = OPENS,
        [SYS_openat] = OPENS,     [SYS_socket] = OPENS,    [SYS_close] = CLOSES,
        [SYS_dup] = DUPLICATES,   [SYS_dup2] = DUPLICATES, [SYS_dup3] = DUPLICATES,
        [SYS_fcntl] = DUPLICATES, [SYS_pipe] = PIPES,      [SYS_pipe2] = PIPES,
        [SYS_socketpair] = PAIRS, [SYS_bind] = NAMES,      [SYS_getsockname] = NAMES,
        [SYS_connect] = CONNECTS, [SYS_accept] = ACCEPTS,  [SYS_accept4] = ACCEPTS};
    const bool has_worked = event->result >= 0 || event->result == -EINPROGRESS;
    return event->stop == STOP_SYSCALL && has_worked && event->syscall < COUNT_OF(actions)
               ? actions[event->syscall]
               : IGNORED;
}

static bool wants_event(void *context, const struct event_record *event) {
    (void)context;
    return action_of(event) != IGNORED;
}

static void before_event(void *context, const struct event_record *event) {
    struct channels *channels = ((struct walk *)context)->context;
    const struct thread_state *state = action_of(event) != IGNORED ? walk_thread_state(context) : NULL;
    channels->arguments = state != NULL ? state->registers : (struct registers){0};
    channels->moment = walk_position(context)->moment;
}

static void inherit(struct walk *walk, uint32_t pid) {
    struct descriptors *child = table_find_number(&((struct channels *)walk->context)->processes, pid);
    VECTOR_EACH(process, &walk->inquiry->trace->processes) {
        if (child == NULL && process->pid == pid) {
            child = descriptors_of(walk->context, pid);
            child->all = descriptors_of(walk->context, process->parent)->all;
            VECTOR_UNSHARE(&child->all);
        }
    }
}

static void after_event(void *context, const struct event_record *event) {
    struct walk *walk = context;
    struct channels *channels = walk->context;
    const uint64_t *value = channels->arguments.value;
    const enum action action = action_of(event);
    const uint64_t result = (uint64_t)event->result;
    const bool has_forked =
        event->stop == STOP_SYSCALL && event->result > 0 &&
        (event->syscall == SYS_clone || event->syscall == SYS_fork || event->syscall == SYS_clone3);
    if (has_forked || event->stop == STOP_START) {
        inherit(walk, has_forked ? (uint32_t)result : event->pid);
    }
    const struct descriptor given =
        action != IGNORED ? *descriptor(walk, value[RDI]) : (struct descriptor){0};
    if (action == READS || action == WRITES) {
        transfer(walk, event, action == WRITES);
    } else if (action == OPENS || action == CLOSES) {
        *descriptor(walk, action == OPENS ? result : value[RDI]) = (struct descriptor){0};
    } else if (action == DUPLICATES && (event->syscall != SYS_fcntl || (int)value[RSI] == F_DUPFD ||
                                        (int)value[RSI] == F_DUPFD_CLOEXEC)) {
        *descriptor(walk, result) = given;
    } else if (action == PIPES || action == PAIRS) {
        open_pair(walk, value[action == PAIRS ? R10 : RDI], action == PAIRS);
    } else if (action == NAMES) {
        descriptor(walk, value[RDI])->address = rendezvous_at(walk, value[RSI]);
    } else if (action == CONNECTS && given.in == NULL) {
        *descriptor(walk, value[RDI]) = join(channels, rendezvous_at(walk, value[RSI]), false);
    } else if (action == ACCEPTS) {
        *descriptor(walk, result) = join(channels, given.address, true);
    }
}

static void free_descriptors(void *context, void *item) {
    (void)context;
    free(((struct descriptors *)item)->all.items);
}

static void free_rendezvous(void *context, void *item) {
    (void)context;
    free(((struct rendezvous *)item)->pairs.items);
}

bool channels_find_writer(struct visit *visit, uint64_t event, uint64_t address,
                          struct written_byte *written) {
    struct channels channels = {.event = event, .address = address};
    visit_leave(visit);
    walk_run(
        visit->inquiry,
        &(struct walk_plan){
            .calls = {.wants_event = wants_event, .before_event = before_event, .after_event = after_event},
            .ignores_range = true,
            .context = &channels},
        &(struct walk_focus){0}, (struct walk_piece){.end_segment = TRACE_TO_ITS_END});
    *written = (struct written_byte){0};
    VECTOR_EACH(writing, &channels.writings) {
        const uint64_t skipped = channels.offset - writing->offset;
        if (writing->channel == channels.channel && skipped < writing->first.size) {
            *written = writing->first;
            written->address += skipped;
            written->size -= skipped;
        }
    }
    free(channels.writings.items);
    table_each(&channels.processes, free_descriptors, NULL);
    table_each(&channels.addresses, free_rendezvous, NULL);
    table_free(&channels.processes);
    table_free(&channels.addresses);
    pool_free(&channels.pool);
    uint8_t value;
    return written->size > 0 && !visit->inquiry->is_over &&
           visit_move(visit, written->moment, written->tid) &&
           session_read(visit->session, written->address, &value, 1) == 1 && value == channels.value;
}
