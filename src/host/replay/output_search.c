#include "host/replay/output_search.h"

#include "host/replay/apply/drive.h"

struct output_search {
    const char *text;
    struct byte_buffer recent[OUTPUT_STREAMS]; /* the end of each stream, as the text may span writes */
    bool is_found;
    uint32_t pid;
    uint64_t event;
};

static void examine(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                    size_t size, bool is_start) {
    (void)is_start;
    struct output_search *search = context;
    struct byte_buffer *recent = &search->recent[stream - 1];
    size_t length = strlen(search->text);
    byte_buffer_append(recent, bytes, size);
    if (!search->is_found && recent->count > 0 &&
        memmem(recent->items, recent->count, search->text, length) != NULL) {
        search->is_found = true;
        search->pid = event->pid;
        search->event = event->number;
    }
    if (recent->count > length) {
        memmove(recent->items, recent->items + recent->count - length, length);
        recent->count = length;
    }
}

bool debuggee_find_output(struct trace *trace, const char *text, uint32_t *pid, uint64_t *event) {
    struct output_search search = {.text = text};
    struct replay replay;
    bool is_sound = replay_open(&replay, trace);
    replay.sink = examine;
    replay.sink_context = &search;
    is_sound = is_sound && drive_replay(&replay, &search.is_found);
    replay_close(&replay);
    for (size_t index = 0; index < OUTPUT_STREAMS; index++) {
        free(search.recent[index].items);
    }
    *pid = search.pid;
    *event = search.event;
    return is_sound && (search.is_found || failure("the program never wrote '%s' to stdout or stderr", text));
}
