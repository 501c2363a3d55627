#include "host/aim/study.h"

#include "core/base/random.h"
#include "core/base/sys.h"
#include "host/aim/code.h"
#include "host/aim/summary.h"
#include "host/replay/selection.h"

#define SPACE_SHIFT 47

/* An address space. */
struct studied_space {
    uint32_t thread_count; /* that its program has made */
    uint64_t start_time;   /* of the first */
};

struct studied_thread {
    uint64_t tid;
    struct actor *actor; /* NULL if there are too many */
    struct studied_space *space;
    uint64_t handle; /* its pthread_t, or 0 */
    bool has_ended;
    bool is_joined;
    uint64_t awaited;             /* the handle of a thread that it is joining, or 0 */
    const struct site *blocks[2]; /* its latest, and the one before */
    struct site *call;            /* the block from which the program has called a library, or NULL */
    bool is_call_simple;          /* so far it is like memcpy: it has made no call, and kept no state */
    bool is_call_visited;         /* it has been counted */
};

struct study {
    struct tour tour;
    struct studied_code code;
    struct conflicts conflicts;
    struct lesson *lesson;
    uint64_t deadline;
    struct table threads; /* by tid */
    VECTOR(struct studied_thread *) all_threads;
    struct studied_space *spaces; /* for each stream */
};

static struct studied_thread *add_thread(struct study *study, uint32_t tid, struct actor *parent,
                                         uint32_t number) {
    struct studied_thread *thread = pool_allocate(&study->code.pool, sizeof *thread);
    thread->tid = tid;
    thread->actor = conflicts_add_actor(&study->conflicts, parent, number);
    study->tour.is_over |= thread->actor == NULL;
    table_put_numbered(&study->threads, thread);
    return VECTOR_PUSH(&study->all_threads, thread);
}

static struct studied_thread *meet_thread(struct study *study, struct observed_thread *observed) {
    const struct trace *trace = study->code.trace;
    struct studied_thread *thread = table_find_number(&study->threads, observed->tid);
    if (thread == NULL || thread->space != NULL) {
        thread = add_thread(study, observed->tid, NULL, 0);
    }
    const struct trace_stream *stream = trace_find_stream(trace, observed->stream);
    thread->space = &study->spaces[stream - trace->streams.items];
    if (stream->image == NULL && thread->space->thread_count == 0 && thread->actor != NULL) {
        thread->space->thread_count = thread->actor->number;
    }
    return observed->data = thread;
}

static struct studied_thread *present_thread(struct study *study) {
    struct observed_thread *observed = study->tour.position.thread;
    return observed->data != NULL ? observed->data : meet_thread(study, observed);
}

/* The present thread, if what it does now could conflict with anything; or NULL. */
static struct studied_thread *acting_thread(struct study *study) {
    struct studied_thread *thread = present_thread(study);
    if (thread->space->thread_count == 0 || thread->actor == NULL) {
        return NULL;
    }
    return thread;
}

/* Tells private memory from that of other spaces, and gives shared memory one address in all. */
static uint64_t whole_address(const struct study *study, const struct studied_thread *thread,
                              uint64_t address) {
    const struct mapping *mapping = study->code.trace->streams.count == 1
                                        ? NULL
                                        : address_map_find(&study->tour.position.replica->map, address);
    if (mapping != NULL && mapping->kind == MAPPING_OBJECT) {
        return ((2UL * mapping->id + 1) << SPACE_SHIFT) + mapping->offset + (address - mapping->start);
    }
    return (2 * (uint64_t)(thread->space - study->spaces) << SPACE_SHIFT) + address;
}

static void meet_code(void *context, struct code_group *group) {
    struct study *study = context;
    code_meet(&study->code, &study->tour.hooks, group);
}

static bool meet_site(void *context, struct site *site) {
    (void)context;
    return code_owner_of(site->group) != OWNER_NONE && !site->code.is_push_or_pop;
}

static void see_block(void *context, struct site *site, uint32_t stack_pointer) {
    (void)stack_pointer;
    struct studied_thread *thread = present_thread(context);
    const struct site *last = thread->blocks[0];
    const enum code_owner owner = code_owner_of(site->group);
    if (owner == OWNER_PROGRAM && site->code.kind == SITE_CALLING_BLOCK) {
        thread->call = site;
        thread->is_call_simple = true;
        thread->is_call_visited = false;
    } else if (owner == OWNER_PROGRAM && (site->code.kind == SITE_RETURNING_BLOCK ||
                                          (last != NULL && code_owner_of(last->group) != OWNER_PROGRAM))) {
        thread->call = NULL;
    } else if (owner == OWNER_RUNTIME && site->code.kind == SITE_CALLING_BLOCK) {
        thread->is_call_simple = false;
    }
    thread->blocks[1] = last;
    thread->blocks[0] = site;
}

