/* Replays the stretches between the snapshots of a real recording, and compares them with the whole. */
#include <spawn.h>
#include <sys/wait.h>

#include "host/base/scratch.h"
#include "host/replay/autopilot.h"
#include "host/replay/debuggee.h"
#include "host/replay/debuggee_run.h"
#include "host/trace/trace.h"
#include "host/trace/views.h"
#include "unit.h"

/* The shell is idle for whole epochs, in which its children run. */
#define SCRIPT "for lap in 1 2 3; do sleep 0.03; sh -c 'sleep 0.03; sleep 0.03; sleep 0.03; :'; done"

static struct scratch work;
static struct trace *whole;

static int record(void **state) {
    (void)state;
    assert_true(scratch_open(&work));
    char *path = heap_format("%s/trace", work.path);
    char *environment[] = {heap_format("_RR_TRACE_DIR=%s", work.path), "PATH=/usr/bin:/bin", NULL};
    char reprise[] = BUILD_DIRECTORY "/reprise";
    char *words[] = {reprise, "record", "-o", path, "--snapshot-interval=0.02", "sh", "-c", SCRIPT, NULL};
    pid_t pid;
    assert_int_equal(posix_spawn(&pid, reprise, NULL, NULL, words, environment), 0);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    whole = trace_open(path);
    free(environment[0]);
    free(path);
    return whole == NULL;
}

static int tear_down(void **state) {
    (void)state;
    trace_close(whole);
    scratch_close(&work);
    return 0;
}

/* Where the first process ends, or all zeros if it does nothing in this trace. */
static struct moment end_of(struct trace *trace) {
    const struct trace_process *process = trace->processes.items;
    while (process->pid != whole->processes.items->pid) {
        process++;
    }
    if (trace_find_stream(trace, process->first_image->stream) == NULL) {
        return (struct moment){0};
    }
    struct debuggee *debuggee = debuggee_open(trace, &(struct debuggee_options){.process = process});
    assert_non_null(debuggee);
    assert_int_equal(debuggee_run(debuggee, &(struct run_request){.limit = TIME_NEVER}).reason,
                     STOPPED_AT_END);
    const struct moment end = debuggee_moment(debuggee);
    debuggee_close(debuggee);
    return end;
}

static void test_every_view_replays_to_the_end(void **state) {
    (void)state;
    struct view_starts starts = trace_view_starts(whole);
    assert_true(starts.count > 0);
    VECTOR_EACH(start, &starts) {
        struct trace *view = trace_open_view(whole, start->segment, TRACE_TO_ITS_END);
        assert_non_null(view);
        assert_true(autopilot_run(view, (struct echo_options){.is_quiet = true}));
        trace_close(view);
    }
    free(starts.items);
}

static void test_stretches_share_out_the_steps(void **state) {
    (void)state;
    const struct image_record *image = whole->processes.items->first_image;
    struct view_starts starts = trace_view_starts(whole);
    VECTOR_PUSH(&starts, (struct view_start){.segment = TRACE_TO_ITS_END});
    uint64_t time = 1;
    size_t first = 0;
    VECTOR_EACH(end, &starts) {
        struct trace *view = trace_open_view(whole, first, end->segment);
        assert_non_null(view);
        const struct moment moment = end_of(view);
        trace_close(view);
        if (end->segment != TRACE_TO_ITS_END && moment.time > 1) {
            struct event_record last;
            assert_true(trace_event_before_segment(whole, image->stream, image->pid, end->segment, &last));
            assert_int_equal(last.number, moment.event);
        }
        time += moment.time - (moment.time > 0);
        first = end->segment;
    }
    assert_int_equal(time, end_of(whole).time);
    free(starts.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_view_replays_to_the_end),
                                       cmocka_unit_test(test_stretches_share_out_the_steps)};
    return cmocka_run_group_tests(tests, record, tear_down);
}
