#include "host/ask/engine/call_tracker.h"

#include "host/ask/engine/branches.h"
#include "host/symbols/tables.h"

#include <stdlib.h>
#include <string.h>

/* A search for a call goes no deeper than this among those of other stacks. */
#define DEEPEST_SEARCH 4096

enum { RANK_RETURN, RANK_EXIT, RANK_ENTRY, RANK_LOOP };

struct thread_calls {
    uint64_t key; /* the observed thread's address */
    VECTOR(struct tracked_call) calls;
    const struct tracked_function *looping; /* the thread is branching back to its start */
    bool is_throwing;
};

struct call_tracker {
    struct pool pool;
    struct table threads;
    struct thread_calls *last;
};

/* The data of a point that calls return to. */
struct return_site {
    VECTOR(struct tracked_function *) callees;
    bool is_landing; /* setjmp returns here, and so may a longjmp */
};

struct loop_site {
    const struct tracked_function *function;
    uint8_t condition;
};

static struct call_tracker *tracker_of(struct walk *walk) {
    return walk->tracker = walk->tracker != NULL ? walk->tracker : heap_allocate(sizeof *walk->tracker);
}

static struct thread_calls *calls_of(struct walk *walk, const struct observed_thread *thread) {
    struct call_tracker *tracker = tracker_of(walk);
    if (tracker->last == NULL || tracker->last->key != as_address(thread)) {
        tracker->last = table_find_number(&tracker->threads, as_address(thread));
    }
    if (tracker->last == NULL) {
        tracker->last = pool_allocate(&tracker->pool, sizeof *tracker->last);
        tracker->last->key = as_address(thread);
        table_put_numbered(&tracker->threads, tracker->last);
    }
    return tracker->last;
}

static struct thread_calls *present_calls(struct walk *walk) {
    return calls_of(walk, walk_position(walk)->thread);
}

const struct tracked_call *call_tracker_calls(struct walk *walk, size_t *count) {
    *count = present_calls(walk)->calls.count;
    return present_calls(walk)->calls.items;
}

static void end_call(struct walk *walk, struct thread_calls *thread, size_t index,
                     const struct sighting *sighting) {
    struct tracked_call *place = &thread->calls.items[index];
    const struct tracked_call call = *place;
    memmove(place, place + 1, (--thread->calls.count - index) * sizeof call);
    call.function->kind->leave(walk, &call, sighting);
}

/* The thread has come down from an exception or a longjmp, with this stack pointer. */
static void land(struct walk *walk, uint64_t stack_pointer) {
    struct thread_calls *thread = present_calls(walk);
    for (size_t index = thread->calls.count; index-- > 0;) {
        struct tracked_call *call = &thread->calls.items[index];
        if (call->may_be_gone && call->cfa <= stack_pointer) {
            end_call(walk, thread, index, NULL);
        } else {
            call->may_be_gone = false;
        }
    }
    thread->is_throwing = false;
}

static void plan_return(struct walk *walk, struct point *point, struct point_plan *plan) {
    const struct return_site *site = point->data;
    VECTOR_EACH(callee, &site->callees) {
        if ((*callee)->kind->plan_return != NULL) {
            (*callee)->kind->plan_return(walk, *callee, plan);
        }
    }
}

/* What was inlined into the callee, and has not been seen to end, ends with it. */
static void hit_return(struct walk *walk, struct point *point, const struct sighting *sighting) {
    struct thread_calls *thread = present_calls(walk);
    const uint64_t stack_pointer = sighting->frame.registers.value[RSP];
    if (((const struct return_site *)point->data)->is_landing) {
        land(walk, stack_pointer);
    }
    bool has_matched = false;
    for (size_t index = thread->calls.count, left = DEEPEST_SEARCH; index-- > 0 && left-- > 0;) {
        const struct tracked_call *call = &thread->calls.items[index];
        if (call->cfa == stack_pointer && call->return_address == point->address) {
            has_matched = true;
            end_call(walk, thread, index, call->may_be_gone && thread->is_throwing ? NULL : sighting);
        } else if (has_matched) {
            return;
        }
    }
}

static void close_return(struct point *point) {
    free(((struct return_site *)point->data)->callees.items);
}

static const struct point_kind return_kind = {RANK_RETURN, plan_return, hit_return, close_return};

static struct return_site *await_return(struct walk *walk, struct tracked_function *function,
                                        const struct sighting *sighting) {
    struct hooks *hooks = &walk->tour.hooks;
    const uint64_t address = sighting->return_address;
    struct code_group *group = hooks_group_at(hooks, VOLATILE_REGION, address);
    struct point *point = points_find(walk, group, address, &return_kind, NULL);
    if (point == NULL &&
        (point = points_add(walk, group, address, &return_kind,
                            pool_allocate(&tracker_of(walk)->pool, sizeof(struct return_site)))) == NULL) {
        return NULL;
    }
    struct return_site *site = point->data;
    bool is_known = false;
    VECTOR_EACH(callee, &site->callees) {
        is_known |= *callee == function;
    }
    if (!is_known) {
        VECTOR_PUSH(&site->callees, function);
        points_plan_again(walk, point);
    }
    hooks_teach_return(hooks, sighting->hit->hook, address);
    return site;
}

