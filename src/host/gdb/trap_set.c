#include "host/gdb/trap_set.h"

#include "core/base/sys.h"

enum trap_type { TRAP_SOFTWARE, TRAP_HARDWARE, TRAP_WRITE, TRAP_READ, TRAP_ACCESS };

#define LAST_SIGNAL 64

unsigned gdb_signal_number(int number) {
    enum { REALTIME_33 = 45, REALTIME_32 = 77, REALTIME_64 = 78, UNKNOWN = 143 };
    static const uint8_t classic[] = {
        [SIGHUP] = 1,          [SIGINT] = 2,      [SIGQUIT] = 3,  [SIGILL] = 4,   [SIGTRAP] = 5,
        [SIGABRT] = 6,         [SIGFPE] = 8,      [SIGKILL] = 9,  [SIGBUS] = 10,  [SIGSEGV] = 11,
        [SIGSYS] = 12,         [SIGPIPE] = 13,    [SIGALRM] = 14, [SIGTERM] = 15, [SIGURG] = 16,
        [SIGSTOP] = 17,        [SIGTSTP] = 18,    [SIGCONT] = 19, [SIGCHLD] = 20, [SIGTTIN] = 21,
        [SIGTTOU] = 22,        [SIGIO] = 23,      [SIGXCPU] = 24, [SIGXFSZ] = 25, [SIGVTALRM] = 26,
        [SIGPROF] = 27,        [SIGWINCH] = 28,   [SIGUSR1] = 30, [SIGUSR2] = 31, [SIGPWR] = 32,
        [SIGSTKFLT] = UNKNOWN, [32] = REALTIME_32};
    if (number >= 0 && number <= 32) {
        return classic[number];
    }
    if (number > 32 && number < LAST_SIGNAL) {
        return (unsigned)number - 33 + REALTIME_33;
    }
    return number == LAST_SIGNAL ? REALTIME_64 : UNKNOWN;
}

void trap_set_pass_signals(struct trap_set *set, struct cursor *packet) {
    uint64_t passed = 0;
    while (cursor_has_more(packet)) {
        uint64_t listed = cursor_number(packet);
        cursor_skip(packet, ";");
        for (int number = 1; number <= LAST_SIGNAL; number++) {
            passed |= gdb_signal_number(number) == listed ? SIGNAL_BIT(number) : 0;
        }
    }
    if (cursor_finish(packet)) {
        set->passed_signals = passed;
    }
}

static void read_conditions(struct cursor *packet, struct byte_buffer *conditions) {
    while (cursor_skip(packet, ";X") || cursor_skip(packet, "X")) {
        uint64_t length = cursor_number(packet);
        cursor_expect(packet, ",");
        byte_buffer_append(conditions, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
        size_t start = conditions->count;
        cursor_hex_bytes(packet, length, conditions);
        packet->is_malformed |= conditions->count - start != length;
    }
}

static void remove_breakpoint(struct trap_set *set, uint64_t address, bool is_hardware) {
    for (size_t index = 0; index < set->breakpoints.count; index++) {
        if (set->breakpoints.items[index].address == address &&
            set->are_hardware.items[index] == is_hardware) {
            free((void *)set->breakpoints.items[index].conditions);
            VECTOR_REMOVE(&set->breakpoints, index);
            VECTOR_REMOVE(&set->are_hardware, index);
            return;
        }
    }
}

/* gdb changes the conditions of a breakpoint by inserting it again. */
static bool edit_breakpoint(struct trap_set *set, bool is_insertion, bool is_hardware, uint64_t address,
                            struct cursor *packet) {
    struct byte_buffer conditions = {0};
    read_conditions(packet, &conditions);
    bool is_sound = cursor_finish(packet);
    if (is_sound) {
        remove_breakpoint(set, address, is_hardware);
    }
    if (is_sound && is_insertion) {
        VECTOR_PUSH(&set->breakpoints, (struct breakpoint){address, conditions.items, conditions.count});
        VECTOR_PUSH(&set->are_hardware, is_hardware);
    } else {
        free(conditions.items);
    }
    return is_sound;
}

static void edit_watchpoint(struct trap_set *set, bool is_insertion, struct watchpoint edited) {
    for (size_t index = 0; index < set->watchpoints.count; index++) {
        const struct watchpoint *each = &set->watchpoints.items[index];
        if (each->address == edited.address && each->size == edited.size && each->kind == edited.kind) {
            VECTOR_REMOVE(&set->watchpoints, index);
            break;
        }
    }
    if (is_insertion) {
        VECTOR_PUSH(&set->watchpoints, edited);
    }
}

bool trap_set_edit(struct trap_set *set, bool is_insertion, struct cursor *packet) {
    static const enum watch_kind kinds[] = {
        [TRAP_WRITE] = WATCH_CHANGE, [TRAP_READ] = WATCH_READ, [TRAP_ACCESS] = WATCH_ACCESS};
    uint64_t type = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t address = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = cursor_number(packet);
    if (type <= TRAP_HARDWARE) {
        return edit_breakpoint(set, is_insertion, type == TRAP_HARDWARE, address, packet);
    }
    packet->is_malformed |= size == 0 || size > UINT64_MAX - address;
    if (!cursor_finish(packet) || type > TRAP_ACCESS) {
        return false;
    }
    edit_watchpoint(set, is_insertion, (struct watchpoint){address, size, kinds[type]});
    return true;
}

void trap_set_clear(struct trap_set *set) {
    VECTOR_EACH(breakpoint, &set->breakpoints) {
        free((void *)breakpoint->conditions);
    }
    free(set->breakpoints.items);
    free(set->are_hardware.items);
    free(set->watchpoints.items);
    *set = (struct trap_set){.passed_signals = set->passed_signals};
}

struct traps trap_set_view(const struct trap_set *set) {
    return (struct traps){set->breakpoints.items, set->breakpoints.count, set->watchpoints.items,
                          set->watchpoints.count, ~set->passed_signals};
}

const char *trap_set_breakpoint_at(const struct trap_set *set, uint64_t address) {
    for (size_t index = 0; index < set->breakpoints.count; index++) {
        if (set->breakpoints.items[index].address == address) {
            return set->are_hardware.items[index] ? "hwbreak" : "swbreak";
        }
    }
    return NULL;
}

bool trap_set_watches(const struct trap_set *set, uint64_t address) {
    VECTOR_EACH(watchpoint, &set->watchpoints) {
        if (address - watchpoint->address < watchpoint->size) {
            return true;
        }
    }
    return false;
}
