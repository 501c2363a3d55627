#include "host/languages/python_frames.h"

#include <stdlib.h>
#include <string.h>

#define MOST_THREADS 65536
#define MOST_SHIMS 64
#define MOST_SLOTS 65536

enum { CODE_IS_FUNCTION = 1, CODE_HAS_REST = 4, CODE_HAS_KEYWORDS = 8 };
enum { SLOT_IS_CELL = 0xc0 };

/* From 3.13 the interpreter tells the offsets that change between its releases. */
static uint64_t offset_of(const struct python *python, uint32_t told, uint32_t known) {
    return told != 0 ? python_word(python, python->runtime + told) : known;
}

/* A thread that is in several interpreters has a state in each, and the newest with a frame is meant. */
uint64_t python_thread(const struct python *python, uint64_t fs_base) {
    const struct python_layout *layout = python->layout;
    const uint64_t next = offset_of(python, layout->told_interpreter_next, layout->interpreter_next);
    const uint64_t threads = offset_of(python, layout->told_interpreter_threads, layout->interpreter_threads);
    uint64_t found = 0;
    unsigned tried = 0;
    for (uint64_t interpreter = python_word(python, python->runtime + layout->runtime_interpreters);
         interpreter != 0 && tried++ < MOST_THREADS; interpreter = python_word(python, interpreter + next)) {
        for (uint64_t thread = python_word(python, interpreter + threads);
             thread != 0 && tried++ < MOST_THREADS;
             thread = python_word(python, thread + layout->thread_next)) {
            found = python_word(python, thread + layout->thread_id) == fs_base ? thread : found;
            if (found == thread && python_thread_frame(python, thread) != 0) {
                return thread;
            }
        }
    }
    return found;
}

static bool is_shim(const struct python *python, uint64_t frame) {
    const struct python_layout *layout = python->layout;
    return layout->frame_owner != 0 &&
           python_number(python, frame + layout->frame_owner, 1) >= layout->first_shim_owner;
}

/* From 3.13 a specialised call of a class puts a frame of its own under __init__'s, which has no globals. */
static bool is_hidden(const struct python *python, uint64_t frame) {
    return is_shim(python, frame) ||
           (python->layout->minor >= 13 && python_word(python, frame + python->layout->frame_globals) == 0);
}

static uint64_t past_shims(const struct python *python, uint64_t frame) {
    for (unsigned count = 0; frame != 0 && count < MOST_SHIMS; count++) {
        if (!is_hidden(python, frame)) {
            return frame;
        }
        frame = python_word(python, frame + python->layout->frame_previous);
    }
    return 0;
}

uint64_t python_thread_frame(const struct python *python, uint64_t thread) {
    const struct python_layout *layout = python->layout;
    const uint64_t holder = layout->thread_frame != 0
                                ? thread + layout->thread_frame
                                : python_word(python, thread + layout->thread_cframe) + layout->cframe_frame;
    return past_shims(python, python_word(python, holder));
}

uint64_t python_frame_caller(const struct python *python, uint64_t frame) {
    return past_shims(python, python_word(python, frame + python->layout->frame_previous));
}

uint64_t python_frame_of_object(const struct python *python, uint64_t object) {
    return python->layout->minor == 10 ? object : python_word(python, object + PYTHON_FRAME_OF_OBJECT);
}

uint64_t python_frame_code(const struct python *python, uint64_t frame) {
    return python_referent(python, frame + python->layout->frame_code);
}

uint64_t python_frame_pointer(const struct python *python, uint64_t frame, size_t *size) {
    *size = python->layout->minor == 10 ? sizeof(int32_t) : sizeof(uint64_t);
    return frame + python->layout->frame_instruction;
}

/* A frame that has yet to begin points before its code. */
uint32_t python_unit_of_pointer(const struct python *python, const struct python_code *code, uint64_t value) {
    const uint64_t unit = python->layout->minor == 10 ? value : (value - code->units) / PYTHON_UNIT_BYTES;
    return unit < code->unit_count ? (uint32_t)unit : 0;
}

struct frame python_describe_frame_of(struct python *python, uint64_t frame, struct python_code *code,
                                      uint32_t unit) {
    size_t size;
    const uint64_t pointer = python_frame_pointer(python, frame, &size);
    unit = unit < code->unit_count
               ? unit
               : python_unit_of_pointer(python, code, python_number(python, pointer, size));
    python_code_read_lines(python, code);
    const uint32_t line = code->lines[unit] != 0 ? code->lines[unit] : code->first_line;
    return (struct frame){.place = python_place(python, code->name, code->file, line),
                          .address = code->units + (uint64_t)unit * PYTHON_UNIT_BYTES,
                          .activation = frame};
}

struct frame python_describe_frame(struct python *python, uint64_t frame, uint32_t unit) {
    static const struct place unknown = {0};
    struct frame described = {.place = &unknown, .address = frame, .activation = frame};
    struct python_code code;
    if (python_code_read(python, python_frame_code(python, frame), &code)) {
        described = python_describe_frame_of(python, frame, &code, unit);
    }
    python_code_free(&code);
    return described;
}

/* Each call of the interpreter's loop keeps something on the C stack: until 3.11 a cframe, and then a shim.
 */
