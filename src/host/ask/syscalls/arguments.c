#include "host/ask/syscalls/arguments.h"

#include "host/ask/syscalls/buffers.h"
#include "host/ask/syscalls/constants.h"
#include "host/ask/syscalls/literals.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <sys/wait.h>

#define SHOWN_ITEMS 32
#define SIGNAL_BITS 64

/* What strace takes for a set that is better spelled by what it lacks. */
#define MOST_LISTED_SIGNALS (SIGNAL_BITS * 2 / 3 - 1)

struct action {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
};

/* An argument that points to a fixed number of bytes is read into one of these. */
union structure {
    int32_t ints[2];
    uint64_t words[3];
    struct action action;
    struct clone_args clone;
    struct epoll_event event;
    struct pollfd polled;
    struct stat status;
    struct statx extended;
};

static void add_number(struct byte_buffer *text, const char *label, uint64_t number) {
    byte_buffer_append_text(text, label);
    literal_signed(text, (int64_t)number);
}

static void add_named(struct byte_buffer *text, const char *label, enum argument_kind kind, uint64_t value) {
    byte_buffer_append_text(text, label);
    constants_spell(text, kind, value);
}

static void add_timespec(struct byte_buffer *text, const union structure *value) {
    add_number(text, "{tv_sec=", value->words[0]);
    add_number(text, ", tv_nsec=", value->words[1]);
    VECTOR_PUSH(text, '}');
}

static void add_timeval(struct byte_buffer *text, const union structure *value) {
    add_number(text, "{tv_sec=", value->words[0]);
    add_number(text, ", tv_usec=", value->words[1]);
    VECTOR_PUSH(text, '}');
}

static void add_sigset(struct byte_buffer *text, const union structure *value) {
    const bool is_inverted = __builtin_popcountl(value->words[0]) > MOST_LISTED_SIGNALS;
    byte_buffer_append_text(text, is_inverted ? "~[" : "[");
    for (uint64_t set = is_inverted ? ~value->words[0] : value->words[0]; set != 0;) {
        const size_t start = text->count;
        literal_signal(text, __builtin_ctzl(set) + 1);
        text->count -= strlen("SIG");
        memmove(text->items + start, text->items + start + strlen("SIG"), text->count - start);
        set &= set - 1;
        byte_buffer_append_text(text, set != 0 ? " " : "");
    }
    VECTOR_PUSH(text, ']');
}

static void add_sigaction(struct byte_buffer *text, const union structure *value) {
    const struct action *action = &value->action;
    byte_buffer_append_text(text, "{sa_handler=");
    if (action->handler <= 1) {
        byte_buffer_append_text(text, action->handler == 0 ? "SIG_DFL" : "SIG_IGN");
    } else {
        literal_hex(text, action->handler);
    }
    byte_buffer_append_text(text, ", sa_mask=");
    add_sigset(text, &(union structure){.words = {action->mask}});
    add_named(text, ", sa_flags=", SIGACTION_FLAGS, action->flags);
    if (action->flags & SA_RESTORER) {
        byte_buffer_append_text(text, ", sa_restorer=");
        literal_address(text, action->restorer);
    }
    VECTOR_PUSH(text, '}');
}

static void add_rlimit(struct byte_buffer *text, const union structure *value) {
    for (size_t index = 0; index < 2; index++) {
        const uint64_t limit = value->words[index];
        const bool is_round = limit > KIB && limit % KIB == 0;
        byte_buffer_append_text(text, index == 0 ? "{rlim_cur=" : ", rlim_max=");
        if (limit == UINT64_MAX) {
            byte_buffer_append_text(text, "RLIM64_INFINITY");
        } else {
            byte_buffer_format(text, "%lu%s", is_round ? limit / KIB : limit, is_round ? "*1024" : "");
        }
    }
    VECTOR_PUSH(text, '}');
}

static void add_epoll_event(struct byte_buffer *text, const union structure *value) {
    add_named(text, "{events=", EPOLL_EVENTS, value->event.events);
    add_number(text, ", data={u32=", value->event.data.u32);
    byte_buffer_append_text(text, ", u64=");
    literal_unsigned(text, value->event.data.u64);
    byte_buffer_append_text(text, "}}");
}

static void add_clone_args(struct byte_buffer *text, const union structure *value) {
    add_named(text, "{flags=", CLONE_FLAGS, value->clone.flags);
    byte_buffer_append_text(text, ", exit_signal=");
    literal_signal(text, (int)value->clone.exit_signal);
    byte_buffer_format(text, ", stack=%#llx, stack_size=%#llx, ...}", value->clone.stack,
                       value->clone.stack_size);
}

static void add_open_how(struct byte_buffer *text, const union structure *value) {
    add_named(text, "{flags=", OPEN_FLAGS, value->words[0]);
    byte_buffer_format(text, ", mode=%#03lo, resolve=%#lx}", value->words[1], value->words[2]);
}

static void add_length(struct byte_buffer *text, const union structure *value) {
    byte_buffer_format(text, "[%d]", value->ints[0]);
}

