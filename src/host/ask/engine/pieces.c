#include "host/ask/engine/pieces.h"

#include "host/ask/engine/parallel.h"
#include "host/base/report.h"
#include "host/replay/families.h"
#include "host/replay/selection.h"
#include "host/session/start.h"
#include "host/trace/views.h"

#include <stdlib.h>

/* More pieces even out the cores' work, and each has to translate the program again. */
#define STRETCHES_FOR_A_CORE 2

static bool check_moment(struct inquiry *inquiry, struct moment_name moment) {
    return moment.pid == 0 ||
           start_find(inquiry->trace, &(struct start_request){.at = moment}, &(struct start){0}) ==
               START_FOUND ||
           inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
}

static const struct trace_stream *first_stream_of(const struct trace *trace,
                                                  const struct trace_process *process, uint32_t id) {
    const struct trace_stream *first = trace_find_stream(trace, id);
    return first == NULL && process->first_image != NULL
               ? trace_find_stream(trace, process->first_image->stream)
               : first;
}

/* Wants all the programs of a process and of its forebears, each of which is listed before its children. */
static bool want_forebears(struct trace *trace, const struct trace_process *process, bool *is_wanted) {
    uint32_t pid = process->pid;
    for (size_t place = (size_t)(process - trace->processes.items) + 1; place-- > 0;) {
        const struct trace_process *forebear = &trace->processes.items[place];
        const struct trace_stream *first =
            forebear->pid == pid ? first_stream_of(trace, forebear, forebear->stream) : NULL;
        bool *more = first != NULL ? selection_for(trace, pid, first) : NULL;
        if (first != NULL && more == NULL) {
            return false;
        }
        for (size_t index = 0; more != NULL && index < trace->streams.count; index++) {
            is_wanted[index] |= more[index];
        }
        free(more);
        pid = forebear->pid == pid ? forebear->parent : pid;
    }
    return true;
}

static bool find_focus(struct inquiry *inquiry, const struct walk_plan *plan, struct walk_focus *focus) {
    char *planned = heap_format("%u", plan->pid);
    const char *named = plan->pid == 0 ? inquiry->question->process : NULL;
    struct start start;
    const struct start_request request = {.process = plan->pid == 0 ? named : planned};
    const enum start_outcome outcome = start_find(inquiry->trace, &request, &start);
    free(planned);
    if (outcome != START_FOUND) {
        return inquiry_fail(inquiry, outcome == START_NOT_FOUND ? INQUIRY_BAD_QUESTION : INQUIRY_BAD_TRACE);
    }
    if (named == NULL && plan->pid == 0) {
        return true;
    }
    const struct trace_process *process = start.debuggee.process;
    const struct trace_stream *first =
        first_stream_of(inquiry->trace, process, start.image != NULL ? start.image->stream : process->stream);
    if (first == NULL) {
        failure_note("process %u has no events in %s; `reprise ps` lists the others", process->pid,
                     inquiry->trace->path);
        return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    *focus = (struct walk_focus){named != NULL ? process->pid : 0, first->id,
                                 selection_for(inquiry->trace, process->pid, first)};
    return (focus->is_wanted != NULL &&
            (!plan->sees_forebears || want_forebears(inquiry->trace, process, focus->is_wanted))) ||
           inquiry_fail(inquiry, INQUIRY_BAD_TRACE);
}

/* No event in that segment or a later one has a lower number. */
static uint64_t first_event_from(const struct trace *trace, size_t segment) {
    uint64_t first = UINT64_MAX;
    VECTOR_EACH(chunk, &trace->chunks) {
        first = chunk->stream != LEDGER_STREAM && chunk->segment >= segment
                    ? min_u64(first, chunk->first_event)
                    : first;
    }
    return first;
}

/* Whether all that comes before a segment is also before a moment. Nothing says so of another process than
 * the moment's, whose last event there may have any number. */
static bool is_wholly_before(struct trace *trace, size_t segment, struct moment_name moment) {
    struct event_record last = {0};
    return moment.pid != 0 && trace->streams.count == 1 && trace->processes.count == 1 &&
           trace_event_before_segment(trace, trace->streams.items->id, moment.pid, segment, &last) &&
           last.number != 0 && last.number <= moment.event;
}

static void split_by_time(struct inquiry *inquiry, size_t cores, struct work_list *pieces) {
    struct view_starts starts = trace_view_starts(inquiry->trace);
    size_t skipped = 0;
    while (skipped < starts.count &&
           is_wholly_before(inquiry->trace, starts.items[skipped].segment, inquiry->question->from)) {
        skipped++;
    }
    const size_t stretches = starts.count - skipped + 1;
    const size_t count = min_u64(stretches, cores == 1 ? 1 : cores * STRETCHES_FOR_A_CORE);
    for (size_t index = 0; index < count; index++) {
        const size_t first = skipped + index * stretches / count;
        const size_t end = skipped + (index + 1) * stretches / count;
        const struct walk_piece piece = {
            first == 0 ? 0 : starts.items[first - 1].segment,
            end > starts.count ? TRACE_TO_ITS_END : starts.items[end - 1].segment, .has_company = count > 1};
        VECTOR_PUSH(
            pieces,
            (struct work){piece, index == 0 ? 0 : first_event_from(inquiry->trace, piece.first_segment)});
    }
    free(starts.items);
}

void pieces_walk(struct inquiry *inquiry, const struct walk_plan *plan) {
    const struct question *question = inquiry->question;
    struct walk_focus focus = {0};
    if (inquiry->is_over || !find_focus(inquiry, plan, &focus) || !check_moment(inquiry, question->from) ||
        !check_moment(inquiry, question->to)) {
        free(focus.is_wanted);
        return;
    }
    const size_t cores = question->jobs != 0 ? question->jobs : families_spare_cores() + 1;
    struct work_list pieces = {0};
    struct families *families = NULL;
    const size_t workers = min_u64(cores - 1, families_workers_wanted(inquiry->trace));
    if ((plan->splits & SPLITS_BY_FAMILY) && focus.is_wanted == NULL && workers > 0) {
        families = families_open(inquiry->trace, false);
        while (pieces.count <= workers) {
            VECTOR_PUSH(&pieces, (struct work){{0, TRACE_TO_ITS_END, families, .has_company = true}, 0});
        }
    } else if (plan->splits & SPLITS_BY_TIME) {
        split_by_time(inquiry, cores, &pieces);
    }
    if (pieces.count > 1) {
        work_in_parallel(inquiry, plan, &focus, &pieces, cores);
    } else {
        walk_run(inquiry, plan, &focus,
                 pieces.count == 1 ? pieces.items->piece
                                   : (struct walk_piece){.end_segment = TRACE_TO_ITS_END});
    }
    if (families != NULL) {
        families_close(families);
    }
    free(pieces.items);
    free(focus.is_wanted);
}
