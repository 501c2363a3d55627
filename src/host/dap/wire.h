/* The Debug Adapter Protocol's messages, on standard input and output. Whatever is not a request is answered
 * with an error here, and reading goes on at the next header. */
#pragma once

#include "host/base/heap.h"
#include "host/base/json.h"

#define WIRE_MOST_MESSAGE_BYTES (4 * MIB)

struct wire {
    int input, output;
    struct byte_buffer unread;
    uint64_t to_skip;          /* what is left of an oversized message */
    bool is_lost;              /* it has complained, and is looking for a header */
    bool is_closed;            /* nothing more will come */
    VECTOR(json_t *) requests; /* oldest first */
    json_int_t sent;
};

/* Takes stdin and stdout for itself. Whatever else prints there then goes to stderr. */
bool wire_open(struct wire *wire);
void wire_close(struct wire *wire);

/* Queues the requests that have come, after waiting for some input if asked to. */
void wire_receive(struct wire *wire, bool waits);

/* Takes one out of the queue. It is then the caller's. */
json_t *wire_take(struct wire *wire, size_t index);

/* Whether a request that waits is one to pause or leave, or the client has gone. */
bool wire_wants_halt(const struct wire *wire);

/* These release the body. A response without one is an error, which gives the last failure note. */
void wire_respond(struct wire *wire, const json_t *request, json_t *body);
void wire_event(struct wire *wire, const char *event, json_t *body);

/* A line for the debug console. */
void wire_say(struct wire *wire, const char *format, ...) PRINTF_LIKE(2);

/* Members of a message. What is missing, or of another type, is NULL, `otherwise` or false. */
const char *field_text(const json_t *object, const char *key);
json_int_t field_number(const json_t *object, const char *key, json_int_t otherwise);
bool field_flag(const json_t *object, const char *key);
bool field_is(const json_t *object, const char *key, const char *text);

/* The address in a member, plus the object's `offset`. Notes a failure if it is none. */
bool field_address(const json_t *object, const char *key, uint64_t *address);
json_t *wire_address(uint64_t address);

/* As json_text, for bytes that may hold NULs. */
json_t *wire_text(const void *bytes, size_t size);
