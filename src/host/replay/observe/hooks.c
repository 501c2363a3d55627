#include "host/replay/observe/hooks.h"

#include "host/base/report.h"
#include "host/translate/translator.h"

#include <stdlib.h>
#include <string.h>

void hooks_free(struct hooks *hooks) {
    VECTOR_EACH(group, &hooks->groups) {
        free((*group)->hooks.items);
        free(*group);
    }
    free(hooks->groups.items);
    free(hooks->by_region.items);
    free(hooks->data.items);
}

static struct code_group *find_group(struct hooks *hooks, const struct code_group *wanted) {
    const struct mapping *mapping = &wanted->mapping;
    for (size_t index = hooks->groups.count; index-- > 0;) {
        struct code_group *group = hooks->groups.items[index];
        if (memcmp(&group->file, &wanted->file, sizeof group->file) == 0 &&
            group->mapping.start - group->mapping.offset == mapping->start - mapping->offset) {
            return group;
        }
    }
    struct code_group *group = heap_copy(wanted, sizeof *wanted);
    VECTOR_PUSH(&hooks->groups, group);
    hooks->meet(hooks->context, group);
    return group;
}

struct code_group *hooks_group_at(struct hooks *hooks, uint32_t region, uint64_t pc) {
    if (region < hooks->by_region.count && hooks->by_region.items[region] != NULL) {
        return hooks->by_region.items[region];
    }
    const struct trace *trace = hooks->replica->common->trace;
    const struct mapping *mapping = address_map_find(&hooks->replica->map, pc);
    struct code_group wanted = {0};
    if (mapping != NULL && mapping->kind == MAPPING_FILE && mapping->id - 1 < trace->files.count) {
        wanted = (struct code_group){.mapping = *mapping,
                                     .file = trace->files.items[mapping->id - 1].record->hash};
    }
    struct code_group *group = find_group(hooks, &wanted);
    while (hooks->by_region.count <= region) {
        VECTOR_PUSH(&hooks->by_region, NULL);
    }
    hooks->by_region.items[region] = region == VOLATILE_REGION ? NULL : group;
    return group;
}

static int compare_places(const void *left, const void *right) {
    const struct hook_place *a = left;
    const struct hook_place *b = right;
    return (a->pc > b->pc) - (a->pc < b->pc);
}

