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

void python_each_thread(const struct python *python, python_thread_visitor *visit, void *context) {
    const struct python_layout *layout = python->layout;
    const uint64_t next = offset_of(python, layout->told_interpreter_next, layout->interpreter_next);
    const uint64_t threads = offset_of(python, layout->told_interpreter_threads, layout->interpreter_threads);
    unsigned tried = 0;
    for (uint64_t interpreter = python_word(python, python->runtime + layout->runtime_interpreters);
         interpreter != 0 && tried++ < MOST_THREADS; interpreter = python_word(python, interpreter + next)) {
        for (uint64_t thread = python_word(python, interpreter + threads);
             thread != 0 && tried++ < MOST_THREADS;
             thread = python_word(python, thread + layout->thread_next)) {
            if (!visit(context, thread)) {
                return;
            }
        }
    }
}

struct thread_search {
    const struct python *python;
    uint64_t fs_base;
    uint64_t found;
};

/* A thread that is in several interpreters has a state in each, and the newest with a frame is meant. */
static bool try_thread(void *context, uint64_t thread) {
    struct thread_search *search = context;
    if (python_word(search->python, thread + search->python->layout->thread_id) != search->fs_base) {
        return true;
    }
    search->found = thread;
    return python_thread_frame(search->python, thread) == 0;
}

uint64_t python_thread(const struct python *python, uint64_t fs_base) {
    struct thread_search search = {python, fs_base, 0};
    python_each_thread(python, try_thread, &search);
    return search.found;
}

static bool is_shim(const struct python *python, uint64_t frame) {
    const struct python_layout *layout = python->layout;
    return layout->frame_owner != 0 &&
           python_number(python, frame + layout->frame_owner, 1) >= layout->first_shim_owner;
}

/* From 3.13 a specialised call of a class puts a frame of its own under __init__'s, whose function is None.
 */
