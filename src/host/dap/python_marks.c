#include "host/dap/python_marks.h"

#include "host/dap/breaking.h"
#include "host/dap/paths.h"
#include "host/dap/python_conditions.h"
#include "host/languages/python_bytecode.h"
#include "host/languages/python_flow.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SEARCH_BYTES MIB
#define MOST_SEARCHED_BYTES (4096 * MIB) /* of one mapping */

struct search {
    struct adapter *adapter;
    const struct python *python;
    struct user_breakpoint *breakpoint;
    uint32_t wanted_line;
    uint32_t nearest_line;
    bool has_own_code;
};

static bool is_pythons(const struct adapter *adapter, const struct user_breakpoint *breakpoint) {
    return breakpoint->language == adapter->interpreted->language && breakpoint->problem == NULL &&
           (breakpoint->kind == BREAK_AT_LINE || breakpoint->kind == BREAK_AT_FUNCTION);
}

static uint32_t wanted_line(const struct adapter *adapter, const struct user_breakpoint *breakpoint) {
    return breakpoint->kind == BREAK_AT_LINE
               ? (uint32_t)(field_number(breakpoint->request, "line", 0) + 1 - adapter->first_line)
               : UINT32_MAX;
}

/* The pattern may leave out what comes before any separator. */
static bool has_tail(const char *pattern, const char *text, char separator) {
    while (fnmatch(pattern, text, 0) != 0) {
        text = strchr(text, separator);
        if (text++ == NULL) {
            return false;
        }
    }
    return true;
}

static const char *after_last(const char *text, char separator) {
    return strrchr(text, separator) != NULL ? strrchr(text, separator) + 1 : text;
}

/* A function is NAME, Class.NAME or a glob, after any FILE:. In 3.10 its code does not know the class. */
static bool is_meant(const struct adapter *adapter, const struct user_breakpoint *breakpoint,
                     const struct python_code *code) {
    if (breakpoint->kind == BREAK_AT_LINE) {
        return strcmp(basename(code->file), basename(breakpoint->name)) == 0 &&
               paths_are_same(adapter, breakpoint->name, code->file);
    }
    const char *function = after_last(breakpoint->name, ':');
    const bool is_bare = interpreter_python(adapter->python->interpreter)->layout->minor == 10;
    if (!has_tail(is_bare ? after_last(function, '.') : function, code->name, '.')) {
        return false;
    }
    if (function == breakpoint->name) {
        return strpbrk(function, "*?[") == NULL || !python_side_is_foreign(code->file);
    }
    char *file = heap_format("%.*s", (int)(function - 1 - breakpoint->name), breakpoint->name);
    const bool is_in_file = has_tail(file, code->file, '/');
    free(file);
    return is_in_file;
}

bool python_marks_has_line(const struct adapter *adapter, const struct user_breakpoint *breakpoint,
                           const struct python_move *move, uint32_t unit) {
    return is_pythons(adapter, breakpoint) &&
           (breakpoint->kind == BREAK_AT_LINE ? move->code.lines[unit] == breakpoint->line
                                              : move->is_entry) &&
           is_meant(adapter, breakpoint, &move->code);
}

static void mark(const struct search *search, const struct python_code *code, uint32_t unit,
                 bool is_warning) {
    struct python_side *side = search->adapter->python;
    const struct marked_bytecode added = {
        code->units + (uint64_t)unit * PYTHON_UNIT_BYTES, code->address,
        python_word(search->python, code->address + search->python->layout->code_file),
        search->breakpoint->id, is_warning};
    VECTOR_EACH(known, &side->marks) {
        if (known->address == added.address && known->code == added.code &&
            known->breakpoint == added.breakpoint && known->is_warning == is_warning) {
            *known = added;
            return;
        }
    }
    VECTOR_PUSH(&side->marks, added);
}

static void consider_lines(void *context, struct python_code *code) {
    struct search *search = context;
    uint16_t *spots = python_flow(search->python, code);
    for (uint32_t unit = 0; unit < code->unit_count; unit++) {
        if ((spots[unit] & SPOT_LEADER) != 0 && code->lines[unit] >= search->wanted_line) {
            search->nearest_line = (uint32_t)min_u64(search->nearest_line, code->lines[unit]);
        }
    }
    free(spots);
}

/* 3.10 may store its pointer before it reads. Following a frame from the instructions that lead to a unit
 * saves going back for that. */
