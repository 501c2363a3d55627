#include "guest/recorder/chaos/breakpoints.h"

#include "guest/recorder/chaos/temper.h"
#include "guest/recorder/events.h"
#include "guest/recorder/mappings.h"
#include "guest/recorder/messages.h"
#include "guest/recorder/patching.h"
#include "guest/recorder/user_memory.h"

#define MAX_PLOTS 32
#define STACK_WORDS_SEARCHED 512
/* How much of the code after a breakpoint tells a copy of it from any other hlt. */
#define LIKENESS_BYTES 16

/* A surveyed stretch, where it is mapped. */
struct plot {
    const struct code_survey *survey;
    uint64_t base; /* the address of the stretch's first byte, which may lie outside the mapping */
    bool is_gone;
    uint32_t count;
    uint64_t planted[SURVEY_BYTES / 64];
    uint8_t original[SURVEY_BYTES + LIKENESS_BYTES];
};

static struct plot plots[MAX_PLOTS];
static size_t plot_count;
static uint32_t executable; /* a file id */

#define FOR_EACH_PLOT(item) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                 \
    for (struct plot *item = plots; (item) < plots + plot_count; (item)++)

void breakpoints_start_image(void) {
    executable = runtime.space->launch.executable;
}

static bool is_planted(const struct plot *plot, uint64_t address) {
    uint64_t offset = address - plot->base;
    return offset < SURVEY_BYTES && (plot->planted[offset / 64] >> (offset % 64) & 1);
}

static void mark(struct plot *plot, uint64_t address, bool is_set) {
    uint64_t offset = address - plot->base;
    plot->planted[offset / 64] ^= 1UL << offset % 64;
    plot->count += is_set ? 1 : UINT32_MAX;
}

static const struct mapping *code_at(uint64_t address) {
    const struct mapping *mapping = address_map_find(&mappings, address);
    bool is_code = mapping != NULL && mapping->protection == (PROT_READ | PROT_EXEC);
    return is_code && patching_accepts(mapping) ? mapping : NULL;
}

/* Any address of code among the thread's registers and the top of its stack, or 0. */
static uint64_t choose_landmark(bool is_in_executable) {
    const uint64_t *registers = thread_current()->registers.value;
    uint64_t words[RIP + 1 + STACK_WORDS_SEARCHED] = {0};
    memcpy(words, registers, (RIP + 1) * sizeof *words);
    user_read(words + RIP + 1, registers[RSP],
              user_readable(registers[RSP], STACK_WORDS_SEARCHED * sizeof *words));
    uint64_t chosen = 0;
    uint64_t found = 0;
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        const struct mapping *mapping = code_at(words[index]);
        if (mapping != NULL && (mapping->id == executable) == is_in_executable &&
            random_one_in(dice(), ++found)) {
            chosen = words[index];
        }
    }
    return chosen;
}

static const struct code_survey *find_survey(uint32_t file, uint32_t stretch) {
    for (uint32_t index = 0; index < BOARD->survey_count; index++) {
        if (BOARD->surveys[index].file == file && BOARD->surveys[index].stretch == stretch) {
            return &BOARD->surveys[index];
        }
    }
    int64_t index = messages_ask(MESSAGE_SURVEY, (int64_t)((uint64_t)file << 32 | stretch), NULL);
    return index < 0 ? NULL : &BOARD->surveys[index];
}

static struct plot *unused_plot(void) {
    if (plot_count < MAX_PLOTS) {
        return &plots[plot_count++];
    }
    FOR_EACH_PLOT(plot) {
        if (plot->is_gone && plot->count == 0) {
            return plot;
        }
    }
    return NULL;
}

static struct plot *plot_around(const struct mapping *mapping, uint64_t address) {
    uint64_t offset = address - mapping->start + mapping->offset;
    uint64_t base = address - offset % SURVEY_BYTES;
    FOR_EACH_PLOT(plot) {
        if (plot->base == base && (!plot->is_gone || plot->count > 0)) {
            return plot->is_gone || plot->survey->file != mapping->id ? NULL : plot;
        }
    }
    const struct code_survey *survey = find_survey(mapping->id, (uint32_t)(offset / SURVEY_BYTES));
    struct plot *plot = survey == NULL ? NULL : unused_plot();
    if (plot != NULL) {
        struct mapping part = mapping_clip(mapping, base, base + sizeof plot->original);
        memset(plot, 0, sizeof *plot);
        plot->survey = survey;
        plot->base = base;
        user_read(plot->original + (part.start - base), part.start, part.end - part.start);
    }
    return plot;
}

/* The recorder's own traps and jumps are left alone. */
static bool is_free_place(const struct plot *plot, uint64_t address) {
    uint8_t present;
    return user_read(&present, address, 1) && present == plot->original[address - plot->base] &&
           present != OPCODE_HLT && patching_trap_at(address) == NULL;
}

