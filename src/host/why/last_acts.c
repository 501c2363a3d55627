#include "host/why/last_acts.h"

#include "host/ask/engine/pieces.h"
#include "host/base/names.h"
#include "host/base/path.h"
#include "host/why/throws.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define OUTPUT_KEPT (256 * KIB)
#define MOST_PARTS 64
#define LONGEST_LINE 200
#define PANICS_KEPT 64
#define PANIC_HEADING "panicked at "

struct search {
    struct last_acts *acts;
    struct throws throws;
    uint32_t pid;
    uint64_t line_start; /* in all of the output */
    bool is_in_line;
};

static void set_act(struct act *act, const struct walk *walk, char *text) {
    const struct position *position = walk_position(walk);
    free(act->text);
    *act = (struct act){position->moment, position->next_event, position->thread->tid, NULL};
    act->text = text;
}

static bool observes(void *context, const struct turn *turn) {
    return turn->event->pid == ((struct search *)((struct walk *)context)->context)->pid;
}

/* The others are part of ordinary working. */
static bool has_failed(const struct event_record *event) {
    const int64_t result = event->result;
    return event->stop == STOP_SYSCALL && result < 0 && result > -4096 && result != -EAGAIN &&
           result != -EINTR && result != -ENOTTY && result != -ESPIPE && result != -ECHILD &&
           result != -EINPROGRESS && event->syscall != SYS_futex && event->syscall != SYS_rseq &&
           event->syscall != SYS_rt_sigreturn && event->syscall != SYS_clone3;
}

static bool has_written(const struct event_record *event) {
    return event->stop == STOP_SYSCALL && event->result > 0 &&
           (event->syscall == SYS_write || event->syscall == SYS_writev);
}

static bool wants_event(void *context, const struct event_record *event) {
    (void)context;
    return has_failed(event) || has_written(event);
}

/* The register that has a call's path, or RAX if it has none. */
static enum register_index path_register(uint32_t number) {
    static const uint16_t first[] = {SYS_open,  SYS_stat,  SYS_lstat, SYS_access,   SYS_execve,
                                     SYS_chdir, SYS_mkdir, SYS_rmdir, SYS_unlink,   SYS_rename,
                                     SYS_creat, SYS_chmod, SYS_link,  SYS_readlink, SYS_statfs};
    static const uint16_t second[] = {SYS_openat,    SYS_openat2,    SYS_newfstatat, SYS_statx,
                                      SYS_faccessat, SYS_faccessat2, SYS_mkdirat,    SYS_unlinkat,
                                      SYS_renameat,  SYS_renameat2,  SYS_readlinkat, SYS_execveat};
    for (size_t index = 0; index < COUNT_OF(first); index++) {
        if (number == first[index] || (index < COUNT_OF(second) && number == second[index])) {
            return number == first[index] ? RDI : RSI;
        }
    }
    return RAX;
}

/* The dynamic linker and the locale functions look in many places as a matter of course. */
static void note_failure(struct walk *walk, const struct event_record *event, const uint64_t *value) {
    const struct program program = walk_program(walk);
    const char *error = strerrorname_np((int)-event->result);
    char path[PATH_MAX] = "";
    if (program_file_at(&program, event->pc) == program_linker(&program, path)) {
        return;
    }
    *path = '\0';
    if (path_register(event->syscall) != RAX) {
        program_path(&program, value[path_register(event->syscall)], path);
    }
    if (strstr(path, "/locale") == NULL) {
        set_act(&((struct search *)walk->context)->acts->failed_call, walk,
                heap_format("%s%s%.*s%s failed with %s", syscall_name(event->syscall),
                            *path != '\0' ? " \"" : "", LONGEST_LINE, path, *path != '\0' ? "\"" : "",
                            error != NULL ? error : "an error"));
    }
}