static void add_descriptors(struct byte_buffer *text, const union structure *value) {
    byte_buffer_format(text, "[%d, %d]", value->ints[0], value->ints[1]);
}

static void add_stat(struct byte_buffer *text, const union structure *value) {
    const struct stat *status = &value->status;
    add_named(text, "{st_mode=", FILE_TYPE, status->st_mode);
    if (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode)) {
        byte_buffer_format(text, ", st_rdev=makedev(%#x, %#x)", major(status->st_rdev),
                           minor(status->st_rdev));
    } else {
        add_number(text, ", st_size=", (uint64_t)status->st_size);
    }
    byte_buffer_append_text(text, ", ...}");
}

static void add_statx(struct byte_buffer *text, const union structure *value) {
    add_named(text, "{stx_mode=", FILE_TYPE, value->extended.stx_mode);
    add_number(text, ", stx_size=", value->extended.stx_size);
    byte_buffer_append_text(text, ", ...}");
}

static void add_status(struct byte_buffer *text, const union structure *value) {
    const int status = value->ints[0];
    if (WIFEXITED(status)) {
        add_number(text, "[{WIFEXITED(s) && WEXITSTATUS(s) == ", (uint64_t)WEXITSTATUS(status));
    } else if (WIFCONTINUED(status)) {
        byte_buffer_append_text(text, "[{WIFCONTINUED(s)");
    } else {
        byte_buffer_append_text(text, WIFSTOPPED(status) ? "[{WIFSTOPPED(s) && WSTOPSIG(s) == "
                                                         : "[{WIFSIGNALED(s) && WTERMSIG(s) == ");
        literal_signal(text, WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
    }
    byte_buffer_append_text(text, "}]");
}

static void add_request(struct byte_buffer *text, const union structure *value) {
    add_number(text, "{fd=", (uint64_t)value->polled.fd);
    add_named(text, ", events=", POLL_EVENTS, (uint16_t)value->polled.events);
    VECTOR_PUSH(text, '}');
}

static void add_reply(struct byte_buffer *text, const union structure *value) {
    add_request(text, value);
    if (value->polled.revents != 0) {
        text->count--;
        add_named(text, ", revents=", POLL_EVENTS, (uint16_t)value->polled.revents);
        VECTOR_PUSH(text, '}');
    }
}

typedef void structure_speller(struct byte_buffer *text, const union structure *value);

static bool add_array(struct byte_buffer *text, const struct call *call, uint64_t address, uint64_t count,
                      size_t item_bytes, structure_speller *add) {
    uint8_t items[SHOWN_ITEMS * sizeof(struct epoll_event)];
    const size_t shown = min_u64(count, SHOWN_ITEMS);
    if (!call_read(call, address, items, shown * item_bytes)) {
        return false;
    }
    VECTOR_PUSH(text, '[');
    for (size_t index = 0; index < shown; index++) {
        union structure value;
        memcpy(&value, items + index * item_bytes, item_bytes);
        byte_buffer_append_text(text, index > 0 ? ", " : "");
        add(text, &value);
    }
    byte_buffer_append_text(text, shown < count ? ", ...]" : "]");
    return true;
}

static bool spell_pollfds(struct byte_buffer *text, const struct call *call, size_t index) {
    return add_array(text, call, call->arguments[index], (uint32_t)call->arguments[index + 1],
                     sizeof(struct pollfd), call->has_returned ? add_reply : add_request);
}

static bool spell_epoll_events(struct byte_buffer *text, const struct call *call, size_t index) {
    return add_array(text, call, call->arguments[index], (uint64_t)call->result, sizeof(struct epoll_event),
                     add_epoll_event);
}

/* An output that the result counts needs no capture, as its event has it whole. */
static const struct pointee {
    struct argument_capture capture;
    structure_speller *add; /* for exactly the captured bytes; or else */
    argument_speller *spell;
} pointees[FIRST_NAMED] = {
    [PATH] = {{CAPTURE_STRING, PATH_MAX}, .spell = spell_whole_text},
    [NAME] = {{CAPTURE_STRING, PATH_MAX}, .spell = spell_whole_text},
    [TEXT] = {{CAPTURE_STRING, SHOWN_BYTES + 1}, .spell = spell_text},
    [BYTES] = {{CAPTURE_BYTES, SHOWN_BYTES}, .spell = spell_bytes},
    [IOVECS] = {{CAPTURE_VECTOR, 0}, .spell = spell_iovecs},
    [MESSAGE] = {{CAPTURE_MESSAGE, 0}, .spell = spell_message},
    [STRINGS] = {.spell = spell_strings},
    [ENVIRONMENT] = {.spell = spell_environment},
    [SOCKADDR] = {{CAPTURE_BYTES, sizeof(struct sockaddr_un)}, .spell = spell_socket_address},
    [TIMESPEC] = {{CAPTURE_BYTES, sizeof(struct timespec)}, .add = add_timespec},
    [SIGSET] = {{CAPTURE_BYTES, sizeof(uint64_t)}, .add = add_sigset},
    [SIGACTION] = {{CAPTURE_BYTES, sizeof(struct action)}, .add = add_sigaction},
    [RLIMIT] = {{CAPTURE_BYTES, 2 * sizeof(uint64_t)}, .add = add_rlimit},
    [EPOLL_EVENT] = {{CAPTURE_BYTES, sizeof(struct epoll_event)}, .add = add_epoll_event},
    [CLONE_ARGS] = {{CAPTURE_BYTES, CLONE_ARGS_SIZE_VER0}, .add = add_clone_args},
    [OPEN_HOW] = {{CAPTURE_BYTES, 3 * sizeof(uint64_t)}, .add = add_open_how},
    [POLLFDS] = {{CAPTURE_BYTES, SHOWN_ITEMS * sizeof(struct pollfd)}, .spell = spell_pollfds},
    [LENGTH] = {{CAPTURE_BYTES, sizeof(int)}, .add = add_length},
    [OUT_BYTES] = {.spell = spell_result_bytes},
    [OUT_PATH] = {.spell = spell_whole_text},
    [OUT_IOVECS] = {{CAPTURE_VECTOR, 0}, .spell = spell_iovecs},
    [OUT_MESSAGE] = {{CAPTURE_MESSAGE, 0}, .spell = spell_message},
    [OUT_SOCKADDR] = {{CAPTURE_BYTES, sizeof(struct sockaddr_un)}, .spell = spell_socket_address},
    [OUT_FDS] = {{CAPTURE_BYTES, 2 * sizeof(int)}, .add = add_descriptors},
    [OUT_STAT] = {{CAPTURE_BYTES, sizeof(struct stat)}, .add = add_stat},
    [OUT_STATX] = {{CAPTURE_BYTES, offsetof(struct statx, stx_blocks)}, .add = add_statx},
    [OUT_STATUS] = {{CAPTURE_BYTES, sizeof(int)}, .add = add_status},
    [OUT_TIMESPEC] = {{CAPTURE_BYTES, sizeof(struct timespec)}, .add = add_timespec},
    [OUT_TIMEVAL] = {{CAPTURE_BYTES, sizeof(struct timeval)}, .add = add_timeval},
    [OUT_SIGSET] = {{CAPTURE_BYTES, sizeof(uint64_t)}, .add = add_sigset},
    [OUT_SIGACTION] = {{CAPTURE_BYTES, sizeof(struct action)}, .add = add_sigaction},
    [OUT_RLIMIT] = {{CAPTURE_BYTES, 2 * sizeof(uint64_t)}, .add = add_rlimit},
    [OUT_EPOLL_EVENTS] = {{CAPTURE_BYTES, SHOWN_ITEMS * sizeof(struct epoll_event)},
                          .spell = spell_epoll_events},
};

static bool spell_pointee(struct byte_buffer *text, const struct call *call, size_t index) {
    const enum argument_kind kind = call->signature.kinds[index];
    const struct pointee *pointee = &pointees[kind];
    union structure value;
    if ((kind >= FIRST_OUTPUT && !call_succeeded(call)) || (kind == OUT_STATUS && call->result == 0)) {
        return false;
    }
    if (pointee->spell != NULL) {
        return pointee->spell(text, call, index);
    }
    if (pointee->add == NULL || !call_read(call, call->arguments[index], &value, pointee->capture.size)) {
        return false;
    }
    pointee->add(text, &value);
    return true;
}

void arguments_spell(struct byte_buffer *text, const struct call *call, size_t index) {
    const enum argument_kind kind = call->signature.kinds[index];
    const uint64_t value = call->arguments[index];
    if (kind == DIRECTORY && (int)value == AT_FDCWD) {
        byte_buffer_append_text(text, "AT_FDCWD");
    } else if (kind == INT || kind == FD || kind == DIRECTORY || kind == LONG) {
        literal_signed(text, kind == LONG ? (int64_t)value : (int)value);
    } else if (kind == UNSIGNED || kind == SIZE) {
        literal_unsigned(text, kind == SIZE ? value : (uint32_t)value);
    } else if (kind == HEX) {
        literal_hex(text, value);
    } else if (kind == MODE) {
        literal_octal(text, (uint16_t)value);
    } else if (kind == SIGNAL) {
        literal_signal(text, (int)value);
    } else if (kind >= FIRST_NAMED) {
        constants_spell(text, kind, value);
    } else if (!spell_pointee(text, call, index)) {
        literal_address(text, value);
    }
}

bool arguments_plan(uint32_t number, struct syscall_capture *capture) {
    const struct signature signature = signature_of(number);
    *capture = (struct syscall_capture){.is_logged = true};
    for (size_t index = 0; index < MOST_ARGUMENTS; index++) {
        const enum argument_kind kind = signature.kinds[index];
        if (kind == STRINGS) {
            return false;
        }
        if (kind < FIRST_NAMED) {
            capture->arguments[index] = pointees[kind].capture;
        }
    }
    return true;
}
