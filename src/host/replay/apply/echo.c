#include "host/replay/apply/echo.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "host/base/io.h"

/* The first for each stream, after which nothing more goes there. */
static int errors[OUTPUT_STREAMS];

static int terminal_descriptor(void) {
    static int descriptor;
    if (descriptor == 0 && (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO))) {
        descriptor = isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
    } else if (descriptor == 0) {
        descriptor = open("/dev/tty", O_WRONLY | O_CLOEXEC | O_NOCTTY);
        descriptor = descriptor > 0 ? descriptor : STDERR_FILENO;
    }
    return descriptor;
}

/* Whoever has sent both outputs elsewhere has not let the trace drive their terminal. */
static bool write_as_text(int descriptor, const void *bytes, size_t size) {
    char *text = heap_allocate(size + 1);
    memcpy(text, bytes, size);
    for (size_t at = 0, length; at < size; at += length) {
        length = text_character_bytes(text + at, size - at);
        bool is_spacing = text[at] == '\n' || text[at] == '\r' || text[at] == '\t';
        if (length == 0 || (text_is_control(text + at) && !is_spacing)) {
            text[at] = '?';
            length = 1;
        }
    }
    bool is_written = io_write_all(descriptor, text, size);
    free(text);
    return is_written;
}

/* Each is one write, which a pipe does not mix with gdb's own. */
static bool write_as_records(const uint8_t *bytes, size_t size) {
    bool is_written = true;
    for (size_t at = 0; is_written && at < size;) {
        char record[PIPE_BUF];
        char *end = stpcpy(record, "@\"");
        for (; at < size && end < record + sizeof record - sizeof "\\000\"\n"; at++) {
            if (bytes[at] == '\n' || bytes[at] == '"' || bytes[at] == '\\') {
                *end++ = '\\';
                *end++ = (char)(bytes[at] == '\n' ? 'n' : bytes[at]);
            } else {
                end += sprintf(end, bytes[at] >= ' ' && bytes[at] <= '~' ? "%c" : "\\%03o", bytes[at]);
            }
        }
        end = stpcpy(end, "\"\n");
        is_written = io_write_all(STDOUT_FILENO, record, (size_t)(end - record));
    }
    return is_written;
}

static bool write_output(const struct echo_options *options, int stream, const void *bytes, size_t size) {
    if (options->speaks_mi) {
        return write_as_records(bytes, size);
    }
    int descriptor = stream == OUTPUT_TERMINAL ? terminal_descriptor() : stream;
    return (descriptor > STDERR_FILENO ? write_as_text : io_write_all)(descriptor, bytes, size);
}

void echo_output(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                 size_t size, bool is_start) {
    const struct echo_options *options = context;
    if (options->take != NULL) {
        options->take(options->context, stream, bytes, size);
        return;
    }
    if (errors[stream - 1] != 0) {
        return;
    }
    if (options->marks_output && is_start && event != NULL) {
        char *mark = heap_format("[rr %u %lu]", event->pid, event->number);
        write_output(options, stream, mark, strlen(mark));
        free(mark);
    }
    if (!write_output(options, stream, bytes, size)) {
        errors[stream - 1] = errno;
    }
}

bool echo_check(void) {
    static const char *const names[OUTPUT_STREAMS] = {"stdout", "stderr", "the terminal"};
    for (size_t index = 0; index < OUTPUT_STREAMS; index++) {
        if (errors[index] != 0) {
            return failure(
                "cannot write the program's output to %s: %s; send it elsewhere, or drop it with -q",
                names[index], strerror(errors[index]));
        }
    }
    return true;
}