/* The index of the first that is not before `pc`. */
static size_t place_of(struct code_group *group, uint64_t pc) {
    if (!group->is_sorted && group->hooks.count > 0) {
        qsort(group->hooks.items, group->hooks.count, sizeof *group->hooks.items, compare_places);
    }
    group->is_sorted = true;
    size_t low = 0;
    for (size_t high = group->hooks.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (group->hooks.items[middle].pc < pc) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct hook_place hooks_next(struct hooks *hooks, uint32_t region, uint64_t pc) {
    struct code_group *group = hooks_group_at(hooks, region, pc);
    const size_t place = place_of(group, pc);
    group->is_translated = true;
    return place < group->hooks.count ? group->hooks.items[place] : (struct hook_place){.pc = UINT64_MAX};
}

bool hooks_add(struct hooks *hooks, struct code_group *group, uint64_t pc, void *data, uint32_t *id) {
    if (hooks->data.count == WATCH_HOOK) {
        VECTOR_PUSH(&hooks->data, NULL);
    }
    if (hooks->data.count == MAX_HOOKS) {
        return failure(
            "the question needs hooks at more than the limit of %u addresses; ask about fewer functions",
            MAX_HOOKS);
    }
    const struct hook_place added = {.pc = pc, .id = (uint32_t)hooks->data.count};
    *id = added.id;
    VECTOR_PUSH(&hooks->data, data);
    const size_t place = group->is_translated ? place_of(group, pc) : group->hooks.count;
    struct hook_place *places = VECTOR_RESERVE(&group->hooks, group->hooks.count + 1);
    memmove(places + place + 1, places + place, (group->hooks.count++ - place) * sizeof *places);
    places[place] = added;
    group->is_sorted = group->is_translated;
    if (group->is_translated) {
        translator_renew(hooks->translator, pc);
        hooks->is_renewed = true;
    }
    return true;
}

bool hooks_has_plan(const struct hooks *hooks, uint32_t id) {
    return hooks->channel->hooks.hooks[id].layout == hooks->layout;
}

/* When the room for code runs out every plan is forgotten, and each is made again at its next hit. */
void hooks_plan(struct hooks *hooks, uint32_t id, const struct hook_plan *plan) {
    struct hook_tables *tables = &hooks->channel->hooks;
    const size_t size = plan->conditions.count + plan->collection.count;
    if (size > HOOK_CODE_BYTES) {
        tables->hooks[id].layout = 0;
        return;
    }
    if (size > HOOK_CODE_BYTES - hooks->code_used) {
        for (size_t index = 0; index <= hooks->data.count && index < MAX_HOOKS; index++) {
            tables->hooks[index].layout = 0;
        }
        hooks->code_used = 0;
    }
    tables->hooks[id] = (struct channel_hook){plan->key,
                                              plan->frame,
                                              plan->frame_code,
                                              plan->meets_keys,
                                              hooks->layout,
                                              (uint32_t)hooks->code_used,
                                              (uint32_t)plan->conditions.count,
                                              (uint32_t)plan->collection.count,
                                              (uint16_t)min_u64(plan->frame_count, MOST_LOGGED_FRAMES),
                                              plan->wants_vectors,
                                              plan->wants_known_return,
                                              plan->is_live,
                                              tables->hooks[id].is_off};
    const struct byte_buffer *parts[] = {&plan->conditions, &plan->collection};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        if (parts[index]->count > 0) {
            memcpy(tables->code + hooks->code_used, parts[index]->items, parts[index]->count);
            hooks->code_used += parts[index]->count;
        }
    }
}

void hooks_plan_syscall(struct hooks *hooks, uint32_t number, const struct syscall_capture *capture) {
    hooks->channel->hooks.syscalls[number] = *capture;
}

void hooks_forget_plan(struct hooks *hooks, uint32_t id) {
    hooks->channel->hooks.hooks[id].layout = 0;
}

void hooks_teach_rule(struct hooks *hooks, struct stack_rule rule) {
    struct stack_rule *rules = hooks->channel->hooks.rules;
    struct stack_rule *slot = &rules[taught_slot(rule.pc, 0, hooks->next_way++ % TAUGHT_WAYS)];
    for (unsigned way = TAUGHT_WAYS; way-- > 0;) {
        struct stack_rule *other = &rules[taught_slot(rule.pc, 0, way)];
        slot = other->layout == 0 || (other->pc == rule.pc && other->layout == hooks->layout) ? other : slot;
    }
    *slot = rule;
    slot->layout = hooks->layout;
}

void hooks_teach_return(struct hooks *hooks, uint32_t id, uint64_t address) {
    const struct known_return known = {address, id, hooks->layout};
    struct known_return *returns = hooks->channel->hooks.returns;
    struct known_return *slot = &returns[taught_slot(address, id, hooks->next_way++ % TAUGHT_WAYS)];
    for (unsigned way = TAUGHT_WAYS; way-- > 0;) {
        struct known_return *other = &returns[taught_slot(address, id, way)];
        slot = other->layout == 0 || memcmp(other, &known, sizeof known) == 0 ? other : slot;
    }
    *slot = known;
}

void hooks_mark_key(struct hooks *hooks, uint64_t key, enum key_mark mark, bool is_for_sieve) {
    struct hook_tables *tables = &hooks->channel->hooks;
    tables->marks[key % MARK_SLOTS] = (uint8_t)max_u64(tables->marks[key % MARK_SLOTS], mark);
    tables->sieve[key % SIEVE_SLOTS] |= is_for_sieve;
}

void hooks_know_key(struct hooks *hooks, uint64_t key) {
    hooks_teach_return(hooks, KEYS_HOOK, key);
}

void hooks_forget_key(struct hooks *hooks, uint64_t key) {
    for (unsigned way = 0; way < TAUGHT_WAYS; way++) {
        struct known_return *known = &hooks->channel->hooks.returns[taught_slot(key, KEYS_HOOK, way)];
        if (known->address == key && known->hook == KEYS_HOOK) {
            known->layout = 0;
        }
    }
}

void hooks_teach_lesson(struct hooks *hooks, uint64_t key, const struct byte_buffer *lesson) {
    struct hook_tables *tables = &hooks->channel->hooks;
    const size_t size = align_up(lesson->count, sizeof(uint64_t));
    hooks_forget_lesson(hooks, key);
    if (size > LESSON_BYTES) {
        return;
    }
    if (size > LESSON_BYTES - hooks->lesson_bytes_used) {
        memset(tables->lessons, 0, sizeof tables->lessons);
        hooks->lesson_bytes_used = 0;
    }
    struct taught_lesson *slot = &tables->lessons[taught_slot(key, 0, hooks->next_way++ % TAUGHT_WAYS)];
    for (unsigned way = TAUGHT_WAYS; way-- > 0;) {
        struct taught_lesson *other = &tables->lessons[taught_slot(key, 0, way)];
        slot = other->layout == 0 ? other : slot;
    }
    *slot = (struct taught_lesson){key, hooks->layout, (uint32_t)hooks->lesson_bytes_used};
    memcpy(tables->lesson_bytes + hooks->lesson_bytes_used, lesson->items, lesson->count);
    hooks->lesson_bytes_used += size;
}

void hooks_forget_lesson(struct hooks *hooks, uint64_t key) {
    for (unsigned way = 0; way < TAUGHT_WAYS; way++) {
        struct taught_lesson *lesson = &hooks->channel->hooks.lessons[taught_slot(key, 0, way)];
        if (lesson->key == key) {
            lesson->layout = 0;
        }
    }
}

uint64_t hooks_take_wanted_lesson(struct hooks *hooks) {
    const uint64_t key = CHANNEL_READ_ONCE(hooks->channel->hooks.wanted_lesson);
    hooks->channel->hooks.wanted_lesson = 0;
    return key;
}

void hooks_sieve(struct hooks *hooks, struct code_group *group, uint64_t pc, struct hook_key key) {
    const size_t place = place_of(group, pc);
    group->hooks.items[place].sieved_by = key;
    translator_renew(hooks->translator, pc);
    hooks->is_renewed = true;
}

void hooks_turn_off(struct hooks *hooks, uint32_t id) {
    hooks->channel->hooks.hooks[id].is_off = true;
}
