/* Replay of a doctored trace, whose checksums are all in order. It may fail, but the controller must survive.
 */
#include "core/base/sys.h"
#include "fuzz.h"
#include "host/session/start.h"

/* Its code may well be an endless loop. */
#define PATIENCE (100 * MILLISECOND)

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    fuzz_append_streams(index == 0 ? "" : WINDOW_SUFFIX, seed);
    return index <= 1;
}

static bool is_overdue(void *deadline, uint64_t event) {
    (void)event;
    return sys_clock(CLOCK_MONOTONIC) > *(uint64_t *)deadline;
}

static void run(struct debuggee *debuggee) {
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + PATIENCE;
    const struct run_request request = {.limit = TIME_NEVER, .should_stop = is_overdue, .context = &deadline};
    while (debuggee_run(debuggee, &request).reason == STOPPED_AFTER_EXEC) {
    }
    struct thread_view view;
    for (size_t index = 0; debuggee_thread(debuggee, index, &view); index++) {
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_write_streams(bytes, size);
    struct trace *trace = trace_open(fuzz_trace_path());
    if (trace == NULL) {
        return 0;
    }
    struct start start;
    struct debuggee *debuggee = start_find(trace, &(struct start_request){0}, &start) == START_FOUND
                                    ? debuggee_open(trace, &start.debuggee)
                                    : NULL;
    if (debuggee != NULL) {
        run(debuggee);
        debuggee_close(debuggee);
    }
    trace_close(trace);
    return 0;
}
