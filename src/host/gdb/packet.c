#include "host/gdb/packet.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define CONTROL_C 3
#define ESCAPE '}'
#define ESCAPE_FLIP 0x20

static int digit_value(int character) {
    if (character >= '0' && character <= '9') {
        return character - '0';
    }
    int lower = character | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static enum packet_event check_packet(const struct packet_parser *parser, int second_digit) {
    if (parser->size > PACKET_MAX_BYTES) {
        return PACKET_OVERSIZED;
    }
    bool is_whole = parser->first_digit >= 0 && second_digit >= 0 &&
                    parser->first_digit * 16 + second_digit == parser->sum;
    return is_whole ? PACKET_READY : PACKET_CORRUPT;
}

enum packet_event packet_parser_feed(struct packet_parser *parser, uint8_t byte) {
    if (byte == '$') { /* never part of a packet, so whatever came before was cut short */
        bool was_between = parser->state == PARSER_BETWEEN;
        parser->state = PARSER_IN_BODY;
        parser->size = parser->sum = 0;
        return was_between ? PACKET_NOTHING : PACKET_CORRUPT;
    }
    switch (parser->state) {
    case PARSER_BETWEEN:
        if (byte == CONTROL_C) {
            return PACKET_INTERRUPT;
        }
        return byte == '-' ? PACKET_RESEND : PACKET_NOTHING;
    case PARSER_IN_BODY:
        if (byte == '#') {
            parser->state = PARSER_AT_CHECKSUM;
        } else if (parser->size++ < PACKET_MAX_BYTES) {
            parser->body[parser->size - 1] = (char)byte;
            parser->sum += byte;
        }
        return PACKET_NOTHING;
    case PARSER_AT_CHECKSUM:
        parser->first_digit = digit_value(byte);
        parser->state = PARSER_IN_CHECKSUM;
        return PACKET_NOTHING;
    default:
        parser->state = PARSER_BETWEEN;
        return check_packet(parser, digit_value(byte));
    }
}

void packet_frame(struct byte_buffer *wire, const struct byte_buffer *body) {
    uint8_t sum = 0;
    VECTOR_RESERVE(wire, wire->count + 2 * body->count + 2);
    wire->items[wire->count++] = '$';
    for (size_t index = 0; index < body->count; index++) {
        uint8_t byte = body->items[index];
        if (byte == '$' || byte == '#' || byte == '*' || byte == ESCAPE) {
            sum += wire->items[wire->count++] = ESCAPE;
            byte ^= ESCAPE_FLIP;
        }
        sum += wire->items[wire->count++] = byte;
    }
    wire->items[wire->count++] = '#';
    packet_add_hex(wire, &sum, 1);
}

void packet_add(struct byte_buffer *body, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    VECTOR_RESERVE(body, body->count + length + 1);
    va_start(arguments, format);
    vsnprintf((char *)body->items + body->count, length + 1, format, arguments);
    va_end(arguments);
    body->count += length;
}

void packet_add_hex(struct byte_buffer *body, const void *bytes, size_t size) {
    static const uint8_t digits[] = "0123456789abcdef";
    VECTOR_RESERVE(body, body->count + 2 * size);
    for (size_t index = 0; index < size; index++) {
        uint8_t byte = ((const uint8_t *)bytes)[index];
        body->items[body->count++] = digits[byte / 16];
        body->items[body->count++] = digits[byte % 16];
    }
}

bool packet_parse_decimal(const char *text, uint64_t *value) {
    char *end;
    errno = 0;
    *value = strtoul(text, &end, 10);
    return (*text >= '0' && *text <= '9' && *end == '\0' && errno == 0) ||
           failure("'%s' is not a number", text);
}

static void reject(struct cursor *cursor) {
    cursor->is_malformed = true;
    cursor->at = cursor->end;
}

bool cursor_skip(struct cursor *cursor, const char *text) {
    size_t length = strlen(text);
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, text, length) != 0) {
        return false;
    }
    cursor->at += length;
    return true;
}

