#include "host/base/text.h"

#include <stdint.h>
#include <string.h>

#define FIRST_SURROGATE 0xd800
#define LAST_SURROGATE 0xdfff
#define LAST_CODE_POINT 0x10ffff

size_t text_character_bytes(const char *bytes, size_t size) {
    static const uint32_t lowest_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *at = (const uint8_t *)bytes;
    if (size == 0 || at[0] < 0x80) {
        return size > 0;
    }
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] >= 0xf8 || length > size) {
        return 0;
    }
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t index = 1; index < length; index++) {
        if ((at[index] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (at[index] & 0x3fU);
    }
    bool is_surrogate = code >= FIRST_SURROGATE && code <= LAST_SURROGATE;
    return code < lowest_of_length[length] || code > LAST_CODE_POINT || is_surrogate ? 0 : length;
}

bool text_is_control(const char *character) {
    const uint8_t *at = (const uint8_t *)character;
    return at[0] < ' ' || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

char *text_make_printable(char *text) {
    const char *end = text + strlen(text);
    for (char *at = text; at < end;) {
        size_t length = text_character_bytes(at, (size_t)(end - at));
        if (length == 0 || text_is_control(at)) {
            *at++ = '?';
        } else {
            at += length;
        }
    }
    return text;
}

char *text_put_decimal(char *text, uint64_t number) {
    char *end = text + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) {
        end++;
    }
    for (char *at = end; at > text; number /= 10) {
        *--at = (char)('0' + number % 10);
    }
    return end;
}
