#include "host/gdb/line_steps.h"
#include "host/session/inspect.h"
#include "host/session/lines.h"

#include <stdlib.h>

/* Most lines are done with sooner, and a skip costs as much. */
#define STEPS_BEFORE_SKIP 16

static uint64_t pc_of(struct server *server, uint32_t tid) {
    struct thread_view view;
    return session_find_thread(server->session, tid, &view) ? view.registers.value[RIP] : 0;
}

static struct line_code code_of(const struct line_stepping *lines, size_t range) {
    const uint64_t *bounds = lines->bounds.items;
    return (struct line_code){bounds[range], bounds[range + 1], bounds[0], bounds[lines->bounds.count - 1]};
}

static struct run_result skip_forwards(struct server *server, uint32_t tid, uint64_t number) {
    const struct line_stepping *lines = &server->client.lines;
    VECTOR(struct line_code) pieces = {0};
    for (size_t range = 0; range < lines->numbers.count; range++) {
        if (lines->numbers.items[range] == number) {
            VECTOR_PUSH(&pieces, code_of(lines, range));
        }
    }
    const struct run_result result = session_skip_forwards_in_line(server->session, &server->client.traps,
                                                                   tid, pieces.items, pieces.count);
    free(pieces.items);
    return result;
}

/* To step off a breakpoint gdb takes it out, and a skip would then miss it. Forwards, that step has no range.
 */
static bool may_skip(const struct line_stepping *lines, struct movement how) {
    return how.is_step &&
           (how.is_reverse ? lines->is_in_stride : how.range_end != 0 && lines->numbers.count > 0);
}

struct run_result line_steps_skip(struct server *server, struct movement how) {
    struct line_stepping *lines = &server->client.lines;
    const uint64_t pc = may_skip(lines, how) ? pc_of(server, how.tid) : 0;
    for (size_t range = 0; pc != 0 && range + 1 < lines->bounds.count; range++) {
        const struct line_code code = code_of(lines, range);
        if (pc >= code.start + how.is_reverse && pc < code.end &&
            ++lines->step_count % STEPS_BEFORE_SKIP == 0) {
            return how.is_reverse
                       ? session_skip_back_in_line(server->session, &server->client.traps, how.tid, code)
                       : skip_forwards(server, how.tid, lines->numbers.items[range]);
        }
    }
    return (struct run_result){.reason = STOPPED_AT_GOAL};
}

void line_steps_note(struct server *server, struct movement how, enum stop_reason reason) {
    server->client.lines.is_in_stride =
        how.is_reverse && how.is_step && reason == STOPPED_AT_GOAL &&
        trap_set_tag_at(&server->client.traps, pc_of(server, how.tid)) == NULL;
}

void line_steps_forget(struct line_stepping *lines) {
    free(lines->bounds.items);
    free(lines->numbers.items);
    *lines = (struct line_stepping){0};
}
