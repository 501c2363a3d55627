#include "host/ask/python/loop.h"

#include "core/base/agent_opcodes.h"
#include "host/ask/engine/points.h"
#include "host/base/report.h"
#include "host/languages/python_objects.h"

#include <stdlib.h>
#include <string.h>

#define FEWEST_LESSONS 400
#define MOST_LESSONS 4000
#define CALLERS_SEEN 3

static bool add_hook(struct loop *loop, struct walk *walk, uint64_t pc, enum loop_hook_kind kind) {
    for (struct loop_hook *hook = loop->hooks; hook < loop->hooks + loop->hook_count; hook++) {
        if (hook->pc == pc) {
            hook->kind = kind > hook->kind ? kind : hook->kind;
            return true;
        }
    }
    struct loop_hook *hook = &loop->hooks[loop->hook_count++];
    *hook = (struct loop_hook){loop, kind, pc, 0};
    return hooks_add(&walk->tour.hooks, loop->group, pc, hook, &hook->id);
}

bool loop_open(struct loop *loop, struct walk *walk, struct code_group *group, const struct program *program,
               struct loop_needs needs) {
    struct python *python = &loop->python;
    *loop = (struct loop){.group = group, .needs = needs};
    memset(loop->may_hold_pointer, true, sizeof loop->may_hold_pointer);
    memset(loop->may_hold_frame, true, sizeof loop->may_hold_frame);
    bool is_fine = python_open(python, program, walk_code_of(group)) && python_find_handlers(python);
    for (size_t opcode = 0; is_fine && opcode < PYTHON_OPCODES; opcode++) {
        const char role = python->layout->roles[opcode];
        is_fine =
            role == ROLE_UNUSED || add_hook(loop, walk, python->handlers[opcode],
                                            role == ROLE_HIDDEN                           ? LOOP_COMPILED
                                            : role == ROLE_RESUME && needs.meets_all_code ? LOOP_RESUME
                                                                                          : LOOP_HANDLER);
    }
    /* 3.13 calls the optimiser even when it is off. */
    const uint64_t compiler =
        !is_fine ? 0
                 : python_symbol(python, python->layout->minor == 13 ? "_PyOptimizer_NewUOpOptimizer"
                                                                     : "_PyOptimizer_Optimize");
    return is_fine && (compiler == 0 || add_hook(loop, walk, compiler, LOOP_COMPILED)) &&
           add_hook(loop, walk,
                    python_word(python, python_symbol(python, "PyCode_Type") + PYTHON_TYPE_DEALLOCATE),
                    LOOP_FREE_CODE) &&
           (!needs.sees_exceptions ||
            add_hook(loop, walk, python_symbol(python, "PyTraceBack_Here"), LOOP_TRACEBACK)) &&
           (!needs.meets_all_code || python->layout->minor > 10 ||
            add_hook(loop, walk, python_symbol(python, "_PyEval_EvalFrameDefault"), LOOP_CALL));
}

static struct hook_key key_of_home(unsigned home) {
    return home < PYTHON_FIRST_STACK_HOME
               ? (struct hook_key){KEY_IS_SUM, (uint8_t)home, 0}
               : (struct hook_key){KEY_IS_IN_MEMORY, RSP, (int16_t)python_home_offset(home)};
}

/* Collects a home that is on the stack; and then `depth` links of a list that begins there. */
static void plan_chain(struct point_plan *plan, unsigned home, uint8_t link, unsigned depth) {
    static const uint8_t first_eight[] = AGENT_FIRST_EIGHT_REGISTERS;
    const struct hook_key key = key_of_home(home);
    const uint8_t *found = memchr(first_eight, key.base, sizeof first_eight);
    const uint8_t start[] = {OP_REGISTER, 0, (uint8_t)(found != NULL ? found - first_eight : key.base)};
    struct byte_buffer code = {0};
    byte_buffer_append(&code, start, sizeof start);
    for (unsigned index = key.kind != KEY_IS_IN_MEMORY; index <= depth; index++) {
        const unsigned offset = index == 0 ? (unsigned)key.offset : link;
        const uint8_t step[] = {OP_CONSTANT_16, (uint8_t)(offset >> 8), (uint8_t)offset, OP_ADD,
                                OP_TRACE_QUICK, sizeof(uint64_t),       OP_LOAD_64};
        byte_buffer_append(&code, step, sizeof step);
    }
    if (code.count > sizeof start) {
        VECTOR_PUSH(&code, OP_END);
        byte_buffer_append(&plan->hook.collection, &(uint32_t){(uint32_t)code.count}, sizeof(uint32_t));
        byte_buffer_append(&plan->hook.collection, code.items, code.count);
    }
    free(code.items);
}