static void note_bytes(struct walk *walk, uint64_t address, uint64_t size) {
    struct search *search = walk->context;
    struct last_acts *acts = search->acts;
    struct byte_buffer *output = &acts->output;
    const struct program program = walk_program(walk);
    if (output->count > 2 * OUTPUT_KEPT) {
        acts->output_dropped += output->count - OUTPUT_KEPT;
        memmove(output->items, output->items + output->count - OUTPUT_KEPT, OUTPUT_KEPT);
        output->count = OUTPUT_KEPT;
    }
    const uint64_t kept = min_u64(size, OUTPUT_KEPT);
    uint8_t *bytes = VECTOR_RESERVE(output, output->count + kept + 1) + output->count;
    const size_t found = program.read(program.context, address + size - kept, bytes, kept);
    for (size_t index = 0; index < found; index++) {
        bytes[index] = bytes[index] != '\0' ? bytes[index] : '?';
        if (!search->is_in_line && bytes[index] != '\n') {
            search->line_start = acts->output_dropped + output->count + index;
            set_act(&acts->last_line, walk, NULL);
        }
        search->is_in_line = bytes[index] != '\n';
    }
    output->count += found;
    bytes[found] = '\0';
}

static void note_output(struct walk *walk, const struct event_record *event, const uint64_t *value) {
    const struct program program = walk_program(walk);
    uint64_t left = (uint64_t)event->result;
    if (event->syscall == SYS_write) {
        note_bytes(walk, value[RSI], left);
        return;
    }
    struct iovec part;
    for (uint64_t index = 0; index < min_u64(value[RDX], MOST_PARTS) && left > 0 &&
                             program_read(&program, value[RSI] + index * sizeof part, &part, sizeof part);
         index++) {
        note_bytes(walk, as_address(part.iov_base), min_u64(part.iov_len, left));
        left -= min_u64(part.iov_len, left);
    }
}

static void before_event(void *context, const struct event_record *event) {
    const struct thread_state *state = wants_event(context, event) ? walk_thread_state(context) : NULL;
    if (state == NULL) {
        return;
    }
    const uint64_t *value = state->registers.value;
    if (has_failed(event)) {
        note_failure(context, event, value);
    } else if ((int)value[RDI] == STDOUT_FILENO || (int)value[RDI] == STDERR_FILENO) {
        note_output(context, event, value);
    }
}

static bool enter_panic(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    (void)call, (void)sighting;
    struct last_acts *acts = ((struct search *)walk->context)->acts;
    struct panic panic = {.output_offset = acts->output_dropped + acts->output.count};
    set_act(&panic.act, walk, NULL);
    if (acts->panics.count == PANICS_KEPT) {
        memmove(acts->panics.items, acts->panics.items + 1, --acts->panics.count * sizeof panic);
    }
    VECTOR_PUSH(&acts->panics, panic);
    return false;
}

/* Every panic goes through this function, which newer releases of Rust spell without `rust_`. */
static void meet_code(void *context, struct code_group *group) {
    static const struct call_kind panicking = {.is_seen_at_entry = true, .enter = enter_panic};
    static const char pattern[] = "std::panicking::*panic_with_hook";
    struct walk *walk = context;
    struct module *module = walk_code_of(group).module;
    throws_meet_code(&((struct search *)walk->context)->throws, walk, group);
    if (module != NULL && lookup_has_symbol(module, pattern)) {
        struct code_points found = {0};
        lookup_functions(module, pattern, &found);
        VECTOR_EACH(code, &found) {
            call_tracker_add(walk, group, code, &panicking, NULL);
        }
        free(found.items);
    }
}

/* The C++ library prints what the exception's own `what` returned. */
static void describe_uncaught(struct last_acts *acts, const struct thrown *thrown) {
    static const char label[] = "\n  what():  ";
    const char *what = NULL;
    for (const char *at = (char *)acts->output.items; at != NULL && (at = strstr(at, label)) != NULL; at++) {
        what = at + strlen(label);
    }
    what = what != NULL ? what : thrown->what;
    char *type = thrown_type_name(thrown);
    acts->uncaught = (struct act){thrown->moment, thrown->next_event, thrown->tid,
                                  heap_format("%s%s%s", type, *what != '\0' ? ": " : "", what)};
    acts->uncaught_made = thrown->made;
    char *end = strchr(acts->uncaught.text, '\0');
    end[-1] = (char)(end[-1] == '\n' ? '\0' : end[-1]);
    free(type);
}