static bool awaits_return(const struct tracked_function *function) {
    return function->kind->leave != NULL && !function->code.is_inlined && !function->code.never_returns;
}

static void plan_entry(struct walk *walk, struct point *point, struct point_plan *plan) {
    struct tracked_function *function = point->data;
    if (function->kind->plan != NULL) {
        function->kind->plan(walk, function, plan);
    }
    plan->condition = function->has_loops ? NULL : plan->condition;
    plan->hook.wants_known_return |= awaits_return(function);
    point_plan_frames(plan, function->kind->leave != NULL);
}

/* Ends the calls that a new one shows to be over. */
static void displace(struct walk *walk, struct thread_calls *thread, const struct tracked_call *new) {
    for (size_t index = thread->calls.count; index-- > 0 && thread->calls.items[index].cfa <= new->cfa;) {
        const struct tracked_call *old = &thread->calls.items[index];
        const bool is_in_same_frame = old->cfa == new->cfa && old->return_address == new->return_address;
        if (is_in_same_frame ? (old->function == new->function &&new->function->code.is_inlined) ||
                                   (old->may_be_gone && !new->function->code.is_inlined)
                             : old->cfa == new->cfa || old->may_be_gone) {
            end_call(walk, thread, index, NULL);
        }
    }
}

static void hit_entry(struct walk *walk, struct point *point, const struct sighting *sighting) {
    struct tracked_function *function = point->data;
    struct thread_calls *thread = present_calls(walk);
    if (sighting->hit->is_live && awaits_return(function) && sighting->return_address != 0) {
        await_return(walk, function, sighting);
    }
    if (thread->looping == function) {
        thread->looping = NULL;
        return;
    }
    struct tracked_call call = {function, sighting->cfa, .return_address = sighting->return_address};
    if (function->kind->leave != NULL) {
        displace(walk, thread, &call);
    }
    if (!function->kind->enter(walk, &call, sighting) || function->kind->leave == NULL) {
        return;
    }
    VECTOR_PUSH(&thread->calls, call);
    if (function->code.never_returns) {
        end_call(walk, thread, thread->calls.count - 1, NULL);
    }
}

static void close_entry(struct point *point) {
    struct tracked_function *function = point->data;
    if (function->kind->close != NULL) {
        function->kind->close(function);
    }
}

static const struct point_kind entry_kind = {RANK_ENTRY, plan_entry, hit_entry, close_entry};

static void hit_loop(struct walk *walk, struct point *point, const struct sighting *sighting) {
    const struct loop_site *site = point->data;
    if (branch_is_taken(site->condition, sighting->frame.registers.value[RFLAGS])) {
        present_calls(walk)->looping = site->function;
    }
}

static void plan_exit(struct walk *walk, struct point *point, struct point_plan *plan) {
    (void)walk, (void)point;
    point_plan_frames(plan, 1);
}

static void hit_exit(struct walk *walk, struct point *point, const struct sighting *sighting) {
    struct thread_calls *thread = present_calls(walk);
    for (size_t index = thread->calls.count;
         index-- > 0 && thread->calls.items[index].cfa <= sighting->cfa;) {
        if (thread->calls.items[index].function == point->data &&
            thread->calls.items[index].cfa == sighting->cfa) {
            end_call(walk, thread, index, sighting);
            return;
        }
    }
}

static const struct point_kind loop_kind = {RANK_LOOP, .hit = hit_loop};
static const struct point_kind exit_kind = {RANK_EXIT, plan_exit, .hit = hit_exit};

/* A copy that has no instruction of its own at its start may be over at once. */
static const struct point_kind instant_exit_kind = {RANK_LOOP, plan_exit, .hit = hit_exit};

void call_tracker_add(struct walk *walk, struct code_group *group, const struct code_point *code,
                      const struct call_kind *kind, void *data) {
    struct pool *pool = &tracker_of(walk)->pool;
    const uint64_t bias = walk_code_of(group).bias;
    const uint64_t head = bias + (kind->is_seen_at_entry ? code->offset : code->body);
    const struct program program = walk_program(walk);
    struct branches branches = branches_of(&program, bias, code, head);
    struct tracked_function *function = pool_allocate(pool, sizeof *function);
    *function = (struct tracked_function){kind, *code, points_add(walk, group, head, &entry_kind, function),
                                          data, branches.loops.count > 0};
    VECTOR_EACH(loop, &branches.loops) {
        struct loop_site *site = pool_allocate(pool, sizeof *site);
        *site = (struct loop_site){function, loop->condition};
        points_add(walk, group, loop->address, &loop_kind, site);
    }
    if (code->is_inlined && branches.exits.count == 0) {
        VECTOR_PUSH(&branches.exits, head);
    }
    for (size_t index = 0; kind->leave != NULL && index < branches.exits.count; index++) {
        const uint64_t exit = branches.exits.items[index];
        points_add(walk, group, exit,
                   exit == head && branches.exits.count == 1 ? &instant_exit_kind : &exit_kind, function);
    }
    free(branches.loops.items);
    free(branches.exits.items);
}

