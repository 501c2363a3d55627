/* Reading and writing registers and memory. A write that changes nothing always succeeds. */
#include "host/gdb/session.h"

/* gdb reads any longer error as data, in reply to a read of memory. This one is EFAULT. */
#define BAD_ADDRESS "E0e"

static bool find_general_thread(struct session *session, struct thread_view *view) {
    if (!threads_find(session, 0, view)) {
        session_refuse(session, "there is no thread %u at this moment", session->client.general_tid);
        return false;
    }
    return true;
}

/* The registers numbered from `first` up to `end`. */
static void read_registers(struct session *session, size_t first, size_t end) {
    struct thread_view view;
    if (!find_general_thread(session, &view)) {
        return;
    }
    for (size_t number = first; number < end; number++) {
        uint8_t bytes[REGISTER_MAX_BYTES];
        register_read(&session->registers.registers.items[number], &view, bytes);
        packet_add_hex(&session->reply, bytes, session->registers.registers.items[number].size);
    }
}

/* Returns whether anything changed. */
static bool edit_view(const struct session *session, struct cursor *packet, size_t first, size_t end,
                      struct thread_view *view) {
    struct byte_buffer wanted = {0};
    bool is_changed = false;
    for (size_t number = first; number < end && !packet->is_malformed; number++) {
        const struct gdb_register *entry = &session->registers.registers.items[number];
        uint8_t present[REGISTER_MAX_BYTES];
        register_read(entry, view, present);
        wanted.count = 0;
        cursor_hex_bytes(packet, entry->size, &wanted);
        packet->is_malformed |= wanted.count != entry->size;
        if (!packet->is_malformed && memcmp(present, wanted.items, entry->size) != 0) {
            register_write(entry, view, wanted.items);
            is_changed = true;
        }
    }
    free(wanted.items);
    return is_changed;
}

static void write_registers(struct session *session, struct cursor *packet, size_t first, size_t end) {
    struct thread_view before;
    if (!find_general_thread(session, &before)) {
        return;
    }
    struct thread_view after = before;
    bool is_changed = edit_view(session, packet, first, end, &after);
    if (!cursor_finish(packet) || (is_changed && !diversion_permits_registers(session, &before))) {
        return;
    }
    if (is_changed && !debuggee_set_thread(session->debuggee, &after)) {
        session_refuse(session, "%s", failure_text());
    } else {
        session_ok(session);
    }
}

static bool check_number(struct session *session, uint64_t number) {
    if (number >= session->registers.registers.count) {
        session_refuse(session, "there is no register %lu", number);
        return false;
    }
    return true;
}

static size_t known_registers(const struct session *session) {
    return session->client.has_description ? session->registers.registers.count : GDB_BASIC_REGISTERS;
}

void handle_read_registers(struct session *session, struct cursor *packet) {
    if (cursor_finish(packet)) {
        read_registers(session, 0, known_registers(session));
    }
}

void handle_write_registers(struct session *session, struct cursor *packet) {
    write_registers(session, packet, 0, known_registers(session));
}

void handle_read_register(struct session *session, struct cursor *packet) {
    uint64_t number = cursor_number(packet);
    if (cursor_finish(packet) && check_number(session, number)) {
        read_registers(session, number, number + 1);
    }
}

void handle_write_register(struct session *session, struct cursor *packet) {
    uint64_t number = cursor_number(packet);
    cursor_expect(packet, "=");
    if (check_number(session, number)) {
        write_registers(session, packet, number, number + 1);
    }
}

void handle_read_memory(struct session *session, struct cursor *packet) {
    uint8_t bytes[PACKET_MAX_BYTES / 2];
    uint64_t address = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = min_u64(min_u64(cursor_number(packet), sizeof bytes), UINT64_MAX - address);
    if (!cursor_finish(packet)) {
        return;
    }
    size_t got = debuggee_read(session->debuggee, address, bytes, size);
    if (got == 0) {
        packet_add(&session->reply, BAD_ADDRESS);
    }
    packet_add_hex(&session->reply, bytes, got);
}

static void write_memory(struct session *session, uint64_t address, const struct byte_buffer *wanted) {
    size_t size = wanted->count;
    uint8_t *present = heap_allocate(size);
    bool is_mapped =
        size <= UINT64_MAX - address && debuggee_read(session->debuggee, address, present, size) == size;
    bool is_changed = size > 0 && memcmp(present, wanted->items, size) != 0;
    free(present);
    if (is_mapped && is_changed && !diversion_permits_memory(session, address, size)) {
        return;
    }
    if (!is_mapped || (is_changed && !debuggee_write(session->debuggee, address, wanted->items, size))) {
        packet_add(&session->reply, BAD_ADDRESS);
    } else {
        session_ok(session);
    }
}

static void handle_write(struct session *session, struct cursor *packet, bool is_binary) {
    struct byte_buffer wanted = {0};
    uint64_t address = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = cursor_number(packet);
    cursor_expect(packet, ":");
    if (is_binary) {
        cursor_binary(packet, &wanted);
    } else {
        cursor_hex_bytes(packet, size, &wanted);
    }
    packet->is_malformed |= wanted.count != size;
    if (cursor_finish(packet)) {
        write_memory(session, address, &wanted);
    }
    free(wanted.items);
}

void handle_write_hex(struct session *session, struct cursor *packet) {
    handle_write(session, packet, false);
}

void handle_write_binary(struct session *session, struct cursor *packet) {
    handle_write(session, packet, true);
}

/* gdb puts back what it saved, after a call. A diversion delivers no signals, so there is nothing to keep.
 * Delve marks the end of a call by writing nothing. */
void handle_write_siginfo(struct session *session, struct cursor *packet) {
    struct byte_buffer wanted = {0};
    struct thread_view view;
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ":");
    cursor_binary(packet, &wanted);
    packet->is_malformed |= offset > sizeof view.signal || wanted.count > sizeof view.signal - offset;
    if (cursor_finish(packet) && find_general_thread(session, &view)) {
        if (wanted.count == 0 && !diversion_end(session)) {
            session_refuse(session, "%s", failure_text());
        } else if (wanted.count == 0 || session->diversion.is_active ||
                   memcmp((const uint8_t *)&view.signal + offset, wanted.items, wanted.count) == 0) {
            packet_add(&session->reply, "%zx", wanted.count);
        } else {
            diversion_refuse(session, "$_siginfo");
        }
    }
    free(wanted.items);
}
