#include "host/ask/python/ending.h"

#include "host/ask/engine/interpreted.h"
#include "host/ask/python/tracer.h"
#include "host/base/path.h"
#include "host/languages/python_exceptions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define MOST_SUSPECTS 1024
#define MOST_RAISINGS_TRIED 64
#define MOST_OUTPUT_READ MIB
#define OUTPUT_KEPT (NAME_MAX + 2 * WIDEST_SEPARATOR)
#define MOST_OTHERS_NOTED 3
/* Between a file's name and its line, as in `", line ` or a change of colour. */
#define WIDEST_SEPARATOR 12

struct raising {
    uint64_t frame_object;   /* in which it began */
    struct raising *earlier; /* in the same */
    struct raising *context;
    struct python_raising at;
    uint64_t instance; /* or 0 */
    const char *type;
    const struct place *place;          /* of its innermost own frame so far, or else of its first */
    struct python_raising in_own_frame; /* when it reached that */
    bool has_own_frame;
    bool has_escaped;   /* the last frame that it reached is a library's, and an earlier one was not */
    uint64_t outermost; /* the code of that frame if it has no caller, and has not returned */
    bool is_suspect;
    bool is_printed;
};

struct search {
    uint32_t pid;
    const struct moment_name *wanted;
    struct raising *found;
    struct python_ending *ending;
    struct pool pool;
    struct table raisings;
    VECTOR(struct raising *) suspects;
    struct byte_buffer output; /* its latest, as a line may be written in pieces */
};

static bool is_here(const struct tracer *tracer) {
    return walk_position(tracer->walk)->thread->pid == ((const struct search *)tracer->context)->pid;
}

static struct python_raising here(const struct tracer *tracer) {
    return (struct python_raising){walk_position(tracer->walk)->moment,
                                   walk_position(tracer->walk)->thread->tid};
}

static struct raising *find_raising(const struct tracer *tracer, struct python_exception exception) {
    const struct search *search = tracer->context;
    const uint64_t instance = python_exception_instance(tracer->python, exception);
    struct raising *raising =
        table_find_number(&search->raisings, python_traceback_origin(tracer->python, exception.traceback));
    for (unsigned tried = 0; raising != NULL && tried < MOST_RAISINGS_TRIED;
         tried++, raising = raising->earlier) {
        if (raising->instance == 0 || raising->instance == instance) {
            raising->instance = instance;
            return raising;
        }
    }
    return NULL;
}

static struct raising *begin_raising(struct tracer *tracer, uint64_t thread, struct python_exception raised) {
    struct search *search = tracer->context;
    const struct python *python = tracer->python;
    const uint64_t handled = python_handled_in(python, thread);
    struct raising *raising = pool_allocate(&search->pool, sizeof *raising);
    *raising = (struct raising){
        tracer->registers->value[RDI],
        .context = handled != 0 ? find_raising(tracer, python_exception_of(python, handled)) : NULL,
        here(tracer), python_exception_instance(python, raised),
        pool_take_text(&search->pool, python_type_name(python, raised.type, false))};
    raising->earlier = table_put_numbered(&search->raisings, raising);
    return raising;
}

/* The tracer's places end with its walk. */
static const struct place *keep_place(struct search *search, const struct place *place) {
    struct place *kept = pool_allocate(&search->pool, sizeof *kept);
    const char *name = path_last_component(place->file != NULL ? place->file : "?");
    *kept = (struct place){.file = pool_copy_text(&search->pool, name, strlen(name)), place->line};
    return kept;
}

static void reach(struct tracer *tracer, struct raising *raising, uint64_t frame) {
    struct search *search = tracer->context;
    const struct frame described = tracer_describe(tracer, frame, PYTHON_STORED_UNIT);
    const bool is_own = !interpreted_is_of_system(&described);
    struct traced_code *code = tracer_code(tracer, python_frame_code(tracer->python, frame));
    if (raising->place == NULL || (is_own && !raising->has_own_frame)) {
        raising->place = keep_place(search, described.place);
        raising->in_own_frame = here(tracer);
    }
    raising->has_own_frame |= is_own;
    raising->has_escaped = raising->has_own_frame && !is_own;
    raising->outermost = code != NULL && python_frame_caller(tracer->python, frame) == 0 ? code->address : 0;
    if (raising->outermost != 0) {
        tracer_mark_spots(tracer, code, SPOT_RETURN, MARK_LOGGED);
    }
    if ((raising->has_escaped || raising->outermost != 0) && !raising->is_suspect) {
        raising->is_suspect = true;
        VECTOR_PUSH(&search->suspects, raising);
    }
}

/* The oldest that has not been printed makes room. */
static void thin_suspects(struct search *search) {
    struct raising **suspects = search->suspects.items;
    if (search->suspects.count > MOST_SUSPECTS) {
        size_t index = 0;
        while (index < MOST_SUSPECTS / 2 && suspects[index]->is_printed) {
            index++;
        }
        suspects[index]->is_suspect = false;
        memmove(suspects + index, suspects + index + 1, (--search->suspects.count - index) * sizeof(void *));
    }
}

