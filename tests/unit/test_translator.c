/* Random programs must do under the translator exactly what they do natively, wherever they are stopped. */
#include "host/base/names.h"
#include "host/replay/apply/search.h"
#include "host/replay/engine/runner.h"
#include "unit/native_run.h"
#include "unit/unit.h"

#define SEEDS 40
#define LOW_BASE 0x10000000UL
#define HIGH_BASE 0x7d0000000000UL

struct trial {
    struct thread_state thread;
    struct native_run native;
    struct program program;
    struct stub_process process;
    struct engine *engine;
    uint64_t seed;
    uint64_t random;
    size_t steps;
    uint32_t region; /* of the code */
};

static struct code_region region_at(void *context, uint64_t pc) {
    const struct trial *trial = context;
    uint64_t base = trial->program.base;
    if (trial->region == VOLATILE_REGION || pc - base >= PROGRAM_CODE_BYTES) {
        return (struct code_region){0};
    }
    return (struct code_region){trial->region, base, base + PROGRAM_CODE_BYTES, trial->program.memory};
}

static size_t read_code(void *context, uint64_t pc, uint8_t *present, uint8_t *original, size_t size) {
    size = stub_process_read(&((const struct trial *)context)->process, pc, present, size);
    memcpy(original, present, size);
    return size;
}

static void start_process(struct trial *trial) {
    uint64_t base = trial->program.base;
    assert_true(engine_fork(trial->engine, &trial->engine->blank, &trial->process));
    assert_int_equal(ENGINE_SYSCALL(trial->engine, &trial->process, SYS_mmap, base, PROGRAM_BYTES,
                                    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                                    UINT64_MAX),
                     base);
    assert_int_equal(stub_process_write(&trial->process, base, trial->program.memory, PROGRAM_BYTES),
                     PROGRAM_BYTES);
    assert_int_equal(
        ENGINE_SYSCALL(trial->engine, &trial->process, SYS_mprotect, base, PROGRAM_CODE_BYTES, PROT_READ), 0);
    trial->thread.registers = trial->program.registers;
    xstate_initialise(&trial->thread.xstate);
    trial->steps = 0;
    search_end(trial->engine->channel);
}

static void expect_native_registers(const struct trial *trial) {
    assert_in_range(trial->steps, 0, trial->native.count);
    for (unsigned index = 0; index <= RFLAGS; index++) {
        uint64_t native = trial->native.before[trial->steps].value[index];
        uint64_t found = trial->thread.registers.value[index];
        if (found != native) {
            fail_msg("seed %lu, step %zu: %s is %#lx, and natively %#lx", trial->seed, trial->steps,
                     register_name(index), found, native);
        }
    }
}

static enum run_outcome run(struct trial *trial, struct run_plan plan) {
    plan.source = (struct code_source){region_at, read_code, trial};
    struct run_report report = runner_run(trial->engine, &trial->process, &trial->thread, &plan);
    trial->steps += report.steps;
    assert_true(report.outcome != RAN_TO_LIMIT || report.steps == plan.step_limit);
    expect_native_registers(trial);
    return report.outcome;
}

static void expect_native_end(struct trial *trial, enum run_outcome outcome) {
    static uint8_t memory[PROGRAM_BYTES];
    struct xstate_layout layout = trial->engine->channel->layout;
    layout.length[__builtin_ctzl(XSTATE_PKRU)] = 0;
    assert_int_equal(outcome, RAN_TO_FAULT);
    assert_int_equal(trial->steps, trial->native.count);
    assert_int_equal(stub_process_read(&trial->process, trial->program.base, memory, sizeof memory),
                     sizeof memory);
    assert_memory_equal(memory, trial->native.memory, sizeof memory);
    assert_true(xstate_equal(&layout, &trial->thread.xstate, &trial->native.xstate));
    engine_kill(trial->engine, &trial->process);
}

static void run_through(struct trial *trial) {
    start_process(trial);
    expect_native_end(trial, run(trial, (struct run_plan){.step_limit = UINT64_MAX}));
}

/* Idle probes and watch checks come and go, and must change nothing. */
static void run_in_strides(struct trial *trial) {
    start_process(trial);
    enum run_outcome outcome = RAN_TO_LIMIT;
    while (outcome == RAN_TO_LIMIT) {
        struct probe probes[4];
        for (size_t index = 0; index < COUNT_OF(probes); index++) {
            uint64_t pc = trial->native.before[random_below(&trial->random, trial->native.count)].value[RIP];
            probes[index] = (struct probe){pc, index % 2 == 0 ? EXIT_SEARCH : EXIT_BREAKPOINT};
        }
        outcome = run(
            trial, (struct run_plan){.mode = (enum watch_mode)random_below(&trial->random, WATCH_MODE_COUNT),
                                     .probes = probes,
                                     .probe_count = random_below(&trial->random, COUNT_OF(probes) + 1),
                                     .step_limit = 1 + random_below(&trial->random, 200)});
    }
    expect_native_end(trial, outcome);
}

static void run_to_breakpoints(struct trial *trial) {
    struct replay_channel *channel = trial->engine->channel;
    const struct probe probe = {
        trial->native.before[random_below(&trial->random, trial->native.count)].value[RIP], EXIT_BREAKPOINT};
    const struct run_plan plan = {.probes = &probe, .probe_count = 1, .step_limit = UINT64_MAX};
    start_process(trial);
    channel->breakpoints[0] = (struct channel_breakpoint){.address = probe.pc};
    channel->run.breakpoint_count = 1;
    channel->run.first_breakpoint_step = 0;
    for (size_t step = 0; step < trial->native.count; step++) {
        if (trial->native.before[step].value[RIP] == probe.pc) {
            assert_int_equal(run(trial, plan), RAN_TO_BREAKPOINT);
            assert_int_equal(trial->steps, step);
            channel->run.first_breakpoint_step = 1;
        }
    }
    expect_native_end(trial, run(trial, plan));
    channel->run.breakpoint_count = 0;
}

/* Volatile programs follow one another at one address, so each also finds the last one's blocks stale. */
static void compare_with_native(uint64_t base, bool is_stable) {
    struct engine engine;
    struct trial *trial = heap_allocate(sizeof *trial);
    trial->engine = &engine;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        trial->random = trial->seed = seed * 4 + (base == HIGH_BASE) * 2UL + is_stable;
        trial->region = is_stable ? 1 : VOLATILE_REGION;
        program_generate(&trial->program, base, trial->seed);
        native_run(&trial->program, &trial->native);
        if (is_stable || seed == 1) {
            assert_true(engine_open(&engine));
        }
        run_through(trial);
        run_in_strides(trial);
        run_to_breakpoints(trial);
        if (is_stable || seed == SEEDS) {
            engine_close(&engine);
        }
    }
    free(trial);
}

static void stable_code_at_a_low_address(void **state) {
    (void)state;
    compare_with_native(LOW_BASE, true);
}

static void stable_code_at_a_high_address(void **state) {
    (void)state;
    compare_with_native(HIGH_BASE, true);
}

static void volatile_code_at_a_low_address(void **state) {
    (void)state;
    compare_with_native(LOW_BASE, false);
}

static void volatile_code_at_a_high_address(void **state) {
    (void)state;
    compare_with_native(HIGH_BASE, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stable_code_at_a_low_address),
        cmocka_unit_test(stable_code_at_a_high_address),
        cmocka_unit_test(volatile_code_at_a_low_address),
        cmocka_unit_test(volatile_code_at_a_high_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
