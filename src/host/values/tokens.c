#include "host/values/tokens.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/base/report.h"
#include "host/base/text.h"

#define SHOWN_BYTES 60

/* Each reader moves `at` past its token, or returns a complaint. */
struct reader {
    struct arena *arena;
    const char *at;
};

void tokens_note_failure(const char *text, size_t position, const char *complaint) {
    size_t start = position > SHOWN_BYTES / 2 && strlen(text) > SHOWN_BYTES ? position - SHOWN_BYTES / 2 : 0;
    char *message =
        heap_format("%s, at column %zu of `%s%.*s%s`", complaint, position + 1, start > 0 ? "..." : "",
                    SHOWN_BYTES, text + start, strlen(text + start) > SHOWN_BYTES ? "..." : "");
    failure_note("%s", text_make_printable(message));
    free(message);
}

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (unsigned char)character >= 0x80;
}

static const char *take(struct reader *reader, size_t length) {
    reader->at += length;
    return ARENA_FORMAT(reader->arena, "%.*s", (int)length, reader->at - length);
}

static const char *take_word(struct reader *reader) {
    size_t length = 0;
    while (is_in_word(reader->at[length])) {
        length++;
    }
    return take(reader, length);
}

static const char *read_real(struct reader *reader, struct token *token) {
    const char *start = reader->at;
    char *end;
    long double real = strtold(start, &end);
    reader->at = end;
    const char *suffix = take_word(reader);
    uint8_t bytes = sizeof real;
    token->text = "long double";
    if (suffix[0] == '\0' || strcasecmp(suffix, "f") == 0) {
        bytes = suffix[0] == '\0' ? sizeof(double) : sizeof(float);
        real = suffix[0] == '\0' ? strtod(start, NULL) : strtof(start, NULL);
        token->text = suffix[0] == '\0' ? "double" : "float";
    } else if (strcasecmp(suffix, "l") != 0) {
        return "this is not a number";
    }
    token->number = number_from_real(real, (struct format){NUMBER_FLOAT, bytes});
    return NULL;
}

/* The first of C's types that can hold it. */
static const char *type_of_integer(uint64_t value, bool is_decimal, bool is_unsigned, bool is_long) {
    if (!is_long && !is_unsigned && value <= INT32_MAX) {
        return "int";
    }
    if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX) {
        return "unsigned int";
    }
    return is_unsigned || value > INT64_MAX ? "unsigned long" : "long";
}

static const char *read_number(struct reader *reader, struct token *token) {
    static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
    const char *start = reader->at;
    token->kind = TOKEN_NUMBER;
    char after_digits = start[strspn(start, "0123456789")];
    if (after_digits == '.' || after_digits == 'e' || after_digits == 'E') {
        return read_real(reader, token);
    }
    bool is_binary = strncasecmp(start, "0b", 2) == 0 && (start[2] == '0' || start[2] == '1');
    char *end;
    errno = 0;
    uint64_t value = strtoull(is_binary ? start + 2 : start, &end, is_binary ? 2 : 0);
    if (errno != 0) {
        return "this number does not fit in 64 bits";
    }
    reader->at = end;
    const char *suffix = take_word(reader);
    for (size_t index = 0; index < COUNT_OF(suffixes); index++) {
        if (strcasecmp(suffix, suffixes[index]) == 0) {
            token->number = value;
            token->text = type_of_integer(value, start[0] != '0', strpbrk(suffix, "uU") != NULL,
                                          strpbrk(suffix, "lL") != NULL);
            return NULL;
        }
    }
    return "this is not a number";
}

/* What follows a backslash. */
static bool read_escape(struct reader *reader, char *character) {
    static const char letters[] = "abefnrtv\\'\"?";
    static const char meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
    const char *letter = *reader->at == '\0' ? NULL : strchr(letters, *reader->at);
    if (letter != NULL) {
        *character = meanings[letter - letters];
        reader->at++;
        return true;
    }
    bool is_hexadecimal = *reader->at == 'x';
    reader->at += is_hexadecimal;
    size_t digits = is_hexadecimal ? min_u64(strspn(reader->at, "0123456789abcdefABCDEF"), 2)
                                   : min_u64(strspn(reader->at, "01234567"), 3);
    *character = (char)strtoul(take(reader, digits), NULL, is_hexadecimal ? 16 : 8);
    return digits > 0;
}

static const char *read_quoted(struct reader *reader, struct token *token) {
    char quote = *reader->at++;
    char *text = arena_adopt(reader->arena, heap_allocate(strlen(reader->at) + 1));
    while (*reader->at != quote) {
        char character = *reader->at++;
        if (character == '\0') {
            return "this quote is never closed";
        }
        if (character == '\\' && !read_escape(reader, &character)) {
            return "this has an unknown escape";
        }
        text[token->length++] = character;
    }
    reader->at++;
    token->kind = quote == '"' ? TOKEN_STRING : TOKEN_QUOTED;
    token->text = text;
    if (quote == '\'' && token->length == 1) {
        token->kind = TOKEN_NUMBER;
        token->text = "char";
        token->number = (uint8_t)text[0];
    }
    return quote == '\'' && token->length == 0 ? "there is nothing between these quotes" : NULL;
}

static const char *read_sign(struct reader *reader, struct token *token) {
    static const char *const pairs[] = {"->", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    token->kind = TOKEN_SIGN;
    for (size_t index = 0; index < COUNT_OF(pairs); index++) {
        if (strncmp(reader->at, pairs[index], 2) == 0) {
            token->text = take(reader, 2);
            return NULL;
        }
    }
    if (*reader->at == '=' || strncmp(reader->at, "++", 2) == 0 || strncmp(reader->at, "--", 2) == 0) {
        return *reader->at == '=' ? "a recording cannot be changed; to compare, write `==`"
                                  : "a recording cannot be changed";
    }
    token->text = take(reader, 1);
    return strchr("+-*/%&|^~!<>?:()[].,@", token->text[0]) == NULL ? "this character has no meaning here"
                                                                   : NULL;
}

/* After a value, a dot selects a member, even a tuple's `.0`. */
static const char *read_token(struct reader *reader, const struct token *previous, struct token *token) {
    bool follows_sign = previous != NULL && previous->kind == TOKEN_SIGN;
    bool follows_dot =
        follows_sign && (strcmp(previous->text, ".") == 0 || strcmp(previous->text, "->") == 0);
    bool follows_value = previous != NULL && (!follows_sign || strchr(")]", previous->text[0]) != NULL);
    const char *at = reader->at;
    if (!follows_dot && (isdigit((unsigned char)at[0]) ||
                         (!follows_value && at[0] == '.' && isdigit((unsigned char)at[1])))) {
        return read_number(reader, token);
    }
    if (is_in_word(*at)) {
        token->kind = TOKEN_WORD;
        token->text = take_word(reader);
        return NULL;
    }
    return *at == '"' || *at == '\'' ? read_quoted(reader, token) : read_sign(reader, token);
}

const struct token *tokens_read(struct arena *arena, const char *text) {
    struct token *tokens = arena_adopt(arena, heap_allocate((strlen(text) + 1) * sizeof *tokens));
    struct reader reader = {arena, text};
    for (struct token *token = tokens;; token++) {
        reader.at += strspn(reader.at, " \t\r\n");
        *token = (struct token){.position = (size_t)(reader.at - text), .text = ""};
        if (*reader.at == '\0') {
            return tokens;
        }
        const char *complaint = read_token(&reader, token == tokens ? NULL : token - 1, token);
        if (complaint != NULL) {
            tokens_note_failure(text, token->position, complaint);
            return NULL;
        }
    }
}
