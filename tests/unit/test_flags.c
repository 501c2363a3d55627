/* A trace from a core that sets the undefined flags otherwise than this one replays all the same. */
#include <sys/mman.h>

#include "host/replay/apply/drive.h"
#include "unit/made_trace.h"
#include "unit/unit.h"

#define CODE 0x10000
#define FLAG_ADJUST 0x10
#define FLAGS_AFTER_XOR (FLAGS_ALWAYS_SET | 0x44) /* zero and parity; the manuals leave AF undefined */

/* xor %eax, %eax; syscall; xor %eax, %eax; jmp . */
static const uint8_t code[] = {0x31, 0xc0, 0x0f, 0x05, 0x31, 0xc0, 0xeb, 0xfe};

static bool replays_with(uint64_t flags) {
    struct made_trace made;
    struct registers registers = {.value = {[RIP] = CODE, [RFLAGS] = FLAGS_ALWAYS_SET}};
    made_trace_begin(&made);
    made_trace_map(&made, (struct map_record){
                              .start = CODE, .end = CODE + PAGE_BYTES, .protection = PROT_READ | PROT_EXEC});
    made_trace_write(&made, CODE, code, sizeof code);
    made_trace_registers(&made, RECORD_REGISTERS, &registers);

    registers.value[RIP] += 2;
    registers.value[RFLAGS] = flags;
    registers_enter_syscall(&registers);
    made_trace_next_event_at(&made, STOP_SYSCALL, &registers);

    registers.value[RIP] += 4;
    made_trace_next_event_at(&made, STOP_FINGERPRINT, &registers);
    made_trace_registers(&made, RECORD_STOP_REGISTERS, &registers);
    record_append(&made.stream, RECORD_STOP_PAGES, &(struct record){0}, sizeof(struct record), NULL, 0);
    made_trace_finish(&made);

    struct replay replay;
    bool is_exact = replay_open(&replay, made.trace) && drive_replay(&replay, NULL);
    replay_close(&replay);
    made_trace_remove(&made);
    return is_exact;
}

static void either_value_of_an_undefined_flag_replays(void **state) {
    (void)state;
    assert_true(replays_with(FLAGS_AFTER_XOR));
    assert_true(replays_with(FLAGS_AFTER_XOR | FLAG_ADJUST));
}

static void another_direction_diverges(void **state) {
    (void)state;
    assert_false(replays_with(FLAGS_AFTER_XOR | FLAG_DIRECTION));
    assert_non_null(strstr(failure_text(), "diverged"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(either_value_of_an_undefined_flag_replays),
                                       cmocka_unit_test(another_direction_diverges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
