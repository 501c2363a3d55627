/* The framing and the fields of gdb's remote serial protocol. No I/O, and no input is trusted. */
#pragma once

#include "host/base/heap.h"

/* The longest body that is accepted. Clients are told, and keep their requests and reads within it. */
#define PACKET_MAX_BYTES (64 * KIB)

enum packet_event {
    PACKET_NOTHING,
    PACKET_READY,     /* in the parser's body, still escaped, until the next byte is fed */
    PACKET_INTERRUPT, /* Ctrl-C */
    PACKET_RESEND,    /* the client did not get the last reply whole */
    PACKET_CORRUPT,
    PACKET_OVERSIZED,
};

/* All zeros is a parser between packets. */
struct packet_parser {
    enum { PARSER_BETWEEN, PARSER_IN_BODY, PARSER_AT_CHECKSUM, PARSER_IN_CHECKSUM } state;
    uint8_t sum;
    int first_digit;
    size_t size; /* may exceed what the body holds */
    char body[PACKET_MAX_BYTES];
};

enum packet_event packet_parser_feed(struct packet_parser *parser, uint8_t byte);

/* Appends a body to `wire`, escaped and framed. */
void packet_frame(struct byte_buffer *wire, const struct byte_buffer *body);

void packet_add(struct byte_buffer *body, const char *format, ...) PRINTF_LIKE(2);
void packet_add_hex(struct byte_buffer *body, const void *bytes, size_t size);

/* The arguments of commands are decimal, unlike the rest of the protocol. It notes any failure. */
bool packet_parse_decimal(const char *text, uint64_t *value);

/* Reads a body's fields. After a mistake everything reads as zero or empty, so one check at the end will do.
 */
struct cursor {
    const char *at;
    const char *end;
    bool is_malformed;
};

/* Moves past `text` if that is next. */
bool cursor_skip(struct cursor *cursor, const char *text);
void cursor_expect(struct cursor *cursor, const char *text);
bool cursor_has_more(const struct cursor *cursor);

/* Whether all has been read, and read well. Anything left over is a mistake. */
bool cursor_finish(struct cursor *cursor);

/* What lies before the next `separator`, or the end. It moves past both. */
struct cursor cursor_field(struct cursor *cursor, char separator);
bool cursor_equals(struct cursor cursor, const char *text);

/* A hexadecimal number. */
uint64_t cursor_number(struct cursor *cursor);

/* A thread id, with or without its process. Returns 0 for "any" and "all". */
uint32_t cursor_thread(struct cursor *cursor);

/* The process of the thread id that comes next, or 0 if that names none. */
uint32_t cursor_peek_process(struct cursor cursor);
/* Appends at most `limit` bytes, for as long as pairs of hexadecimal digits come. */
void cursor_hex_bytes(struct cursor *cursor, size_t limit, struct byte_buffer *bytes);

/* The same as a string, which is the caller's to free. */
char *cursor_hex_text(struct cursor *cursor);

/* Appends all the rest, unescaped. */
void cursor_binary(struct cursor *cursor, struct byte_buffer *bytes);

/* For the value of an attribute. */
void packet_add_xml_text(struct byte_buffer *document, const char *text);