static bool find_function(const struct code_group *group, const char *name, struct symbol *symbol) {
    struct module *module = walk_code_of(group).module;
    return module != NULL && places_find_symbol(module, name, symbol) && symbol->is_function &&
           !symbol->is_indirect;
}

static bool add_once(struct walk *walk, struct code_group *group, struct symbol symbol,
                     const struct call_kind *kind, void *data) {
    const uint64_t address = walk_code_of(group).bias + symbol.offset;
    for (const struct point *alias = NULL;
         (alias = points_find(walk, group, address, &entry_kind, alias)) != NULL;) {
        if (((const struct tracked_function *)alias->data)->kind == kind) {
            return false;
        }
    }
    const struct code_point code = {
        .offset = symbol.offset, .body = symbol.offset, .end = symbol.offset + symbol.size};
    call_tracker_add(walk, group, &code, kind, data);
    return true;
}

bool call_tracker_add_symbol(struct walk *walk, struct code_group *group, const char *name,
                             const struct call_kind *kind, void *data) {
    struct symbol symbol;
    return find_function(group, name, &symbol) && add_once(walk, group, symbol, kind, data);
}

bool call_tracker_add_address(struct walk *walk, struct code_group *group, uint64_t address,
                              const struct call_kind *kind, void *data) {
    return add_once(walk, group, (struct symbol){.offset = address - walk_code_of(group).bias}, kind, data);
}

static bool enter_unwinder(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    (void)sighting;
    struct thread_calls *thread = present_calls(walk);
    VECTOR_EACH(other, &thread->calls) {
        other->may_be_gone = true;
    }
    thread->is_throwing = call->function->data != NULL;
    return false;
}

static bool enter_catch(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    (void)call;
    land(walk, sighting->frame.registers.value[RSP] + sizeof(uint64_t));
    return false;
}

static void plan_setjmp(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    (void)walk, (void)function;
    point_plan_frames(plan, 1);
    plan->hook.wants_known_return = true;
}

static bool enter_setjmp(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    struct return_site *site = sighting->hit->is_live && sighting->return_address != 0
                                   ? await_return(walk, call->function, sighting)
                                   : NULL;
    if (site != NULL) {
        site->is_landing = true;
    }
    return false;
}

void call_tracker_meet_code(struct walk *walk, struct code_group *group) {
    static const struct call_kind unwinder = {.is_seen_at_entry = true, .enter = enter_unwinder};
    static const struct call_kind catcher = {.is_seen_at_entry = true, .enter = enter_catch};
    static const struct call_kind marker = {
        .is_seen_at_entry = true, .plan = plan_setjmp, .enter = enter_setjmp};
    static const struct {
        const char *name;
        const struct call_kind *kind;
        bool throws;
    } functions[] = {
        {"_Unwind_RaiseException", &unwinder, true},
        {"_Unwind_ForcedUnwind", &unwinder, true},
        {"_Unwind_Resume", &unwinder, true},
        {"longjmp", &unwinder, false},
        {"_longjmp", &unwinder, false},
        {"siglongjmp", &unwinder, false},
        {"__longjmp_chk", &unwinder, false},
        {"__cxa_begin_catch", &catcher, false},
        {"__rust_panic_cleanup", &catcher, false},
        {"setjmp", &marker, false},
        {"_setjmp", &marker, false},
        {"__sigsetjmp", &marker, false},
        {"sigsetjmp", &marker, false},
    };
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        call_tracker_add_symbol(walk, group, functions[index].name, functions[index].kind,
                                functions[index].throws ? walk : NULL);
    }
}

void call_tracker_end_thread(void *context, struct observed_thread *thread) {
    struct thread_calls *calls = calls_of(context, thread);
    while (calls->calls.count > 0) {
        end_call(context, calls, calls->calls.count - 1, NULL);
    }
    free(calls->calls.items);
    *calls = (struct thread_calls){.key = calls->key};
}

void call_tracker_close(struct walk *walk) {
    struct call_tracker *tracker = tracker_of(walk);
    points_close(walk);
    table_free(&tracker->threads);
    pool_free(&tracker->pool);
    free(tracker);
    walk->tracker = NULL;
}
