#include "guest/stub/python_recipes.h"

#include "guest/stub/python_values.h"
#include "guest/stub/taught.h"

/* From 3.14 a frame's references have them. */
#define TAGS 3UL

#define MOST_HIDDEN_FRAMES 8

/* Large values take longer to collect than it saves, and the hit may not even be wanted. */
#define MOST_RECIPE_BYTES (64 * KIB)

/* As python_frame_caller. */
static void collect_caller(struct collector *collector, uint64_t frame) {
    const struct python_offsets *offsets = collector->offsets;
    for (unsigned count = 0; count < MOST_HIDDEN_FRAMES; count++) {
        frame = collector_peek(collector, frame + offsets->frame_previous);
        if (frame == 0) {
            return;
        }
        collect_bytes(collector, frame, offsets->frame_slots);
        if ((offsets->frame_owner == 0 ||
             (uint8_t)collector_peek(collector, frame + offsets->frame_owner) < offsets->first_shim_owner) &&
            (offsets->minor < 13 || collector_peek(collector, frame + offsets->frame_globals) != 0)) {
            const uint64_t code = collector_peek(collector, frame + offsets->frame_code) & ~TAGS;
            collector->has_failed |= !taught_return(KEYS_HOOK, code + PYTHON_CALLER_OFFSET);
            return;
        }
    }
    collector->has_failed = true;
}

static uint64_t fetch(struct collector *collector, const struct python_step *step, uint64_t frame) {
    const struct python_offsets *offsets = collector->offsets;
    if (step->kind == STEP_CONSTANT) {
        return (uint64_t)step->number;
    }
    if (step->kind == STEP_SLOT || step->kind == STEP_CELL) {
        const uint64_t object =
            collect_word(collector, frame + offsets->frame_slots + (uint64_t)step->number * sizeof frame) &
            ~TAGS;
        return step->kind == STEP_CELL && collect_head(collector, object) == PYTHON_CELL
                   ? collector_peek(collector, object + PYTHON_OBJECT_BODY)
                   : object;
    }
    const uint64_t dict = collector_peek(
        collector, frame + (step->kind == STEP_GLOBAL ? offsets->frame_globals : offsets->frame_namespace));
    const uint64_t object = collect_item(collector, dict, (struct sought){&step->name, 0});
    collector->has_failed |= object == 0;
    return object;
}

static uint64_t look_within(struct collector *collector, const struct python_step *step, uint64_t object,
                            uint64_t key) {
    if (object == 0 || (step->kind == STEP_ITEM && key == 0)) {
        return 0;
    }
    if (step->kind == STEP_ATTRIBUTE) {
        collect_head(collector, object);
        object = collect_attribute(collector, object, &step->name);
        collect_head(collector, object);
        return object;
    }
    return step->kind == STEP_ITEM
               ? collect_item_by_object(collector, object, key)
               : collect_item(
                     collector, object,
                     (struct sought){step->kind == STEP_NAMED_ITEM ? &step->name : NULL, step->number});
}

static void take_steps(struct collector *collector, const struct python_recipe *recipe, uint64_t frame) {
    static uint64_t stack[PYTHON_RECIPE_DEPTH];
    uint64_t *top = stack;
    for (const struct python_step *step = recipe->steps;
         step < recipe->steps + recipe->step_count && !collector->has_failed; step++) {
        if (step->kind == STEP_STOP) {
            collector->has_failed = true;
        } else if (step->kind == STEP_CALLER) {
            collect_caller(collector, frame);
        } else if (step->kind < STEP_ATTRIBUTE) {
            *top++ = fetch(collector, step, frame);
        } else if (step->kind < STEP_LENGTH) {
            const uint64_t key = step->kind == STEP_ITEM ? *--top : 0;
            top[-1] = look_within(collector, step, top[-1], key);
        } else if (step->kind == STEP_LENGTH) {
            collect_head(collector, *--top);
        } else {
            (step->kind == STEP_VALUE ? collect_value : collect_every_item)(collector, *--top);
        }
    }
}

bool python_follow_recipe(uint64_t key, uint64_t frame, unsigned frame_code, uint8_t **end,
                          const uint8_t *limit) {
    static struct collector collector;
    collector.end = *end;
    collector.limit = limit - *end > (ptrdiff_t)MOST_RECIPE_BYTES ? *end + MOST_RECIPE_BYTES : limit;
    collector.has_failed = false;
    collector.checked_count = 0;
    key = python_recipe_key(key, collector_peek(&collector, frame + frame_code) & ~TAGS);
    const struct python_recipe *recipe = taught_lesson(key);
    if (recipe == NULL) {
        TABLES->wanted_lesson = key;
        return false;
    }
    collector.offsets = &recipe->offsets;
    collect_bytes(&collector, frame, recipe->offsets.frame_slots);
    take_steps(&collector, recipe, frame);
    *end = collector.end;
    return !collector.has_failed;
}