static struct candidate *visit_call(struct study *study, struct studied_thread *thread, uint64_t address) {
    struct candidate *candidate = thread->call == NULL ? NULL : code_candidate(&study->code, thread->call);
    if (candidate != NULL && !thread->is_call_visited) {
        thread->is_call_visited = true;
        conflicts_visit(&study->conflicts, thread->actor, candidate, address);
    }
    return candidate;
}

static void see_access(void *context, struct site *site, uint64_t address, uint64_t size) {
    struct study *study = context;
    struct studied_thread *thread = acting_thread(study);
    const bool is_own = code_owner_of(site->group) == OWNER_PROGRAM;
    if (thread != NULL && !is_own && (site->code.is_atomic || (site->code.access & ACCESS_THROUGH_FS))) {
        thread->is_call_simple = false;
    }
    if (thread == NULL || (!is_own && !thread->is_call_simple)) {
        return;
    }
    address = whole_address(study, thread, address);
    struct candidate *candidate =
        is_own ? code_candidate(&study->code, site) : visit_call(study, thread, address);
    if (candidate == NULL) {
        return;
    }
    /* The hook of a line has counted this visit. */
    if (is_own && !(candidate->spot.traits & SPOT_IS_ASKED)) {
        conflicts_visit(&study->conflicts, thread->actor, candidate, address);
    }
    conflicts_touch(&study->conflicts, thread->actor, candidate, address, size,
                    (site->code.access & ACCESS_WRITES ? TOUCH_WRITES : TOUCH_READS) |
                        (site->code.is_atomic ? TOUCH_IS_ATOMIC : 0));
    if (site->code.is_atomic) {
        conflicts_synchronise(&study->conflicts, thread->actor, address);
    }
}

/* The C library and the dynamic linker have locks and blocks of their own. */
static bool is_internal(const struct studied_thread *thread, const struct code_hook *hook, uint64_t pc) {
    const struct site *caller = thread->blocks[thread->blocks[0] != NULL && thread->blocks[0]->code.pc == pc];
    return caller == NULL ||
           (code_owner_of(caller->group) == OWNER_RUNTIME && caller->group == hook->group) ||
           (code_owner_of(caller->group) == OWNER_NONE && caller->code.kind == SITE_CALLING_BLOCK);
}

/* A handle is used again once its thread has been joined. */
static void finish_joining(const struct study *study, struct studied_thread *thread) {
    for (size_t index = study->all_threads.count; thread->awaited != 0 && index-- > 0;) {
        struct studied_thread *other = study->all_threads.items[index];
        if (other->handle == thread->awaited && other->space == thread->space && other->has_ended &&
            !other->is_joined && other->actor != NULL) {
            conflicts_join(thread->actor, other->actor);
            other->is_joined = true;
            thread->awaited = 0;
        }
    }
}

static void see_call(struct study *study, struct studied_thread *thread, enum code_role role,
                     uint64_t address) {
    struct conflicts *conflicts = &study->conflicts;
    struct candidate *candidate = role == ROLE_UNLOCK ? NULL : visit_call(study, thread, address);
    if (role == ROLE_FREE) {
        conflicts_free_block(conflicts, thread->actor, candidate, address);
        return;
    }
    if (candidate != NULL) {
        candidate->spot.traits |= role == ROLE_LOCK ? SPOT_LOCKS : 0;
        conflicts_touch(conflicts, thread->actor, candidate, address, 1, TOUCH_WRITES | TOUCH_IS_ATOMIC);
    }
    conflicts_synchronise(conflicts, thread->actor, address);
    if (role == ROLE_LOCK) {
        conflicts_lock(conflicts, thread->actor, candidate, address);
    } else if (role == ROLE_UNLOCK) {
        conflicts_unlock(thread->actor, address);
    }
}

static void see_hit(void *context, const struct hit *hit) {
    struct study *study = context;
    if (hit->is_live) {
        hooks_plan(&study->tour.hooks, hit->hook, &(struct hook_plan){0});
    }
    const struct code_hook *hook = study->tour.hooks.data.items[hit->hook];
    struct studied_thread *thread = acting_thread(study);
    const uint64_t argument = hit->registers->value[RDI];
    if (thread == NULL || hook == NULL) {
        return;
    }
    if (hook->role == ROLE_ASKED_LINE) {
        conflicts_visit(&study->conflicts, thread->actor, hook->candidate, 0);
        return;
    }
    thread->is_call_simple = false;
    if (hook->role == ROLE_JOIN) {
        thread->awaited = argument;
        finish_joining(study, thread);
    } else if (argument != 0 && !is_internal(thread, hook, hit->registers->value[RIP])) {
        see_call(study, thread, hook->role, whole_address(study, thread, argument));
    }
}

