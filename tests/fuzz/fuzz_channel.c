/* The controller, facing a replay process that doctored code has taken over. The sample replays honestly for
 * a while; then the answers are forged, and no more of it runs. The linker sends engine_command here. */
#include "fuzz.h"
#include "host/replay/autopilot.h"
#include "host/replay/engine/engine.h"

#define FORGED_ANSWERS 4

/* The input. What stands for a part of the channel is the bits to flip in it. */
struct forgery {
    uint8_t honest_answers;
    uint8_t plants_note;
    uint8_t fills_index;
    struct exit_note note;
    uint64_t exit;
    uint64_t pc;
    uint64_t result;
    uint64_t index_mask;
    uint8_t run[sizeof(struct run_state)];
    uint8_t layout[sizeof(struct xstate_layout)];
};

static struct forgery forgery;
static unsigned answers;

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    static const struct forgery seeds[] = {
        {.honest_answers = 3,
         .plants_note = true,
         .note = {.host = UINT32_MAX - 8, .pc = 0x401000, .kind = EXIT_LINK}},
        {.honest_answers = 5, .plants_note = true, .note.kind = EXIT_SEARCH},
        {.honest_answers = 20, .fills_index = true, .result = END_AT_MISS, .pc = 1, .index_mask = UINT32_MAX},
        {.honest_answers = 60, .layout[offsetof(struct xstate_layout, size) + 2] = 1},
        {.honest_answers = 90,
         .run[offsetof(struct run_state, batch_used)] = 8,
         .run[offsetof(struct run_state, last_applied) + 5] = 1},
    };
    if (index < COUNT_OF(seeds)) {
        byte_buffer_append(seed, &seeds[index], sizeof *seeds);
    }
    return index < COUNT_OF(seeds);
}

static void flip(void *field, const void *bits, size_t size) {
    for (size_t index = 0; index < size; index++) {
        ((uint8_t *)field)[index] ^= ((const uint8_t *)bits)[index];
    }
}

static void forge(struct replay_channel *channel) {
    if (forgery.plants_note) {
        memcpy((uint8_t *)channel + (CODE_CACHE_START - CHANNEL_START), &forgery.note, sizeof forgery.note);
        channel->context.exit = 0;
        channel->result = END_AT_EXIT;
    }
    if (forgery.fills_index) {
        memset(channel->index.entries, 1, (channel->index.mask + 1) * sizeof *channel->index.entries);
    }
    flip(&channel->context.exit, &forgery.exit, sizeof forgery.exit);
    flip(&channel->context.registers.value[RIP], &forgery.pc, sizeof forgery.pc);
    flip(&channel->result, &forgery.result, sizeof forgery.result);
    flip(&channel->index.mask, &forgery.index_mask, sizeof channel->index.mask);
    flip(&channel->run, forgery.run, sizeof forgery.run);
    flip(&channel->layout, forgery.layout, sizeof forgery.layout);
}

bool __real_engine_command(struct engine *engine, const struct stub_process *process,
                           enum stub_command command);
bool __wrap_engine_command(struct engine *engine, const struct stub_process *process,
                           enum stub_command command);

bool __wrap_engine_command(struct engine *engine, const struct stub_process *process,
                           enum stub_command command) {
    if (++answers > forgery.honest_answers + 1U) {
        return answers <= forgery.honest_answers + (unsigned)FORGED_ANSWERS || failure("it has died");
    }
    bool is_answered = __real_engine_command(engine, process, command);
    if (answers > forgery.honest_answers) {
        forge(engine->channel);
    }
    return is_answered;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    forgery = (struct forgery){0};
    memcpy(&forgery, bytes, min_u64(size, sizeof forgery));
    answers = 0;
    struct trace *trace = trace_open(fuzz_sample_path());
    assert(trace != NULL);
    autopilot_run(trace, (struct echo_options){.is_quiet = true});
    trace_close(trace);
    return 0;
}