static void plan_hook(const struct loop_hook *hook, struct hooks *hooks) {
    const struct loop *loop = hook->loop;
    const struct python_layout *layout = loop->python.layout;
    struct point_plan plan = {.hook = {.meets_keys = hook->kind == LOOP_RESUME || hook->kind == LOOP_CALL,
                                       .is_live = hook->kind >= LOOP_COMPILED}};
    if (hook->kind == LOOP_CALL) {
        plan.hook.key = (struct hook_key){KEY_IS_IN_MEMORY, RSI, (int16_t)layout->frame_code};
    } else if (hook->kind == LOOP_FREE_CODE) {
        plan.hook.key = (struct hook_key){KEY_IS_SUM, RDI, LOOP_FREEING_OFFSET};
    } else if (hook->kind < LOOP_COMPILED) {
        plan.hook.key = key_of_home(loop->pointer_home);
        plan.hook.frame = key_of_home(loop->frame_home);
        plan.hook.frame_code = (uint8_t)layout->frame_code;
        plan_chain(&plan, loop->pointer_home, 0, 0);
        plan_chain(&plan, loop->frame_home, (uint8_t)layout->frame_code, layout->minor == 10);
        plan_chain(&plan, loop->frame_home, (uint8_t)layout->frame_previous,
                   loop->needs.sees_callers ? CALLERS_SEEN : 0);
    }
    hooks_plan(hooks, hook->id, &plan.hook);
    free(plan.hook.collection.items);
}

/* Returns how many homes are as likely as the best. */
static unsigned count_homes(const bool holds[PYTHON_HOMES], unsigned *best) {
    unsigned count = 0;
    for (unsigned home = 0; home < PYTHON_HOMES; home++) {
        if (holds[home] && (count == 0 || python_home_doubt(home) < python_home_doubt(*best))) {
            *best = home;
            count = 0;
        }
        count += holds[home] && python_home_doubt(home) == python_home_doubt(*best);
    }
    return count;
}

/* A shim's instruction fits no home, and teaches nothing. */
static bool learn(struct loop *loop, const struct registers *registers) {
    const struct python *python = &loop->python;
    const uint64_t frame = python_thread_frame(python, python_thread(python, registers->value[FS_BASE]));
    bool holds_pointer[PYTHON_HOMES];
    bool holds_frame[PYTHON_HOMES];
    for (unsigned home = 0; home < PYTHON_HOMES; home++) {
        holds_pointer[home] = loop->may_hold_pointer[home] && home != RCX &&
                              python_unit_in_home(python, frame, registers, home) != PYTHON_STORED_UNIT;
        holds_frame[home] = loop->may_hold_frame[home] && python_home_value(python, registers, home) == frame;
    }
    const unsigned choices =
        count_homes(holds_pointer, &loop->pointer_home) * count_homes(holds_frame, &loop->frame_home);
    if (choices == 0) {
        return false;
    }
    memcpy(loop->may_hold_pointer, holds_pointer, sizeof holds_pointer);
    memcpy(loop->may_hold_frame, holds_frame, sizeof holds_frame);
    loop->has_learnt = ++loop->lessons >= (choices == 1 ? FEWEST_LESSONS : MOST_LESSONS);
    return true;
}

void loop_give_up(const struct loop *loop, struct walk *walk) {
    failure_note(
        "Reprise cannot follow the interpreter's loop in %s; use another build, or ask with --native",
        module_path(loop->python.code.module));
    walk_fail(walk, INQUIRY_BAD_QUESTION);
}

bool loop_tend(const struct loop_hook *hook, struct walk *walk, const struct registers *registers) {
    struct loop *loop = hook->loop;
    struct hooks *hooks = &walk->tour.hooks;
    if (hook->kind > LOOP_RESUME || loop->has_learnt) {
        if (!hooks_has_plan(hooks, hook->id)) {
            plan_hook(hook, hooks);
        }
        return true;
    }
    if (!learn(loop, registers)) {
        if (++loop->misses == FEWEST_LESSONS) {
            loop_give_up(loop, walk);
        }
        return false;
    }
    for (size_t index = 0; loop->has_learnt && index < loop->hook_count; index++) {
        if (loop->hooks[index].kind == LOOP_HANDLER) {
            hooks_sieve(hooks, loop->group, loop->hooks[index].pc, key_of_home(loop->pointer_home));
        }
    }
    return true;
}