static void mark_warnings(const struct search *search, const struct python_code *code, uint32_t unit) {
    const struct python_bytecode bytecode = python_bytecode_read(search->python, code);
    for (uint32_t start = 0; start < code->unit_count;) {
        const struct python_instruction instruction = python_instruction_at(&bytecode, start);
        if (instruction.next == unit ||
            (python_target_of(instruction) == unit && instruction.role != ROLE_SET_UP_HANDLER)) {
            mark(search, code, instruction.start, true);
        }
        start = instruction.next;
    }
    free(bytecode.bytes);
}

static void mark_code(void *context, struct python_code *code) {
    struct search *search = context;
    const struct user_breakpoint *breakpoint = search->breakpoint;
    if (!is_meant(search->adapter, breakpoint, code)) {
        return;
    }
    search->has_own_code |= !python_side_is_foreign(code->file);
    uint16_t *spots = python_flow(search->python, code);
    const bool is_function = breakpoint->kind == BREAK_AT_FUNCTION;
    for (uint32_t unit = 0; unit < code->unit_count; unit++) {
        if ((spots[unit] & SPOT_LEADER) == 0 || code->lines[unit] == 0 ||
            (!is_function && code->lines[unit] != breakpoint->line)) {
            continue;
        }
        mark(search, code, unit, false);
        if (is_function) {
            break;
        }
        if (search->python->layout->minor == 10) {
            mark_warnings(search, code, unit);
        }
    }
    free(spots);
}

/* Code that begins before the line and goes on past it has, within it, the next line that does anything. */
static void locate_line(struct search *search, struct python_code *code) {
    struct user_breakpoint *breakpoint = search->breakpoint;
    search->nearest_line = UINT32_MAX;
    consider_lines(search, code);
    python_each_inner_code(search->python, code, consider_lines, search);
    if (search->nearest_line != UINT32_MAX &&
        (!breakpoint->is_located || search->nearest_line < breakpoint->line)) {
        breakpoint->line = search->nearest_line;
        breakpoint->is_located = true;
    } else if (!breakpoint->is_located && strcmp(code->name, "<module>") == 0) {
        breakpoint->problem = heap_format("the recording has no code for this line or a later one");
    }
}

static void learn(struct search *search, uint64_t address) {
    const bool is_line = search->breakpoint->kind == BREAK_AT_LINE;
    struct python_code code;
    if (python_code_read(search->python, address, &code) && code.first_line <= search->wanted_line &&
        (!is_line || is_meant(search->adapter, search->breakpoint, &code))) {
        if (is_line) {
            locate_line(search, &code);
        }
        mark_code(search, &code);
        python_each_inner_code(search->python, &code, mark_code, search);
    }
    python_code_free(&code);
}

/* A freed object keeps its type for a while, but the allocator has put a link in place of its count. */
static bool is_count(uint64_t word) {
    return word != 0 && (word >> 32 == 0 || word >> 47 != 0);
}

static void list_codes_in(struct python_side *side, const struct python *python,
                          const struct mapping *mapping, uint64_t *words) {
    const uint64_t type = python_symbol(python, "PyCode_Type");
    const uint64_t end = min_u64(mapping->end, mapping->start + MOST_SEARCHED_BYTES);
    for (uint64_t start = mapping->start; start < end; start += SEARCH_BYTES) {
        const size_t size =
            python->program->read(python->program->context, start, words, min_u64(SEARCH_BYTES, end - start));
        for (size_t index = 0; index < size / sizeof *words; index++) {
            const uint64_t object = start + index * sizeof *words - PYTHON_OBJECT_TYPE;
            if (words[index] == type && is_count(python_word(python, object))) {
                VECTOR_PUSH(&side->codes, object);
            }
        }
    }
}

static void list_codes(struct adapter *adapter, const struct python *python) {
    struct python_side *side = adapter->python;
    if (python_side_is_now(adapter, side->listed_at)) {
        return;
    }
    side->listed_at = session_moment(adapter->session);
    side->codes.count = 0;
    uint64_t *words = heap_allocate(SEARCH_BYTES);
    FOR_EACH_MAPPING(mapping, python->program->mappings, 0, UINT64_MAX) {
        if ((mapping->protection & PROT_WRITE) != 0 &&
            (mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_FILE)) {
            list_codes_in(side, python, mapping, words);
        }
    }
    free(words);
}

static struct search begin_search(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    return (struct search){
        adapter, python_side_find(adapter), breakpoint, wanted_line(adapter, breakpoint), 0, false};
}

static bool learn_all(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    struct search search = begin_search(adapter, breakpoint);
    if (search.python != NULL) {
        list_codes(adapter, search.python);
        VECTOR_EACH(code, &adapter->python->codes) {
            learn(&search, *code);
        }
    }
    return search.has_own_code;
}

bool python_marks_resolve(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    breakpoint->is_located = false;
    return learn_all(adapter, breakpoint);
}

