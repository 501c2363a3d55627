/* Parses an expression into a tree. */
#pragma once

#include "host/values/tokens.h"

#define SYNTAX_MOST_BYTES 1024
#define SYNTAX_MOST_NESTING 64

enum node_kind {
    NODE_NUMBER, /* `text` names its type */
    NODE_STRING,
    NODE_NAME, /* of a value, or for sizeof perhaps of a type */
    NODE_REGISTER,
    NODE_MEMBER,
    NODE_INDEX,
    NODE_UNARY, /* `text` is the operator */
    NODE_BINARY,
    NODE_CONDITIONAL,
    NODE_SAME_TEXT,
    NODE_CAST, /* the type, and then the value */
    NODE_SIZEOF,
    /* Types. */
    NODE_BUILTIN,
    NODE_TYPE_NAME,
    NODE_CONST,
    NODE_POINTER,
    NODE_ARRAY, /* of `number` elements */
};

struct node {
    enum node_kind kind;
    size_t position;
    const char *text;
    size_t length;         /* of a string */
    const char *qualifier; /* the file before a name, or the keyword before a type's; or NULL */
    number_bits number;
    const struct node *operands[3];
};

/* Only a scope can tell whether `(a) - b` is a cast. */
typedef bool type_test(void *context, const char *name);

/* Without a test, such a name is taken for a value. Returns NULL having noted a failure. */
const struct node *syntax_parse(struct arena *arena, const char *text, type_test *is_type, void *context);