static void take_traceback(struct tracer *tracer) {
    struct search *search = tracer->context;
    const uint64_t thread = python_thread(tracer->python, tracer->registers->value[FS_BASE]);
    const uint64_t frame = python_thread_frame(tracer->python, thread);
    const struct python_exception raised = python_raised_in(tracer->python, thread);
    if (!is_here(tracer) || frame == 0 || raised.type == 0) {
        return;
    }
    struct raising *raising = find_raising(tracer, raised);
    raising = raising != NULL ? raising : begin_raising(tracer, thread, raised);
    reach(tracer, raising, frame);
    thin_suspects(search);
    if (search->wanted != NULL && !moment_name_is_before(here(tracer).moment, *search->wanted)) {
        search->found = moment_name_is_before(*search->wanted, here(tracer).moment) ? search->found : raising;
        tracer->walk->tour.is_over = true;
    }
}

static bool is_own_module(const struct python_code *code) {
    return strcmp(code->name, "<module>") == 0 && !interpreter_file_is_of_system(code->file);
}

static void meet(struct tracer *tracer, struct traced_code *code) {
    if (is_own_module(&code->code)) {
        tracer_mark_spots(tracer, code, SPOT_RETURN, MARK_LOGGED);
    }
}

static void take_return(struct tracer *tracer, const struct bytecode_hit *hit) {
    struct search *search = tracer->context;
    if (!is_here(tracer)) {
        return;
    }
    if (is_own_module(&hit->code->code)) {
        search->ending->last_return = here(tracer);
    }
    VECTOR_EACH(suspect, &search->suspects) {
        if ((*suspect)->outermost == hit->code->address && (*suspect)->at.tid == here(tracer).tid) {
            (*suspect)->outermost = 0;
        }
    }
}

static bool mentions(const char *text, size_t size, const struct place *place) {
    const size_t length = strlen(place->file);
    for (const char *at = text;
         length > 0 && (at = memmem(at, size - (size_t)(at - text), place->file, length)) != NULL;) {
        at += length;
        for (const char *number = at; number < at + WIDEST_SEPARATOR && *number != 0 && *number != '\n';
             number++) {
            if (isdigit((uint8_t)*number) && strchr(": m", number[-1]) != NULL &&
                strtoul(number, NULL, 10) == place->line) {
                return true;
            }
        }
    }
    return false;
}

static bool wants_event(void *walk, const struct event_record *event) {
    (void)walk;
    return event->syscall == SYS_write;
}

static void before_event(void *walk, const struct event_record *event) {
    struct search *search = tracer_of(walk)->context;
    const bool has_written = event->stop == STOP_SYSCALL && event->syscall == SYS_write && event->result > 0;
    const struct thread_state *state =
        has_written && event->pid == search->pid ? walk_thread_state(walk) : NULL;
    if (state == NULL) {
        return;
    }
    const struct program program = walk_program(walk);
    struct byte_buffer *output = &search->output;
    const size_t size = min_u64((uint64_t)event->result, MOST_OUTPUT_READ);
    uint8_t *text = VECTOR_RESERVE(output, output->count + size + 1);
    const size_t end = output->count +
                       program.read(program.context, state->registers.value[RSI], text + output->count, size);
    text[end] = 0;
    VECTOR_EACH(suspect, &search->suspects) {
        (*suspect)->is_printed = (*suspect)->is_printed || mentions((char *)text, end, (*suspect)->place);
    }
    output->count = min_u64(end, OUTPUT_KEPT);
    memmove(text, text + end - output->count, output->count);
}

static bool observes(void *walk, const struct turn *turn) {
    const struct search *search = tracer_of(walk)->context;
    search->ending->has_threads |= turn->event->pid == search->pid && turn->event->tid != search->pid;
    return true;
}

static bool is_exit(const struct raising *raising) {
    return strcmp(raising->type, "SystemExit") == 0;
}

enum rank {
    RANK_NONE,
    RANK_EXIT,
    RANK_QUIET_ESCAPE,
    RANK_OTHER_THREAD,
    RANK_ESCAPE,
    RANK_QUIET_UNCAUGHT,
    RANK_UNCAUGHT
};

/* A runner that is told to be brief prints no lines, and C swallows some exceptions as the interpreter
 * starts. */
static enum rank rank_of(const struct raising *raising, uint32_t pid) {
    const bool is_main = raising->at.tid == pid;
    if (is_exit(raising)) {
        return raising->outermost != 0 && is_main ? RANK_EXIT : RANK_NONE;
    }
    if (raising->outermost != 0 && is_main && (raising->is_printed || raising->has_own_frame)) {
        return raising->is_printed ? RANK_UNCAUGHT : RANK_QUIET_UNCAUGHT;
    }
    if (raising->is_printed && (raising->has_escaped || raising->outermost != 0)) {
        return is_main ? RANK_ESCAPE : RANK_OTHER_THREAD;
    }
    return raising->has_escaped && strcmp(raising->type, "AssertionError") == 0 ? RANK_QUIET_ESCAPE
                                                                                : RANK_NONE;
}