static void plant_around(uint64_t landmark) {
    const struct mapping *mapping = code_at(landmark);
    struct plot *plot = mapping == NULL ? NULL : plot_around(mapping, landmark);
    if (plot == NULL || !patching_set_writable(mapping, true)) {
        return;
    }
    const uint8_t trap = OPCODE_HLT;
    struct mapping part = mapping_clip(mapping, plot->base, plot->base + SURVEY_BYTES);
    for (uint64_t address = part.start; address < part.end; address++) {
        if (survey_has_start(plot->survey, address - plot->base) &&
            random_one_in(dice(), temper.breakpoint_odds) && !is_planted(plot, address) &&
            is_free_place(plot, address)) {
            patching_write_code(address, &trap, 1);
            mark(plot, address, true);
        }
    }
    patching_set_writable(mapping, false);
}

/* What a function calls tends to be linked near it. Libraries are more often right than the program is. */
void breakpoints_plant(void) {
    uint64_t landmark = choose_landmark(true);
    plant_around(landmark);
    plant_around(random_one_in(dice(), 2) ? landmark + SURVEY_BYTES : landmark - SURVEY_BYTES);
    if (landmark == 0 || random_one_in(dice(), 4)) {
        plant_around(choose_landmark(false));
    }
}

static struct plot *plot_with(uint64_t address) {
    FOR_EACH_PLOT(plot) {
        if (is_planted(plot, address)) {
            return plot;
        }
    }
    return NULL;
}

static bool is_alike(const struct plot *plot, uint64_t offset, const uint8_t copy[LIKENESS_BYTES]) {
    for (uint64_t at = 0; at < LIKENESS_BYTES; at++) {
        bool may_be_trap = offset + at >= SURVEY_BYTES || survey_has_start(plot->survey, offset + at);
        if (copy[at] != plot->original[offset + at] && !(copy[at] == OPCODE_HLT && may_be_trap)) {
            return false;
        }
    }
    return true;
}

/* A program may copy its own code, breakpoints and all, and run the copy. Returns the byte that belongs at
 * `pc`, or NULL if that is not what has happened. */
static const uint8_t *original_of_copy(uint64_t pc) {
    const struct mapping *mapping = address_map_find(&mappings, pc);
    uint8_t copy[LIKENESS_BYTES];
    if (mapping == NULL || patching_accepts(mapping) || !user_read(copy, pc, sizeof copy) ||
        copy[0] != OPCODE_HLT) {
        return NULL;
    }
    FOR_EACH_PLOT(plot) {
        for (uint64_t offset = 0; offset < SURVEY_BYTES; offset++) {
            if (survey_has_start(plot->survey, offset) && plot->original[offset] != OPCODE_HLT &&
                is_alike(plot, offset, copy)) {
                return &plot->original[offset];
            }
        }
    }
    return NULL;
}

bool breakpoints_is_at(uint64_t pc) {
    return plot_count > 0 && (plot_with(pc) != NULL || original_of_copy(pc) != NULL);
}

static bool has_any_in(const struct plot *plot, const struct mapping *part) {
    for (uint64_t address = part->start; plot->count > 0 && address < part->end; address++) {
        if (is_planted(plot, address)) {
            return true;
        }
    }
    return false;
}

/* The program may have written over it, through /proc. */
static void restore(struct plot *plot, uint64_t address) {
    uint8_t present;
    if (user_read(&present, address, 1) && present == OPCODE_HLT) {
        patching_write_code(address, &plot->original[address - plot->base], 1);
    }
    mark(plot, address, false);
}

static void uproot(struct plot *plot, uint64_t start, uint64_t end) {
    FOR_EACH_MAPPING(mapping, &mappings, start, end) {
        struct mapping part = mapping_clip(mapping, start, end);
        if (!has_any_in(plot, &part)) {
            continue;
        }
        if (!patching_set_writable(mapping, true)) {
            runtime_fail("its code can no longer be changed; record it --without breakpoints");
        }
        for (uint64_t address = part.start; address < part.end; address++) {
            if (is_planted(plot, address)) {
                restore(plot, address);
            }
        }
        patching_set_writable(mapping, false);
    }
}

void breakpoints_remove(uint64_t pc) {
    struct plot *plot = plot_with(pc);
    if (plot != NULL) {
        uproot(plot, pc, pc + 1);
        return;
    }
    const struct mapping *mapping = address_map_find(&mappings, pc);
    const uint8_t *original = original_of_copy(pc);
    if (original == NULL || !patching_set_writable(mapping, true)) {
        runtime_fail("it has copied its own code; record it --without breakpoints");
    }
    event_store(pc, original, 1);
    patching_set_writable(mapping, false);
}

void breakpoints_remove_all(void) {
    FOR_EACH_PLOT(plot) {
        uproot(plot, plot->base, plot->base + SURVEY_BYTES);
    }
}

static bool overlaps(const struct plot *plot, uint64_t start, uint64_t end) {
    return start < plot->base + SURVEY_BYTES && end > plot->base;
}

bool breakpoints_are_in(uint64_t start, uint64_t end) {
    FOR_EACH_PLOT(plot) {
        if (plot->count > 0 && overlaps(plot, start, end)) {
            return true;
        }
    }
    return false;
}

void breakpoints_forget(uint64_t start, uint64_t end) {
    FOR_EACH_PLOT(plot) {
        plot->is_gone |= overlaps(plot, start, end);
        for (uint64_t at = max_u64(start, plot->base); at < min_u64(end, plot->base + SURVEY_BYTES); at++) {
            if (is_planted(plot, at)) {
                mark(plot, at, false);
            }
        }
    }
}