void last_acts_find(struct last_acts *acts, struct inquiry *inquiry, uint32_t pid, uint32_t tid) {
    struct search search = {.acts = acts, .pid = pid};
    *acts = (struct last_acts){0};
    pieces_walk(inquiry, &(struct walk_plan){.calls = {.observes = observes,
                                                       .meet_code = meet_code,
                                                       .hit = points_hit,
                                                       .wants_event = wants_event,
                                                       .before_event = before_event,
                                                       .end_thread = call_tracker_end_thread},
                                             .pid = pid,
                                             .finish = call_tracker_close,
                                             .context = &search});
    if (acts->last_line.moment.pid != 0) {
        const char *line =
            (char *)acts->output.items + search.line_start - min_u64(search.line_start, acts->output_dropped);
        acts->last_line.text = heap_format("%.*s", (int)min_u64(strcspn(line, "\n"), LONGEST_LINE), line);
    }
    const struct thrown *thrown = throws_being_handled(&search.throws, tid);
    if (thrown != NULL) {
        describe_uncaught(acts, thrown);
    }
    throws_free(&search.throws);
}

void last_acts_free(struct last_acts *acts) {
    free(acts->failed_call.text);
    free(acts->last_line.text);
    free(acts->uncaught.text);
    free(acts->output.items);
    free(acts->panics.items);
}

/* Since Rust 1.73 a report is `FILE:LINE:COLUMN:` and then the message, on lines of its own. Before, it was
 * `'MESSAGE', FILE:LINE:COLUMN`. */
struct report {
    const char *place;
    const char *message;
    size_t length;
};

static struct report read_report(const char *text) {
    static const char *const ends[] = {"\nnote: ", "\nstack backtrace:", "\n\n", "\nthread '"};
    for (const char *end = text + 1; *text == '\'' && (end = strstr(end, "', ")) != NULL; end++) {
        const char *place = end + strlen("', ");
        if (memmem(place, strcspn(place, "\n"), ".rs:", strlen(".rs:")) != NULL) {
            return (struct report){place, text + 1, (size_t)(end - text - 1)};
        }
    }
    const char *message = text + strcspn(text, "\n");
    message += *message != '\0';
    size_t length = strlen(message);
    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        const char *end = strstr(message, ends[index]);
        length = end != NULL ? min_u64(length, (size_t)(end - message)) : length;
    }
    return (struct report){text, message, length - (length > 0 && message[length - 1] == '\n')};
}

/* Without debug information, any report may be its own. */
static bool may_be_of(const struct report *report, const struct frames *stack) {
    const struct frame *own = stack_own_frame(stack);
    bool may_be = own == NULL || own->place->file == NULL || !frame_is_own(own);
    VECTOR_EACH(frame, stack) {
        char *place =
            heap_format("%s:%u:", path_last_component(frame->place->file != NULL ? frame->place->file : "?"),
                        frame->place->line);
        may_be |= memmem(report->place, strcspn(report->place, "\n"), place, strlen(place)) != NULL;
        free(place);
    }
    return may_be;
}

/* A test harness holds messages back, and prints those of all its failures at the end. */
char *last_acts_panic_message(const struct last_acts *acts, const struct panic *panic,
                              const struct frames *stack) {
    if (acts->output.count == 0) {
        return NULL;
    }
    const char *at = (char *)acts->output.items + panic->output_offset -
                     min_u64(panic->output_offset, acts->output_dropped);
    while ((at = strstr(at, PANIC_HEADING)) != NULL) {
        at += strlen(PANIC_HEADING);
        const struct report report = read_report(at);
        if (may_be_of(&report, stack)) {
            return heap_format("%.*s", (int)report.length, report.message);
        }
    }
    return NULL;
}
