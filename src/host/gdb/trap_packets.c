#include "host/gdb/trap_packets.h"

#include "host/gdb/signal_numbers.h"

enum trap_type { TRAP_SOFTWARE, TRAP_HARDWARE, TRAP_WRITE, TRAP_READ, TRAP_ACCESS };

void trap_packets_pass_signals(struct trap_set *set, struct cursor *packet) {
    uint64_t passed = 0;
    while (cursor_has_more(packet)) {
        passed |= gdb_signal_bits(cursor_number(packet));
        cursor_skip(packet, ";");
    }
    if (cursor_finish(packet)) {
        set->passed_signals = passed;
    }
}

void trap_packets_catch_syscalls(struct catches *catches, struct cursor *packet) {
    struct catches wanted = {.has_syscalls = cursor_number(packet) != 0};
    wanted.has_all_syscalls = wanted.has_syscalls && !cursor_has_more(packet);
    while (cursor_skip(packet, ";")) {
        const uint64_t number = cursor_number(packet);
        if (number < CATCHABLE_SYSCALLS) {
            wanted.syscalls[number] = wanted.has_syscalls;
        }
    }
    if (cursor_finish(packet)) {
        *catches = wanted;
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

/* gdb changes the conditions of a breakpoint by inserting it again. */
static bool edit_breakpoint(struct trap_set *set, bool is_insertion, enum trap_type type, uint64_t address,
                            struct cursor *packet) {
    struct byte_buffer conditions = {0};
    read_conditions(packet, &conditions);
    bool is_sound = cursor_finish(packet);
    if (is_sound && is_insertion) {
        trap_set_add_breakpoint(set, (struct breakpoint){address, conditions.items, conditions.count}, type);
    } else if (is_sound) {
        trap_set_remove_breakpoint(set, address, type);
    }
    free(conditions.items);
    return is_sound;
}

bool trap_packets_edit(struct trap_set *set, bool is_insertion, struct cursor *packet) {
    static const enum watch_kind kinds[] = {
        [TRAP_WRITE] = WATCH_CHANGE, [TRAP_READ] = WATCH_READ, [TRAP_ACCESS] = WATCH_ACCESS};
    uint64_t type = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t address = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = cursor_number(packet);
    if (type <= TRAP_HARDWARE) {
        return edit_breakpoint(set, is_insertion, (enum trap_type)type, address, packet);
    }
    packet->is_malformed |= size == 0 || size > UINT64_MAX - address;
    if (!cursor_finish(packet) || type > TRAP_ACCESS) {
        return false;
    }
    const struct watchpoint watchpoint = {address, size, kinds[type]};
    if (is_insertion) {
        trap_set_add_watchpoint(set, watchpoint);
    } else {
        trap_set_remove_watchpoint(set, watchpoint);
    }
    return true;
}

const char *trap_packets_break_reason(const struct trap_set *set, uint64_t address) {
    const uint32_t *type = trap_set_tag_at(set, address);
    if (type == NULL) {
        return NULL;
    }
    return *type == TRAP_HARDWARE ? "hwbreak" : "swbreak";
}