/* From one code object, or if that is 0 from all. The editor is told of any breakpoint that this moves. */
static void learn_for_each(struct adapter *adapter, uint64_t code) {
    VECTOR_EACH(each, &adapter->breakpoints) {
        struct user_breakpoint *breakpoint = *each;
        if (!is_pythons(adapter, breakpoint)) {
            continue;
        }
        const uint32_t line = breakpoint->line;
        struct search search = begin_search(adapter, breakpoint);
        if (code != 0) {
            learn(&search, code);
        } else {
            learn_all(adapter, breakpoint);
        }
        if (breakpoint->line != line || breakpoint->problem != NULL) {
            breaking_tell_of_change(adapter, breakpoint);
        }
    }
}

uint64_t python_marks_source(const struct python *python, bool is_reverse) {
    return is_reverse ? python_word(python, python_symbol(python, "PyCode_Type") + PYTHON_TYPE_DEALLOCATE)
                      : python_symbol(python, "PyEval_EvalCode");
}

void python_marks_meet(struct adapter *adapter, uint32_t tid, bool is_reverse) {
    if (python_side_register(adapter, tid, RIP) ==
        python_marks_source(python_side_find(adapter), is_reverse)) {
        learn_for_each(adapter, python_side_register(adapter, tid, RDI));
    }
}

/* A module that begins may hold a function of any name. */
static void require_code_of(struct adapter *adapter, const struct user_breakpoint *breakpoint,
                            bool is_reverse, struct byte_buffer *conditions) {
    const struct python *python = python_side_find(adapter);
    const char *function = after_last(breakpoint->name, ':');
    const bool is_named = is_reverse && strpbrk(function, "*?[") == NULL;
    if (breakpoint->kind == BREAK_AT_LINE) {
        python_require_code(python, python->layout->code_file, basename(breakpoint->name),
                            wanted_line(adapter, breakpoint), conditions);
    } else {
        python_require_code(python, python->layout->code_name, is_named ? after_last(function, '.') : "",
                            UINT32_MAX, conditions);
    }
}

static bool is_wanted(const struct adapter *adapter, uint32_t id) {
    VECTOR_EACH(each, &adapter->breakpoints) {
        if ((*each)->id == id) {
            return is_pythons(adapter, *each);
        }
    }
    return false;
}

void python_marks_lay(struct adapter *adapter, bool is_reverse) {
    struct python_side *side = adapter->python;
    if (!python_side_is_now(adapter, side->marked_at)) {
        side->marks.count = 0;
        learn_for_each(adapter, 0);
    }
    for (size_t index = side->marks.count; index-- > 0;) {
        const struct marked_bytecode *marked = &side->marks.items[index];
        if (!is_wanted(adapter, marked->breakpoint)) {
            VECTOR_REMOVE(&side->marks, index);
        } else if (!(marked->is_warning && is_reverse)) {
            trap_set_add_watchpoint(&side->traps,
                                    (struct watchpoint){marked->address, PYTHON_UNIT_BYTES, WATCH_READ});
        }
    }
    struct byte_buffer conditions = {0};
    VECTOR_EACH(each, &adapter->breakpoints) {
        if (is_pythons(adapter, *each)) {
            require_code_of(adapter, *each, is_reverse, &conditions);
        }
    }
    if (conditions.count > 0) {
        const uint64_t source = python_marks_source(python_side_find(adapter), is_reverse);
        trap_set_add_breakpoint(&side->traps, (struct breakpoint){source, conditions.items, conditions.count},
                                0);
    }
    free(conditions.items);
}

/* In 3.10 functions that are alike share their bytecode. A mark is dropped here once its code has gone. */
uint64_t python_marks_reader(struct adapter *adapter, uint32_t tid, uint64_t address, bool *is_warning) {
    const struct python *python = python_side_find(adapter);
    struct python_side *side = adapter->python;
    const uint64_t frame = python_side_frame(adapter, tid);
    const uint64_t running = frame == 0 ? 0 : python_frame_code(python, frame);
    bool is_running = false;
    *is_warning = true;
    for (size_t index = side->marks.count; index-- > 0;) {
        const struct marked_bytecode *marked = &side->marks.items[index];
        if (marked->address != address) {
            continue;
        }
        is_running |= marked->code == running;
        *is_warning &= marked->is_warning || marked->code != running;
        if (python_kind_of(python, marked->code) != PYTHON_CODE ||
            python_word(python, marked->code + python->layout->code_file) != marked->file) {
            VECTOR_REMOVE(&side->marks, index);
        }
    }
    return is_running ? frame : 0;
}
