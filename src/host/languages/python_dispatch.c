#include "host/languages/python_dispatch.h"

#include "host/base/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MOST_SCANNED_BYTES (64 * MIB)

/* The compiler moves rare handlers out of the function, but most stay. */
#define LEAST_WITHIN_LOOP 64

struct search {
    struct symbol loop;
    uint64_t loop_start;
    const struct mapping *text;
};

static bool scan(struct python *python, const struct search *search, const struct mapping *mapping) {
    const size_t size = min_u64(mapping->end - mapping->start, MOST_SCANNED_BYTES);
    uint64_t *words = heap_allocate(size);
    const size_t count =
        python->program->read(python->program->context, mapping->start, words, size) / sizeof *words;
    size_t run = 0;
    size_t within = 0;
    bool is_found = false;
    for (size_t index = 0; index <= count && !is_found; index++) {
        if (index < count && words[index] >= search->text->start && words[index] < search->text->end) {
            run++;
            within += words[index] - search->loop_start < search->loop.size;
            continue;
        }
        is_found = run == PYTHON_OPCODES && within >= LEAST_WITHIN_LOOP;
        if (is_found) {
            memcpy(python->handlers, words + index - run, sizeof python->handlers);
        }
        run = within = 0;
    }
    free(words);
    return is_found;
}

bool python_find_handlers(struct python *python) {
    const struct address_map *mappings = python->program->mappings;
    struct search search = {0};
    if (places_find_symbol(python->code.module, "_PyEval_EvalFrameDefault", &search.loop)) {
        search.loop_start = python->code.bias + search.loop.offset;
        search.text = address_map_find(mappings, search.loop_start);
    }
    for (size_t index = mappings->count; search.text != NULL && index-- > 0;) {
        const struct mapping *mapping = &mappings->entries[index];
        if (mapping->kind == MAPPING_FILE && mapping->id == search.text->id &&
            scan(python, &search, mapping)) {
            return true;
        }
    }
    return failure(
        "the interpreter's loop in %s has no table of jumps that Reprise knows, as one built with tail "
        "calls or without computed gotos has not; use another build, or ask with --native",
        module_path(python->code.module));
}

uint64_t python_home_value(const struct python *python, const struct registers *registers, unsigned home) {
    return home < PYTHON_FIRST_STACK_HOME
               ? registers->value[home]
               : python_word(python, registers->value[RSP] + python_home_offset(home));
}

uint32_t python_unit_in_home(const struct python *python, uint64_t frame, const struct registers *registers,
                             unsigned home) {
    uint32_t count;
    const uint64_t units = python_code_units(python, python_frame_code(python, frame), &count);
    const uint64_t address = python_home_value(python, registers, home) - python_pointer_lead(python);
    const uint64_t unit = (address - units) / PYTHON_UNIT_BYTES;
    return unit < count && address % PYTHON_UNIT_BYTES == 0 &&
                   python->handlers[python_number(python, address, 1)] == registers->value[RIP]
               ? (uint32_t)unit
               : PYTHON_STORED_UNIT;
}

/* Another home may still hold the last instruction's address, as the frame does. */
uint32_t python_unit_being_dispatched(const struct python *python, uint64_t frame,
                                      const struct registers *registers) {
    const uint64_t stored = python_word(python, frame + python->layout->frame_instruction);
    uint32_t best = PYTHON_STORED_UNIT;
    unsigned least_doubt = UINT32_MAX;
    for (unsigned home = 0; python->layout->minor > 10 && home < PYTHON_HOMES; home++) {
        const uint32_t unit = python_unit_in_home(python, frame, registers, home);
        if (unit != PYTHON_STORED_UNIT && python_home_doubt(home) < least_doubt &&
            python_home_value(python, registers, home) != stored) {
            best = unit;
            least_doubt = python_home_doubt(home);
        }
    }
    return best;
}
