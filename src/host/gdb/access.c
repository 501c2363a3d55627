#include "host/gdb/access.h"

#include "host/gdb/calls.h"
#include "host/gdb/reply.h"
#include "host/gdb/threads.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"

/* gdb reads any longer error as data, in reply to a read of memory. This one is EFAULT. */
#define BAD_ADDRESS "E0e"

static bool find_general_thread(struct server *server, struct thread_view *view) {
    if (!threads_find(server, 0, view)) {
        reply_refuse(server, "there is no thread %u at this moment", server->client.general_tid);
        return false;
    }
    return true;
}

/* The registers numbered from `first` up to `end`. */
static void read_registers(struct server *server, size_t first, size_t end) {
    struct thread_view view;
    if (!find_general_thread(server, &view)) {
        return;
    }
    for (size_t number = first; number < end; number++) {
        uint8_t bytes[REGISTER_MAX_BYTES];
        register_read(&server->registers.registers.items[number], &view, bytes);
        packet_add_hex(&server->reply, bytes, server->registers.registers.items[number].size);
    }
}

/* Returns whether anything changed. */
static bool edit_view(const struct server *server, struct cursor *packet, size_t first, size_t end,
                      struct thread_view *view) {
    struct byte_buffer wanted = {0};
    bool is_changed = false;
    for (size_t number = first; number < end && !packet->is_malformed; number++) {
        const struct gdb_register *entry = &server->registers.registers.items[number];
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

static void write_registers(struct server *server, struct cursor *packet, size_t first, size_t end) {
    struct thread_view before;
    if (!find_general_thread(server, &before)) {
        return;
    }
    struct thread_view after = before;
    bool is_changed = edit_view(server, packet, first, end, &after);
    if (!cursor_finish(packet) || (is_changed && !calls_permit_registers(server))) {
        return;
    }
    if (is_changed && !session_change_thread(server->session, &before, &after)) {
        reply_failure(server);
    } else {
        reply_ok(server);
    }
}

static bool check_number(struct server *server, uint64_t number) {
    if (number >= server->registers.registers.count) {
        reply_refuse(server, "there is no register %lu", number);
        return false;
    }
    return true;
}

static size_t known_registers(const struct server *server) {
    return server->client.has_description ? server->registers.registers.count : GDB_BASIC_REGISTERS;
}

void handle_read_registers(struct server *server, struct cursor *packet) {
    if (cursor_finish(packet)) {
        read_registers(server, 0, known_registers(server));
    }
}

void handle_write_registers(struct server *server, struct cursor *packet) {
    write_registers(server, packet, 0, known_registers(server));
}

void handle_read_register(struct server *server, struct cursor *packet) {
    uint64_t number = cursor_number(packet);
    if (cursor_finish(packet) && check_number(server, number)) {
        read_registers(server, number, number + 1);
    }
}

void handle_write_register(struct server *server, struct cursor *packet) {
    uint64_t number = cursor_number(packet);
    cursor_expect(packet, "=");
    if (check_number(server, number)) {
        write_registers(server, packet, number, number + 1);
    }
}

void handle_read_memory(struct server *server, struct cursor *packet) {
    uint8_t bytes[PACKET_MAX_BYTES / 2];
    uint64_t address = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = min_u64(min_u64(cursor_number(packet), sizeof bytes), UINT64_MAX - address);
    if (!cursor_finish(packet)) {
        return;
    }
    size_t got = session_read(server->session, address, bytes, size);
    if (got == 0) {
        packet_add(&server->reply, BAD_ADDRESS);
    }
    packet_add_hex(&server->reply, bytes, got);
}

static void write_memory(struct server *server, uint64_t address, const struct byte_buffer *wanted) {
    size_t size = wanted->count;
    uint8_t *present = heap_allocate(size);
    bool is_mapped =
        size <= UINT64_MAX - address && session_read(server->session, address, present, size) == size;
    bool is_changed = size > 0 && memcmp(present, wanted->items, size) != 0;
    free(present);
    if (is_mapped && is_changed && !calls_permit_memory(server, address, size)) {
        return;
    }
    if (!is_mapped || (is_changed && !session_write(server->session, address, wanted->items, size))) {
        packet_add(&server->reply, BAD_ADDRESS);
    } else {
        reply_ok(server);
    }
}

static void handle_write(struct server *server, struct cursor *packet, bool is_binary) {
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
        write_memory(server, address, &wanted);
    }
    free(wanted.items);
}

void handle_write_hex(struct server *server, struct cursor *packet) {
    handle_write(server, packet, false);
}

void handle_write_binary(struct server *server, struct cursor *packet) {
    handle_write(server, packet, true);
}

/* gdb puts back what it saved, after a call. A diversion delivers no signals, so there is nothing to keep.
 * Delve marks the end of a call by writing nothing. */
void handle_write_siginfo(struct server *server, struct cursor *packet) {
    struct byte_buffer wanted = {0};
    struct thread_view view;
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ":");
    cursor_binary(packet, &wanted);
    packet->is_malformed |= offset > sizeof view.signal || wanted.count > sizeof view.signal - offset;
    if (cursor_finish(packet) && find_general_thread(server, &view)) {
        if (wanted.count == 0 && !calls_end(server)) {
            reply_failure(server);
        } else if (wanted.count == 0 || session_is_diverted(server->session) ||
                   memcmp((const uint8_t *)&view.signal + offset, wanted.items, wanted.count) == 0) {
            packet_add(&server->reply, "%zx", wanted.count);
        } else {
            calls_refuse_change(server, "$_siginfo");
        }
    }
    free(wanted.items);
}
