#include "host/trace/gaps.h"

const char *gaps_class_name(enum gap_class class) {
    static const char *const names[GAP_CLASS_LIMIT] = {[GAP_UNRECORDED] = "unrecorded",
                                                       [GAP_REFUSED] = "refused",
                                                       [GAP_ALTERED] = "altered",
                                                       [GAP_NOTE] = "note",
                                                       [GAP_STANDING] = "standing"};
    return names[class];
}

/* The result is the caller's to free. */
static char *describe(const struct gap_record *gap, size_t repeats) {
    const char *noun = gap->class == GAP_NOTE ? "note" : "gap";
    if (gap->pid == 0) {
        return heap_format("%s after event %lu (%s): %s", noun, gap->after_event, gap->kind, gap->text);
    }
    if (repeats == 0) {
        return heap_format("%s in process %u after event %lu: %s", noun, gap->pid, gap->after_event,
                           gap->text);
    }
    return heap_format("%s in process %u after event %lu, and in %zu more: %s", noun, gap->pid,
                       gap->after_event, repeats, gap->text);
}

static bool are_alike(const struct gap_record *a, const struct gap_record *b) {
    return a->pid != 0 && b->pid != 0 && a->class == b->class && strcmp(a->text, b->text) == 0;
}

void gaps_report(const struct trace *trace, enum gap_class last_class) {
    const struct trace_gap *gaps = trace->gaps.items;
    bool *is_told = heap_allocate(trace->gaps.count + 1);
    for (size_t index = 0; index < trace->gaps.count; index++) {
        if (is_told[index] || gaps[index].record->class > last_class) {
            continue;
        }
        size_t repeats = 0;
        for (size_t later = index + 1; later < trace->gaps.count; later++) {
            if (are_alike(gaps[index].record, gaps[later].record)) {
                is_told[later] = true;
                repeats++;
            }
        }
        char *text = describe(gaps[index].record, repeats);
        report("%s", text);
        free(text);
    }
    free(is_told);
}

/* What was refused or altered is in the trace as it happened, and so replays. The supervisor finds some gaps
 * only after the program has gone on, so one in the same process counts even if it seems to come later. */
void gaps_explain_failure(const struct trace *trace, const struct event_record *event) {
    const struct gap_record *best = NULL;
    VECTOR_EACH(gap, &trace->gaps) {
        const struct gap_record *record = gap->record;
        bool is_own = record->pid == event->pid;
        bool is_earlier = record->after_event <= event->number;
        bool has_own = best != NULL && best->pid == event->pid;
        if (record->class == GAP_UNRECORDED && (has_own ? is_own && is_earlier : is_own || is_earlier)) {
            best = record;
        }
    }
    if (best != NULL) {
        char *text = describe(best, 0);
        failure_note("%s; the cause may be the %s", failure_text(), text);
        free(text);
    } else if (!gaps_are_known(trace)) {
        failure_note("%s; a trace in format %u does not list its gaps, so see what `record` printed",
                     failure_text(), trace->format);
    }
}
