/* Splits an expression's text into tokens. */
#pragma once

#include "host/values/arena.h"
#include "host/values/numbers.h"

enum token_kind {
    TOKEN_END,
    TOKEN_SIGN,
    TOKEN_WORD,   /* which may begin with `$` */
    TOKEN_QUOTED, /* a name between single quotes */
    TOKEN_STRING,
    TOKEN_NUMBER, /* or a character */
};

struct token {
    enum token_kind kind;
    size_t position;
    const char *text; /* without quotes or escapes; for a number, the name of its type */
    size_t length;    /* of a string, which may hold NULs */
    number_bits number;
};

/* The last is a TOKEN_END. Returns NULL, having noted a failure, if the text is malformed. */
const struct token *tokens_read(struct arena *arena, const char *text);

/* Notes a failure at a position in an expression's text. */
void tokens_note_failure(const char *text, size_t position, const char *complaint);
