/* The framing of gdb's packets, and the parsers of those that carry breakpoints and their bytecode. */
#include "core/base/agent_expression.h"
#include "fuzz.h"
#include "host/gdb/trap_packets.h"

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    static const char *const bodies[] = {"Z0,401000,1;X8,26000022051327;X5,2201191327",
                                         "Z0,401000,1;X7,26000022051327",
                                         "Z2,7ffe0000,8",
                                         "z0,401000,1",
                                         "QPassSignals:e;10;14;",
                                         "}\x03*#$"};
    if (index < COUNT_OF(bodies)) {
        byte_buffer_append(seed, bodies[index], strlen(bodies[index]));
    }
    return index < COUNT_OF(bodies);
}

static bool read_low_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    memset(bytes, (int)address, size);
    return address < PAGE_BYTES;
}

static void parse_body(struct cursor packet) {
    struct trap_set set = {0};
    if (cursor_skip(&packet, "QPassSignals:")) {
        trap_packets_pass_signals(&set, &packet);
    } else if (cursor_skip(&packet, "Z") || cursor_skip(&packet, "z")) {
        trap_packets_edit(&set, packet.at[-1] == 'Z', &packet);
    }
    assert(packet.at <= packet.end);
    const struct agent_target target = {&(struct registers){{0}}, read_low_memory, NULL};
    VECTOR_EACH(breakpoint, &set.breakpoints) {
        agent_conditions_hold(breakpoint->conditions, breakpoint->conditions_size, &target);
    }
    trap_set_clear(&set);
}

/* Returns the last event. */
static enum packet_event feed(struct packet_parser *parser, const uint8_t *bytes, size_t size) {
    enum packet_event event = PACKET_NOTHING;
    for (size_t index = 0; index < size; index++) {
        event = packet_parser_feed(parser, bytes[index]);
    }
    return event;
}

/* Whatever noise came before it, a framed body is received as it was sent. */
static void check_round_trip(const struct byte_buffer *body) {
    static struct packet_parser parser;
    struct byte_buffer wire = {0};
    struct byte_buffer received = {0};
    packet_frame(&wire, body);
    feed(&parser, body->items, body->count);
    enum packet_event event = feed(&parser, wire.items, wire.count);
    assert(event == (wire.count - strlen("$#00") <= PACKET_MAX_BYTES ? PACKET_READY : PACKET_OVERSIZED));
    if (event == PACKET_READY && body->count > 0) {
        cursor_binary(&(struct cursor){parser.body, parser.body + parser.size, false}, &received);
        assert(received.count == body->count && memcmp(received.items, body->items, body->count) == 0);
    }
    free(received.items);
    free(wire.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    check_round_trip(&(struct byte_buffer){(uint8_t *)bytes, size, size});
    parse_body((struct cursor){(const char *)bytes, (const char *)bytes + size, false});
    return 0;
}