static bool is_hidden(const struct python *python, uint64_t frame) {
    return is_shim(python, frame) ||
           (python->layout->minor >= 13 && python_referent(python, frame + PYTHON_FUNCTION_OF_FRAME) ==
                                               python_symbol(python, "_Py_NoneStruct"));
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

uint32_t python_stored_unit(const struct python *python, uint64_t frame, const struct python_code *code) {
    size_t size;
    const uint64_t pointer = python_frame_pointer(python, frame, &size);
    return python_unit_of_pointer(python, code, python_number(python, pointer, size));
}

struct frame python_describe_frame_of(struct python *python, uint64_t frame, struct python_code *code,
                                      uint32_t unit) {
    unit = unit < code->unit_count ? unit : python_stored_unit(python, frame, code);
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

static uint64_t code_number(const struct python *python, uint64_t code, uint32_t offset) {
    return python_number(python, code + offset, sizeof(uint32_t));
}

struct python_slots python_slots_read(const struct python *python, uint64_t code) {
    const struct python_layout *layout = python->layout;
    const uint32_t lists[] = {layout->code_slot_names, layout->code_cell_names, layout->code_free_names};
    const uint64_t flags = code_number(python, code, layout->code_flags);
    struct python_slots slots = {.is_function = (flags & CODE_IS_FUNCTION) != 0};
    struct byte_buffer kinds = {0};
    if (layout->code_slot_kinds != 0) {
        python_bytes(python, python_word(python, code + layout->code_slot_kinds), MOST_SLOTS, &kinds);
    }
    for (size_t list = 0; list < COUNT_OF(lists) && lists[list] != 0; list++) {
        const struct python_entries names =
            python_entries_of(python, python_word(python, code + lists[list]), MOST_SLOTS);
        VECTOR_EACH(name, &names) {
            struct python_slot slot = {
                name->value, NULL, (uint32_t)slots.count,
                list > 0 || (slots.count < kinds.count && (kinds.items[slots.count] & SLOT_IS_CELL) != 0)};
            /* In 3.10 an argument that is also a cell has two slots, and the first is empty. */
            for (size_t earlier = 0; list == 1 && earlier < slots.count; earlier++) {
                if (slots.items[earlier].key == slot.key) {
                    slots.items[earlier] = slot;
                    slot.key = 0;
                }
            }
            VECTOR_PUSH(&slots, slot);
        }
        free(names.items);
    }
    free(kinds.items);
    slots.argument_count =
        min_u64(slots.count, code_number(python, code, layout->code_argument_count) +
                                 code_number(python, code, layout->code_keyword_count) +
                                 ((flags & CODE_HAS_REST) != 0) + ((flags & CODE_HAS_KEYWORDS) != 0));
    return slots;
}

void python_slots_name(const struct python *python, struct python_slots *slots) {
    VECTOR_EACH(slot, slots) {
        slot->name = slot->key != 0 ? python_text(python, slot->key) : NULL;
    }
}

void python_slots_free(struct python_slots *slots) {
    VECTOR_EACH(slot, slots) {
        free(slot->name);
    }
    free(slots->items);
}

const struct python_slot *python_slots_find(const struct python_slots *slots, const char *name) {
    VECTOR_EACH(slot, slots) {
        if (slot->name != NULL && strcmp(slot->name, name) == 0) {
            return slot;
        }
    }
    return NULL;
}

uint64_t python_slot_place(const struct python *python, uint64_t frame, const struct python_slot *slot) {
    const uint64_t place = frame + python->layout->frame_slots + slot->index * sizeof frame;
    return slot->may_be_cell && python_kind_of(python, python_referent(python, place)) == PYTHON_CELL
               ? python_referent(python, place) + PYTHON_OBJECT_BODY
               : place;
}

struct python_entries python_frame_slots(const struct python *python, uint64_t frame) {
    struct python_slots slots = python_slots_read(python, python_frame_code(python, frame));
    struct python_entries entries = {0};
    VECTOR_EACH(slot, &slots) {
        VECTOR_PUSH(&entries,
                    (struct python_entry){.key = slot->key, .slot = python_slot_place(python, frame, slot)});
    }
    python_slots_free(&slots);
    return entries;
}

static uint64_t namespace_of(const struct python *python, uint64_t frame, const struct python_slots *slots) {
    return slots->is_function ? 0 : python_word(python, frame + python->layout->frame_namespace);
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
    struct python_slots slots = python_slots_read(python, python_frame_code(python, frame));
    if (which != PYTHON_ARGUMENTS) {
        add_namespace(python, namespace_of(python, frame, &slots), variables);
    }
    for (size_t index = 0; index < (which == PYTHON_ARGUMENTS ? slots.argument_count : slots.count);
         index++) {
        const struct python_slot *slot = &slots.items[index];
        const struct language_object object =
            python_object_in(python, python_slot_place(python, frame, slot));
        if (slot->key != 0 && object.address != 0) {
            named_objects_add(variables, python_text(python, slot->key), object);
        }
    }
    python_slots_free(&slots);
}

static uint64_t find_variable(const struct python *python, uint64_t frame, const struct python_slots *slots,
                              const char *name) {
    const struct python_slot *own = python_slots_find(slots, name);
    uint64_t slot = own != NULL ? python_slot_place(python, frame, own) : 0;
    const uint64_t namespace = namespace_of(python, frame, slots);
    /* A comprehension in a module has a slot that hides a global only while it is bound. */
    if (namespace != 0 && python_referent(python, slot) == 0) {
        slot = python_find_key(python, namespace, name);
    }
    const uint32_t outer[] = {python->layout->frame_globals, python->layout->frame_builtins};
    for (size_t index = 0; index < COUNT_OF(outer) && slot == 0; index++) {
        slot = python_find_key(python, python_word(python, frame + outer[index]), name);
    }
    return slot;
}

void python_frame_globals(const struct python *python, uint64_t frame, struct named_objects *variables) {
    add_namespace(python, python_word(python, frame + python->layout->frame_globals), variables);
}

uint64_t python_frame_find(const struct python *python, uint64_t frame, const char *name) {
    if (python->slots != NULL) {
        return find_variable(python, frame, python->slots, name);
    }
    struct python_slots slots = python_slots_read(python, python_frame_code(python, frame));
    python_slots_name(python, &slots);
    const uint64_t slot = find_variable(python, frame, &slots, name);
    python_slots_free(&slots);
    return slot;
}

uint64_t python_frame_stack(const struct python *python, uint64_t frame) {
    const struct python_entries slots = python_frame_slots(python, frame);
    free(slots.items);
    return frame + python->layout->frame_slots + slots.count * sizeof frame;
}
