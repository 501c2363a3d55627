#include "guest/recorder/policy/targets.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/breakpoints.h"
#include "guest/recorder/policy/mix.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/signals/stepping.h"
#include "guest/recorder/turns/events.h"

struct target {
    uint64_t address; /* 0 until it is set */
    uint64_t due;     /* 0 until the program has made enough threads */
    uint32_t visits;
    bool is_missing; /* its file was not mapped at the last look */
};

/* A thread's way past a breakpoint. */
struct passage {
    uint64_t pc; /* 0 if it is at none */
    bool is_lifted;
    /* A split instruction runs natively, on memory that has been given back the value that it loaded. */
    uint8_t size; /* or 0 */
    bool is_stale;
    uint64_t address;
    uint64_t loaded;
    uint64_t latest;
};

THREAD_PART(struct passage, passage_of);
THREAD_PART_STORAGE(passage_of);

static struct target targets[MAX_AIMS];

static bool is_due(uint32_t index, uint32_t thread_count, uint64_t now) {
    struct target *target = &targets[index];
    if (target->due == 0 && thread_count >= PLAN->aims[index].after_threads) {
        target->due = now + PLAN->aims[index].delay;
    }
    return target->address == 0 && !target->is_missing && target->due != 0 && now >= target->due;
}

bool targets_are_due(uint32_t thread_count, uint64_t now) {
    bool is_any_due = false;
    for (uint32_t index = 0; index < PLAN->aim_count; index++) {
        is_any_due |= is_due(index, thread_count, now);
    }
    return is_any_due;
}

static uint64_t address_of(uint32_t index) {
    const uint64_t offset = PLAN->aims[index].offset;
    FOR_EACH_MAPPING(mapping, &mappings, 0, UINT64_MAX) {
        if (mapping->id == TABLES->aimed_files[index] &&
            offset - mapping->offset < mapping->end - mapping->start &&
            breakpoints_code_at(mapping->start) != NULL) {
            return mapping->start + (offset - mapping->offset);
        }
    }
    return 0;
}

void targets_plant(uint32_t thread_count, uint64_t now) {
    for (uint32_t index = 0; index < PLAN->aim_count; index++) {
        if (is_due(index, thread_count, now)) {
            targets[index].address = address_of(index);
            targets[index].is_missing = targets[index].address == 0;
            breakpoints_add(targets[index].address);
        }
    }
}

void targets_look_again(void) {
    for (uint32_t index = 0; index < PLAN->aim_count; index++) {
        targets[index].is_missing = false;
    }
}

/* On one core nothing comes between an instruction's load and its store, and a program may count on that. */
static bool has_several_cores(void) {
    int cores = 0;
    struct cpu_mask mask;
    affinity_read(&mask);
    for (size_t word = 0; word < COUNT_OF(mask.bits); word++) {
        cores += __builtin_popcountl(mask.bits[word]);
    }
    return cores > 1 && TABLES->shown_cores != 1;
}

static void load(struct passage *passage, const struct aim_operand *operand) {
    const uint64_t *registers = thread_current()->registers.value;
    passage->address = (uint64_t)operand->displacement +
                       (operand->base == REGISTER_COUNT ? 0 : registers[operand->base]) +
                       (operand->index == REGISTER_COUNT ? 0 : registers[operand->index] * operand->scale);
    if (has_several_cores() && user_read(&passage->loaded, passage->address, operand->size)) {
        passage->size = operand->size;
    }
}

uint16_t targets_arrive(void) {
    struct thread *thread = thread_current();
    const uint64_t pc = thread->registers.value[RIP];
    for (uint32_t index = 0; index < PLAN->aim_count; index++) {
        const struct aim *aim = &PLAN->aims[index];
        if (targets[index].address == pc && targets[index].visits++ < aim->most_visits) {
            *passage_of(thread) = (struct passage){.pc = pc};
            if (aim->operand.size != 0) {
                load(passage_of(thread), &aim->operand);
            }
            return (uint16_t)index;
        }
    }
    return NO_AIM;
}

static bool store(const struct passage *passage, const uint64_t *value) {
    event_begin(STOP_HERE, 0);
    const bool is_stored = event_store(passage->address, value, passage->size);
    event_commit();
    return is_stored;
}

/* The next to arrive will remove the breakpoint. */
static void give_up(uint64_t pc) {
    for (uint32_t index = 0; index < PLAN->aim_count; index++) {
        if (targets[index].address == pc) {
            targets[index].visits = PLAN->aims[index].most_visits;
        }
    }
}

/* The breakpoint stays in the trace all the while, since replay runs the instruction that it hides. */
void targets_pass(void) {
    struct thread *thread = thread_current();
    struct passage *passage = passage_of(thread);
    if (passage->pc == 0 || passage->pc != thread->registers.value[RIP]) {
        passage->pc = 0; /* if it has gone into a signal handler, it will arrive again */
        return;
    }
    passage->is_lifted = breakpoints_lift(passage->pc);
    if (!passage->is_lifted || !stepping_is_possible()) {
        targets_settle();
        give_up(passage->pc);
        passage->pc = 0;
        return;
    }
    if (passage->size != 0 && thread->is_at_event &&
        user_read(&passage->latest, passage->address, passage->size) && passage->latest != passage->loaded) {
        passage->is_stale = store(passage, &passage->loaded);
    }
    stepping_take_step();
}

void targets_settle(void) {
    struct thread *thread = thread_current();
    struct passage *passage = passage_of(thread);
    const bool has_run = passage->pc != thread->registers.value[RIP];
    if (passage->is_lifted) {
        breakpoints_put_back(passage->pc);
    }
    if (passage->is_stale && !has_run) {
        store(passage, &passage->latest); /* no other thread may see the old value */
    }
    passage->is_lifted = passage->is_stale = false;
    passage->pc = has_run ? 0 : passage->pc;
}
