#include "host/replay/apply/echo.h"

#include <stdio.h>

#include "host/base/io.h"

void echo_output(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                 size_t size, bool is_start) {
    const struct echo_options *options = context;
    if (options->marks_output && is_start) {
        dprintf(stream, "[rr %u %lu]", event->pid, event->number);
    }
    io_write_all(stream, bytes, size);
}
