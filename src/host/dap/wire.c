#include "host/dap/wire.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/report.h"

#define LENGTH_HEADER "Content-Length:"
#define MOST_HEADER_BYTES 1024
#define MOST_WAITING_REQUESTS 1024
#define READ_BYTES (64 * KIB)

const char *field_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

json_int_t field_number(const json_t *object, const char *key, json_int_t otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

bool field_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

bool field_is(const json_t *object, const char *key, const char *text) {
    const char *found = field_text(object, key);
    return found != NULL && strcmp(found, text) == 0;
}

bool field_address(const json_t *object, const char *key, uint64_t *address) {
    const char *text = field_text(object, key);
    char *end = NULL;
    errno = 0;
    if (text != NULL && isdigit((unsigned char)*text)) {
        *address = strtoull(text, &end, 0) + (uint64_t)field_number(object, "offset", 0);
    }
    return (end != NULL && *end == '\0' && errno == 0) ||
           failure("`%s` must be an address, such as \"0x401000\"", key);
}

json_t *wire_address(uint64_t address) {
    return json_sprintf("0x%lx", address);
}

json_t *wire_text(const void *bytes, size_t size) {
    char *text = heap_allocate(size + 1);
    for (size_t index = 0; index < size; index++) {
        const char byte = ((const char *)bytes)[index];
        text[index] = (char)(byte != '\0' ? byte : '\xff');
    }
    json_t *value = json_text(text);
    free(text);
    return value;
}

bool wire_open(struct wire *wire) {
    signal(SIGPIPE, SIG_IGN);
    *wire = (struct wire){.input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
                          .output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    return (wire->input >= 0 && wire->output >= 0 && freopen("/dev/null", "r", stdin) != NULL &&
            dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) ||
           failure("cannot use standard input and output: %s; --dap is for an editor to run",
                   strerror(errno));
}

void wire_close(struct wire *wire) {
    VECTOR_EACH(request, &wire->requests) {
        json_decref(*request);
    }
    free(wire->requests.items);
    free(wire->unread.items);
    close(wire->input);
    close(wire->output);
}

static void send_message(struct wire *wire, json_t *message) {
    struct byte_buffer text = {0};
    json_object_set_new(message, "seq", json_integer(++wire->sent));
    json_append(&text, message);
    if (dprintf(wire->output, LENGTH_HEADER " %zu\r\n\r\n", text.count) < 0 ||
        !io_write_all(wire->output, text.items, text.count)) {
        wire->is_closed = true;
    }
    free(text.items);
}

void wire_respond(struct wire *wire, const json_t *request, json_t *body) {
    const char *command = field_text(request, "command");
    json_t *response =
        json_pack("{ss sI ss sb}", "type", "response", "request_seq", field_number(request, "seq", 0),
                  "command", command != NULL ? command : "", "success", body != NULL);
    if (body == NULL) {
        /* The text is a variable, as braces in a format would be taken for some. */
        json_t *text = json_text(failure_text());
        json_object_set_new(response, "message", text);
        body = strchr(failure_text(), '{') == NULL ? json_pack("{s{si sO}}", "error", "id", 1, "format", text)
                                                   : json_pack("{s{si ss s{sO}}}", "error", "id", 1, "format",
                                                               "{_text}", "variables", "_text", text);
    }
    json_object_set_new(response, "body", body);
    send_message(wire, response);
}

void wire_event(struct wire *wire, const char *event, json_t *body) {
    send_message(wire, json_pack("{ss ss so}", "type", "event", "event", event, "body", body));
}

void wire_say(struct wire *wire, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *line = heap_format("%s\n", text_make_printable(text));
    wire_event(wire, "output", json_pack("{ss so}", "category", "console", "output", json_text(line)));
    free(line);
}

static void accept_message(struct wire *wire, const char *text, size_t size) {
    json_error_t error;
    json_t *message = json_loadb(text, size, 0, &error);
    const json_t *arguments = json_object_get(message, "arguments");
    if (message == NULL) {
        failure_note("the message is not JSON: %s", error.text);
    } else if (!field_is(message, "type", "request") || field_text(message, "command") == NULL ||
               !json_is_integer(json_object_get(message, "seq"))) {
        failure_note("a message needs \"type\": \"request\", a `command` and a number in `seq`");
    } else if (arguments != NULL && !json_is_object(arguments) && !json_is_null(arguments)) {
        failure_note("`arguments` must be an object");
    } else if (wire->requests.count >= MOST_WAITING_REQUESTS) {
        failure_note("%d requests are waiting already; wait for their responses", MOST_WAITING_REQUESTS);
    } else {
        VECTOR_PUSH(&wire->requests, message);
        return;
    }
    wire_respond(wire, message, NULL);
    json_decref(message);
}

/* Drops bytes up to what may be the next header. */
static size_t lose_place(struct wire *wire, const char *text, size_t size) {
    const size_t name_size = strlen(LENGTH_HEADER);
    if (!wire->is_lost) {
        failure_note("a message must begin with `" LENGTH_HEADER
                     " N` and an empty line, each ended by CR LF");
        wire_respond(wire, NULL, NULL);
    }
    wire->is_lost = true;
    size_t at = 1;
    while (at < size && strncasecmp(text + at, LENGTH_HEADER, min_u64(size - at, name_size)) != 0) {
        at++;
    }
    return at;
}

static bool read_length(const char *text, size_t size, uint64_t *length) {
    char header[MOST_HEADER_BYTES + 1] = {0};
    memcpy(header, text, size);
    for (char *rest, *line = strtok_r(header, "\r\n", &rest); line != NULL;
         line = strtok_r(NULL, "\r\n", &rest)) {
        if (strncasecmp(line, LENGTH_HEADER, strlen(LENGTH_HEADER)) == 0) {
            const char *digits = line + strlen(LENGTH_HEADER) + strspn(line + strlen(LENGTH_HEADER), " \t");
            char *end;
            *length = strtoull(digits, &end, 10);
            return isdigit((unsigned char)*digits) && end[strspn(end, " \t")] == '\0';
        }
    }
    return false;
}

/* Returns how many bytes it has dealt with, which is none if it needs more. */
static size_t consume(struct wire *wire, const char *text, size_t size) {
    if (wire->to_skip > 0) {
        const size_t skipped = min_u64(size, wire->to_skip);
        wire->to_skip -= skipped;
        return skipped;
    }
    const char *end = memmem(text, min_u64(size, MOST_HEADER_BYTES), "\r\n\r\n", 4);
    uint64_t length;
    if (end == NULL && size < MOST_HEADER_BYTES) {
        return 0;
    }
    if (end == NULL || !read_length(text, (size_t)(end - text), &length)) {
        return lose_place(wire, text, size);
    }
    const size_t header_size = (size_t)(end - text) + 4;
    wire->is_lost = false;
    if (length > WIRE_MOST_MESSAGE_BYTES) {
        failure_note("a message of %lu bytes is over the limit of %lu, and is skipped", length,
                     (uint64_t)WIRE_MOST_MESSAGE_BYTES);
        wire_respond(wire, NULL, NULL);
        wire->to_skip = length;
        return header_size;
    }
    if (size - header_size < length) {
        return 0;
    }
    accept_message(wire, text + header_size, length);
    return header_size + length;
}

void wire_receive(struct wire *wire, bool waits) {
    struct pollfd input = {.fd = wire->input, .events = POLLIN};
    struct byte_buffer *unread = &wire->unread;
    if (wire->is_closed || poll(&input, 1, waits ? -1 : 0) <= 0) {
        return;
    }
    VECTOR_RESERVE(unread, unread->count + READ_BYTES);
    const ssize_t got = read(wire->input, unread->items + unread->count, READ_BYTES);
    if (got <= 0) {
        wire->is_closed = got == 0 || (errno != EINTR && errno != EAGAIN);
        return;
    }
    unread->count += (size_t)got;
    size_t done = 0;
    for (size_t used = 1; used > 0 && done < unread->count; done += used) {
        used = consume(wire, (const char *)unread->items + done, unread->count - done);
    }
    unread->count -= done;
    memmove(unread->items, unread->items + done, unread->count);
}

json_t *wire_take(struct wire *wire, size_t index) {
    json_t **slot = &wire->requests.items[index];
    json_t *request = *slot;
    memmove(slot, slot + 1, (--wire->requests.count - index) * sizeof(json_t *));
    return request;
}

bool wire_wants_halt(const struct wire *wire) {
    VECTOR_EACH(request, &wire->requests) {
        if (field_is(*request, "command", "pause") || field_is(*request, "command", "disconnect") ||
            field_is(*request, "command", "terminate")) {
            return true;
        }
    }
    return wire->is_closed && wire->requests.count == 0;
}