void python_thread_frames(struct python *python, uint64_t thread, uint32_t unit, size_t most,
                          struct frames *frames) {
    const struct python_layout *layout = python->layout;
    uint64_t cframe = python_word(python, thread + layout->thread_cframe);
    size_t placed = frames->count;
    uint64_t frame = python_thread_frame(python, thread);
    for (size_t count = 0; frame != 0 && count < 2 * most + MOST_SHIMS; count++) {
        uint64_t anchor = is_shim(python, frame) ? frame : 0;
        if (!is_hidden(python, frame)) {
            if (frames->count == most) {
                break;
            }
            VECTOR_PUSH(frames, python_describe_frame(python, frame, count == 0 ? unit : PYTHON_STORED_UNIT));
        }
        if (layout->minor == 10 ||
            (layout->minor == 11 && python_number(python, frame + layout->frame_is_entry, 1) != 0)) {
            anchor = cframe;
            cframe = python_word(python, cframe + layout->cframe_previous);
        }
        while (anchor != 0 && placed < frames->count) {
            frames->items[placed++].cfa = anchor;
        }
        frame = python_word(python, frame + layout->frame_previous);
    }
    frames->is_cut = frame != 0;
}

struct python_entries python_frame_slots(const struct python *python, uint64_t frame) {
    const struct python_layout *layout = python->layout;
    const uint64_t code = python_frame_code(python, frame);
    const uint32_t lists[] = {layout->code_slot_names, layout->code_cell_names, layout->code_free_names};
    struct python_entries slots = {0};
    struct byte_buffer kinds = {0};
    if (layout->code_slot_kinds != 0) {
        python_bytes(python, python_word(python, code + layout->code_slot_kinds), MOST_SLOTS, &kinds);
    }
    for (size_t list = 0; list < COUNT_OF(lists) && lists[list] != 0; list++) {
        const struct python_entries names =
            python_entries_of(python, python_word(python, code + lists[list]), MOST_SLOTS);
        VECTOR_EACH(name, &names) {
            uint64_t slot = frame + layout->frame_slots + slots.count * sizeof slot;
            if ((list > 0 || (slots.count < kinds.count && (kinds.items[slots.count] & SLOT_IS_CELL) != 0)) &&
                python_kind_of(python, python_referent(python, slot)) == PYTHON_CELL) {
                slot = python_referent(python, slot) + PYTHON_OBJECT_BODY;
            }
            /* In 3.10 an argument that is also a cell has two slots, and the first is empty. */
            for (size_t earlier = 0; list == 1 && earlier < slots.count; earlier++) {
                if (slots.items[earlier].key == name->value) {
                    slots.items[earlier].slot = slot;
                    name->value = 0;
                }
            }
            VECTOR_PUSH(&slots, (struct python_entry){.key = name->value, .slot = slot});
        }
        free(names.items);
    }
    free(kinds.items);
    return slots;
}

static uint64_t code_number(const struct python *python, uint64_t frame, uint32_t offset) {
    return python_number(python, python_frame_code(python, frame) + offset, sizeof(uint32_t));
}

static uint64_t namespace_of(const struct python *python, uint64_t frame) {
    return (code_number(python, frame, python->layout->code_flags) & CODE_IS_FUNCTION) != 0
               ? 0
               : python_word(python, frame + python->layout->frame_namespace);
}

static void add_namespace(const struct python *python, uint64_t dict, struct named_objects *variables) {
    const struct python_entries entries = python_entries_of(python, dict, MOST_SLOTS);
    VECTOR_EACH(entry, &entries) {
        char *name = python_text(python, entry->key);
        if (strncmp(name, "__", 2) != 0) {
            named_objects_add(variables, name, python_object_in(python, entry->slot));
        } else {
            free(name);
        }
    }
    free(entries.items);
}

void python_frame_variables(const struct python *python, uint64_t frame, enum python_variables which,
                            struct named_objects *variables) {
    const struct python_layout *layout = python->layout;
    struct python_entries slots = python_frame_slots(python, frame);
    if (which == PYTHON_ARGUMENTS) {
        const uint64_t flags = code_number(python, frame, layout->code_flags);
        slots.count =
            min_u64(slots.count, code_number(python, frame, layout->code_argument_count) +
                                     code_number(python, frame, layout->code_keyword_count) +
                                     ((flags & CODE_HAS_REST) != 0) + ((flags & CODE_HAS_KEYWORDS) != 0));
    } else {
        add_namespace(python, namespace_of(python, frame), variables);
    }
    VECTOR_EACH(slot, &slots) {
        if (slot->key != 0 && python_referent(python, slot->slot) != 0) {
            named_objects_add(variables, python_text(python, slot->key),
                              python_object_in(python, slot->slot));
        }
    }
    free(slots.items);
}

void python_frame_globals(const struct python *python, uint64_t frame, struct named_objects *variables) {
    add_namespace(python, python_word(python, frame + python->layout->frame_globals), variables);
}

uint64_t python_frame_find(const struct python *python, uint64_t frame, const char *name) {
    const struct python_entries slots = python_frame_slots(python, frame);
    const uint64_t dicts[] = {namespace_of(python, frame),
                              python_word(python, frame + python->layout->frame_globals),
                              python_word(python, frame + python->layout->frame_builtins)};
    uint64_t slot = 0;
    for (size_t index = 0; index < slots.count && slot == 0; index++) {
        slot = python_text_is(python, slots.items[index].key, name) ? slots.items[index].slot : 0;
    }
    /* A comprehension in a module has a slot that hides a global only while it is bound. */
    slot = dicts[0] != 0 && python_referent(python, slot) == 0 ? 0 : slot;
    for (size_t index = 0; index < COUNT_OF(dicts) && slot == 0; index++) {
        slot = python_find_key(python, dicts[index], name);
    }
    free(slots.items);
    return slot;
}

uint64_t python_frame_stack(const struct python *python, uint64_t frame) {
    const struct python_entries slots = python_frame_slots(python, frame);
    free(slots.items);
    return frame + python->layout->frame_slots + slots.count * sizeof frame;
}