void cursor_expect(struct cursor *cursor, const char *text) {
    if (!cursor_skip(cursor, text)) {
        reject(cursor);
    }
}

bool cursor_has_more(const struct cursor *cursor) {
    return cursor->at < cursor->end;
}

bool cursor_finish(struct cursor *cursor) {
    if (cursor_has_more(cursor)) {
        reject(cursor);
    }
    return !cursor->is_malformed;
}

struct cursor cursor_field(struct cursor *cursor, char separator) {
    const char *found = memchr(cursor->at, separator, (size_t)(cursor->end - cursor->at));
    struct cursor field = {cursor->at, found != NULL ? found : cursor->end, cursor->is_malformed};
    cursor->at = found != NULL ? found + 1 : cursor->end;
    return field;
}

bool cursor_equals(struct cursor cursor, const char *text) {
    return cursor_skip(&cursor, text) && !cursor_has_more(&cursor);
}

uint64_t cursor_number(struct cursor *cursor) {
    const char *start = cursor->at;
    uint64_t value = 0;
    bool is_too_large = false;
    for (; cursor_has_more(cursor) && digit_value(*cursor->at) >= 0; cursor->at++) {
        is_too_large |= value > UINT64_MAX / 16;
        value = value * 16 + (uint64_t)digit_value(*cursor->at);
    }
    if (cursor->at == start || is_too_large) {
        reject(cursor);
        return 0;
    }
    return value;
}

static uint32_t read_id(struct cursor *cursor) {
    uint64_t id = cursor_skip(cursor, "-1") ? 0 : cursor_number(cursor);
    if (id > UINT32_MAX) {
        reject(cursor);
        return 0;
    }
    return (uint32_t)id;
}

uint32_t cursor_peek_process(struct cursor cursor) {
    return cursor_skip(&cursor, "p") ? read_id(&cursor) : 0;
}

uint32_t cursor_thread(struct cursor *cursor) {
    if (cursor_skip(cursor, "p")) {
        read_id(cursor);
        if (!cursor_skip(cursor, ".")) {
            return 0;
        }
    }
    return read_id(cursor);
}

void cursor_hex_bytes(struct cursor *cursor, size_t limit, struct byte_buffer *bytes) {
    for (size_t done = 0; done < limit && cursor_has_more(cursor) && digit_value(*cursor->at) >= 0; done++) {
        if (cursor->end - cursor->at < 2 || digit_value(cursor->at[1]) < 0) {
            reject(cursor);
            return;
        }
        VECTOR_PUSH(bytes, (uint8_t)(digit_value(cursor->at[0]) * 16 + digit_value(cursor->at[1])));
        cursor->at += 2;
    }
}

char *cursor_hex_text(struct cursor *cursor) {
    struct byte_buffer text = {0};
    cursor_hex_bytes(cursor, SIZE_MAX, &text);
    VECTOR_PUSH(&text, '\0');
    return (char *)text.items;
}

void cursor_binary(struct cursor *cursor, struct byte_buffer *bytes) {
    while (cursor_has_more(cursor)) {
        bool is_escaped = *cursor->at == ESCAPE;
        cursor->at += is_escaped;
        if (!cursor_has_more(cursor)) {
            reject(cursor);
            return;
        }
        VECTOR_PUSH(bytes, (uint8_t)(*cursor->at ^ (is_escaped ? ESCAPE_FLIP : 0)));
        cursor->at++;
    }
}

void packet_add_xml_text(struct byte_buffer *document, const char *text) {
    for (; *text != '\0'; text++) {
        if (strchr("&<>\"'", *text) != NULL) {
            packet_add(document, "&#%d;", *text);
        } else {
            VECTOR_PUSH(document, (uint8_t)((unsigned char)*text < ' ' ? '?' : *text));
        }
    }
}