/* What reached the outermost frame before a SystemExit did was caught there. */
static const struct raising *choose(struct search *search) {
    const struct raising *chosen = NULL;
    enum rank best = RANK_NONE;
    bool has_exited = false;
    for (size_t index = search->suspects.count; index-- > 0;) {
        struct raising *raising = search->suspects.items[index];
        raising->outermost = has_exited ? 0 : raising->outermost;
        const enum rank rank = rank_of(raising, search->pid);
        has_exited |= rank == RANK_EXIT;
        /* Of the tests that failed, the first; of the exceptions that reached the end, the last. */
        if (rank > best || (rank == best && rank > RANK_EXIT && rank < RANK_QUIET_UNCAUGHT)) {
            chosen = raising;
            best = rank;
        }
    }
    search->ending->is_uncaught = best >= RANK_QUIET_UNCAUGHT;
    return best == RANK_EXIT && !chosen->has_own_frame ? NULL : chosen;
}

static bool is_in_chain(const struct raising *raising, const struct raising *chosen) {
    for (unsigned count = 0; chosen != NULL && chosen != raising && count < MOST_CHAINED; count++) {
        chosen = chosen->context;
    }
    return chosen == raising;
}

static void note_others(struct inquiry *inquiry, const struct search *search, const struct raising *chosen) {
    unsigned count = 0;
    VECTOR_EACH(suspect, &search->suspects) {
        const struct raising *other = *suspect;
        const enum rank rank = rank_of(other, search->pid);
        char moment[MOMENT_NAME_BYTES];
        if ((rank == RANK_ESCAPE || rank == RANK_OTHER_THREAD) && !is_in_chain(other, chosen) &&
            count++ < MOST_OTHERS_NOTED) {
            moment_name_format(other->at.moment, moment);
            inquiry_note(inquiry, "%s at %s:%u was reported too; `reprise why --at %s` explains that",
                         other->type, other->place->file, other->place->line, moment);
        }
    }
    if (count > MOST_OTHERS_NOTED) {
        inquiry_note(inquiry, "and %u more; `reprise ask exceptions` has their moments",
                     count - MOST_OTHERS_NOTED);
    }
}

bool python_ending_find(struct visit *visit, uint32_t pid, const struct moment_name *wanted,
                        bool tells_others, struct python_ending *ending) {
    static const struct tracing tracing = {
        .needs = {.meets_all_code = true, .sees_exceptions = true},
        .meet = meet,
        .hit = take_return,
        .traceback = take_traceback,
        .calls = {.observes = observes, .wants_event = wants_event, .before_event = before_event}};
    struct inquiry *inquiry = visit->inquiry;
    const struct question *asked = inquiry->question;
    const bool had_rows = inquiry->has_rows;
    struct search search = {pid, wanted, .ending = ending};
    char *process = heap_format("%u", search.pid);
    const struct question whole = {.process = process, .saving = asked->saving};
    *ending = (struct python_ending){0};
    visit_leave(visit);
    inquiry->question = &whole;
    tracer_run(inquiry, &tracing, &search, NULL);
    inquiry->question = asked;
    inquiry->has_rows = had_rows;

    const struct raising *raising = wanted != NULL ? search.found : choose(&search);
    ending->is_exit = raising != NULL && is_exit(raising);
    ending->in_own_frame = raising != NULL ? raising->in_own_frame : ending->in_own_frame;
    if (tells_others) {
        note_others(inquiry, &search, raising);
    }
    for (size_t index = 0; index < MOST_CHAINED && raising != NULL; index++, raising = raising->context) {
        ending->chain[index] = raising->at;
    }
    table_free(&search.raisings);
    pool_free(&search.pool);
    free(search.suspects.items);
    free(search.output.items);
    free(process);
    return !inquiry->is_over;
}

bool python_visit_move(struct visit *visit, struct moment_name moment, uint32_t tid) {
    if (!visit_move(visit, moment, tid)) {
        return false;
    }
    interpreted_open(visit);
    return true;
}

static bool has_interpreted_frames(const struct visit *visit) {
    VECTOR_EACH(frame, &visit->frames) {
        if (frame->activation != 0) {
            return true;
        }
    }
    return false;
}

bool python_visit_open(struct visit *visit, struct inquiry *inquiry) {
    if (!visit_open(visit, inquiry)) {
        return false;
    }
    interpreted_open(visit);
    const int status = session_exit_status(visit->session);
    if (visit->interpreter == NULL || inquiry->question->at.pid != 0 || status < 0 ||
        has_interpreted_frames(visit)) {
        return true;
    }
    const struct moment_name end = moment_name_of(session_moment(visit->session));
    struct python_ending ending;
    if (!python_ending_find(visit, end.pid, NULL, false, &ending)) {
        return false;
    }
    const struct python_raising last =
        ending.chain->moment.pid != 0 && (status != 0 || ending.is_exit) ? *ending.chain : ending.last_return;
    return python_visit_move(visit, last.moment.pid != 0 ? last.moment : end,
                             inquiry->question->thread != 0 ? inquiry->question->thread : last.tid);
}
