#include "host/dap/output.h"

#include <string.h>
#include <unistd.h>

#define MOST_HELD_BYTES (64 * KIB)

static size_t unfinished_bytes(const struct byte_buffer *held) {
    for (size_t back = 1; back <= min_u64(held->count, 3); back++) {
        const uint8_t byte = held->items[held->count - back];
        if ((byte & 0xc0) != 0x80) {
            const size_t length = (size_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0) + 1;
            return length > back ? back : 0;
        }
    }
    return 0;
}

static void send_all_but(struct output *output, size_t kept) {
    struct byte_buffer *held = &output->held;
    if (held->count > kept) {
        wire_event(output->wire, "output",
                   json_pack("{ss so}", "category", output->stream == STDERR_FILENO ? "stderr" : "stdout",
                             "output", wire_text(held->items, held->count - kept)));
        memmove(held->items, held->items + held->count - kept, kept);
        held->count = kept;
    }
}

void output_flush(struct output *output) {
    send_all_but(output, unfinished_bytes(&output->held));
}

void output_add(void *context, int stream, const uint8_t *bytes, size_t size) {
    struct output *output = context;
    if (output->is_muted) {
        return;
    }
    if (stream != output->stream) {
        send_all_but(output, 0);
    }
    output->stream = stream;
    byte_buffer_append(&output->held, bytes, size);
    if (output->held.count >= MOST_HELD_BYTES) {
        output_flush(output);
    }
}