static bool is_clone(void *context, const struct event_record *event) {
    (void)context;
    return event->stop == STOP_SYSCALL && !event->is_legacy &&
           (event->syscall == SYS_clone || event->syscall == SYS_clone3 || event->syscall == SYS_fork ||
            event->syscall == SYS_vfork);
}

/* A child that shares memory cannot begin before its parent's call has returned. */
static void see_event(void *context, const struct event_record *event) {
    struct study *study = context;
    struct studied_thread *thread = present_thread(study);
    struct studied_space *space = thread->space;
    thread->handle = study->tour.position.fs_base;
    if (is_clone(study, event)) {
        space->start_time = space->start_time == 0 ? event->time : space->start_time;
        space->thread_count++;
        study->lesson->thread_count = (uint32_t)max_u64(study->lesson->thread_count, space->thread_count);
        if (event->result > 0) {
            add_thread(study, (uint32_t)event->result, thread->actor, space->thread_count);
        }
    }
    if (space->start_time != 0 && event->time > space->start_time) {
        study->lesson->duration = max_u64(study->lesson->duration, event->time - space->start_time);
    }
}

static void end_thread(void *context, struct observed_thread *observed) {
    struct study *study = context;
    struct studied_thread *thread = observed->data;
    if (thread != NULL) {
        thread->has_ended = true;
        VECTOR_EACH(other, &study->all_threads) {
            if ((*other)->awaited == thread->handle) {
                finish_joining(study, *other);
            }
        }
    }
}

static void tick(void *context, uint64_t event) {
    (void)event;
    struct study *study = context;
    study->lesson->is_partial |= sys_clock(CLOCK_MONOTONIC) >= study->deadline;
    study->tour.is_over |= study->lesson->is_partial;
}

/* What was seen before a replay failed is as good as the rest. */
static void study_program(struct study *study, const struct trace_stream *stream) {
    static const struct observer_calls calls = {.meet_code = meet_code,
                                                .hit = see_hit,
                                                .meet_site = meet_site,
                                                .block = see_block,
                                                .access = see_access,
                                                .wants_event = is_clone,
                                                .before_event = see_event,
                                                .end_thread = end_thread,
                                                .tick = tick};
    struct trace *trace = study->code.trace;
    study->spaces = heap_allocate(trace->streams.count * sizeof *study->spaces);
    if (tour_open(&study->tour, trace, TRAIL_ACCESSES, &calls, study) &&
        (study->tour.replay.is_wanted = selection_for(trace, stream->image->pid, stream)) != NULL) {
        study->tour.replay.keeps_order = true;
        tour_run(&study->tour);
    }
    code_mark_asked(&study->code);
    summary_add(study->lesson, &study->conflicts);
    tour_close(&study->tour);
    conflicts_free(&study->conflicts);
    code_free(&study->code);
    table_free(&study->threads);
    free(study->all_threads.items);
    free(study->spaces);
}

static bool has_threads(const struct trace *trace, uint32_t pid) {
    VECTOR_EACH(name, &trace->names) {
        if (name->record->pid == pid && name->record->tid != pid) {
            return true;
        }
    }
    return false;
}

static bool has_child(const struct trace *trace, uint32_t pid, bool that_execs) {
    VECTOR_EACH(process, &trace->processes) {
        if (process->parent == pid && (process->first_image != NULL) == that_execs) {
            return true;
        }
    }
    return false;
}

/* A test begins after whatever runs it, so the youngest programs come first. One that starts others is taken
 * for a runner, unless there is nothing else. */
bool study_trace(const char *path, const struct asked_lines *asked, uint64_t deadline,
                 struct lesson *lesson) {
    struct trace *trace = trace_open(path);
    if (trace == NULL) {
        return false;
    }
    struct modules *modules = modules_open(trace);
    lesson->is_partial = false;
    for (size_t index = trace->streams.count; index-- > 0 && !lesson->is_partial;) {
        const struct trace_stream *stream = &trace->streams.items[index];
        const uint32_t pid = stream->image == NULL ? 0 : stream->image->pid;
        const bool is_runner = has_child(trace, pid, true);
        if (pid != 0 && !(is_runner && lesson->spot_count > 0) &&
            (has_threads(trace, pid) || (!is_runner && has_child(trace, pid, false)))) {
            struct study study = {
                .code = {trace, modules, asked, lesson}, .lesson = lesson, .deadline = deadline};
            lesson->has_threads |= has_threads(trace, pid);
            study_program(&study, stream);
        }
    }
    modules_close(modules);
    trace_close(trace);
    return true;
}
