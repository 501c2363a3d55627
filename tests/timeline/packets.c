#include "core/base/sys.h"
#include "host/gdb/trap_packets.h"
#include "unit.h"

static struct packet_parser parser;

/* Returns the last thing that happened. */
static enum packet_event feed(const void *bytes, size_t size) {
    enum packet_event last = PACKET_NOTHING;
    for (size_t index = 0; index < size; index++) {
        enum packet_event event = packet_parser_feed(&parser, ((const uint8_t *)bytes)[index]);
        last = event != PACKET_NOTHING ? event : last;
    }
    return last;
}

static enum packet_event feed_text(const char *text) {
    return feed(text, strlen(text));
}

static struct cursor *over(const char *text) {
    static struct cursor cursor;
    cursor = (struct cursor){.at = text, .end = text + strlen(text)};
    return &cursor;
}

static void framing(void **state) {
    (void)state;
    assert_int_equal(feed_text("+noise$OK#9A"), PACKET_READY);
    assert_int_equal(parser.size, 2);
    assert_memory_equal(parser.body, "OK", 2);
    assert_int_equal(feed_text("$OK#9b"), PACKET_CORRUPT);
    assert_int_equal(feed_text("$OK#zz"), PACKET_CORRUPT);
    assert_int_equal(feed_text("$cut short$"), PACKET_CORRUPT);
    assert_int_equal(feed_text("g#67"), PACKET_READY);
    assert_int_equal(feed_text("\003"), PACKET_INTERRUPT);
    assert_int_equal(feed_text("-"), PACKET_RESEND);
    assert_int_equal(feed_text("$\003-#30"), PACKET_READY);
}

static void the_size_limit_is_exact(void **state) {
    (void)state;
    struct byte_buffer body = {heap_allocate(PACKET_MAX_BYTES + 1), 0, 0};
    for (body.count = PACKET_MAX_BYTES; body.count <= PACKET_MAX_BYTES + 1; body.count++) {
        struct byte_buffer wire = {0};
        packet_frame(&wire, &body);
        assert_int_equal(feed(wire.items, wire.count),
                         body.count == PACKET_MAX_BYTES ? PACKET_READY : PACKET_OVERSIZED);
        free(wire.items);
    }
    assert_int_equal(feed_text("$g#67"), PACKET_READY);
    free(body.items);
}

static void any_bytes_survive_framing_after_any_noise(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < 2000; trial++) {
        struct byte_buffer body = {0};
        struct byte_buffer wire = {0};
        struct byte_buffer back = {0};
        for (uint64_t count = 1 + random_below(&seed, 200); count > 0; count--) {
            VECTOR_PUSH(&body, (uint8_t)random_below(&seed, 256));
        }
        feed(body.items, body.count);
        packet_frame(&wire, &body);
        assert_int_equal(feed(wire.items, wire.count), PACKET_READY);
        cursor_binary(&(struct cursor){.at = parser.body, .end = parser.body + parser.size}, &back);
        assert_int_equal(back.count, body.count);
        assert_memory_equal(back.items, body.items, body.count);
        free(body.items);
        free(wire.items);
        free(back.items);
    }
}

static void fields(void **state) {
    (void)state;
    assert_int_equal(cursor_number(over("00fFffffffffffffff,")), UINT64_MAX);
    assert_int_equal(cursor_thread(over("p1f.2a")), 0x2a);
    assert_int_equal(cursor_thread(over("2a")), 0x2a);
    assert_int_equal(cursor_thread(over("p1f.-1")), 0);
    assert_int_equal(cursor_thread(over("p1f")), 0);
    char *text = cursor_hex_text(over("6869;"));
    assert_string_equal(text, "hi");
    free(text);

    static const char *const bad_threads[] = {"", "x", "p", "p1.", "100000000", "10000000000000000", "1,"};
    for (size_t index = 0; index < COUNT_OF(bad_threads); index++) {
        struct cursor *cursor = over(bad_threads[index]);
        cursor_thread(cursor);
        assert_false(cursor_finish(cursor));
    }
    struct cursor *odd = over("686");
    free(cursor_hex_text(odd));
    assert_false(cursor_finish(odd));
}

static void traps(void **state) {
    (void)state;
    struct trap_set set = {0};
    assert_true(trap_packets_edit(&set, true, over("0,1000,1")));
    assert_true(trap_packets_edit(&set, true, over("0,1000,1;X3,220027X1,27")));
    assert_int_equal(set.breakpoints.count, 1);
    assert_int_equal(set.breakpoints.items[0].conditions_size, 12);
    assert_memory_equal(set.breakpoints.items[0].conditions, "\3\0\0\0\x22\0\x27\1\0\0\0\x27", 12);
    assert_true(trap_packets_edit(&set, true, over("1,1000,1")));
    assert_true(trap_packets_edit(&set, false, over("0,1000,1")));
    assert_string_equal(trap_packets_break_reason(&set, 0x1000), "hwbreak");
    assert_true(trap_packets_edit(&set, true, over("3,2000,100")));
    assert_true(trap_set_watches(&set, 0x20ff) && !trap_set_watches(&set, 0x2100));

    static const char *const bad[] = {"",      "0,1000", "0,1,1;X4,27",         "0,1,1;Xffffffffffffffff,27",
                                      "2,1,0", "5,1,1",  "2,ffffffffffffffff,2"};
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        assert_false(trap_packets_edit(&set, true, over(bad[index])));
    }
    assert_int_equal(set.breakpoints.count + set.watchpoints.count, 2);

    trap_packets_pass_signals(&set, over("e;14;1e;2d;"));
    assert_int_equal(set.passed_signals,
                     SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(33));
    trap_set_clear(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(framing), cmocka_unit_test(the_size_limit_is_exact),
                                       cmocka_unit_test(any_bytes_survive_framing_after_any_noise),
                                       cmocka_unit_test(fields), cmocka_unit_test(traps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
