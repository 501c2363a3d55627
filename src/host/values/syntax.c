#include "host/values/syntax.h"

#include <string.h>

#include "host/base/report.h"

struct parser {
    struct arena *arena;
    const char *text;
    const struct token *next;
    unsigned depth;
    type_test *is_type;
    void *context;
};

/* From the loosest to the tightest. */
static const char *const binary_operators[] = {
    " || ", " && ", " | ", " ^ ", " & ", " == != ", " < > <= >= ", " << >> ", " @ ", " + - ", " * / % ",
};

#define TAG_WORDS " struct union enum class "
#define QUALIFIER_WORDS " const volatile "
#define BUILTIN_WORDS " void bool _Bool char short int long signed unsigned float double __int128 "

/* The list has a space on both sides of each of its words. */
static bool is_among(const struct token *token, const char *list) {
    if (token->kind != TOKEN_SIGN && token->kind != TOKEN_WORD) {
        return false;
    }
    for (const char *at = list; (at = strstr(at, token->text)) != NULL; at++) {
        if (at[-1] == ' ' && at[strlen(token->text)] == ' ') {
            return true;
        }
    }
    return false;
}

static bool is(const struct token *token, const char *text) {
    return (token->kind == TOKEN_SIGN || token->kind == TOKEN_WORD) && strcmp(token->text, text) == 0;
}

static bool accept(struct parser *parser, const char *text) {
    bool is_there = is(parser->next, text);
    parser->next += is_there;
    return is_there;
}

static const struct node *complain(struct parser *parser, const char *complaint) {
    tokens_note_failure(parser->text, parser->next->position, complaint);
    return NULL;
}

static bool expect(struct parser *parser, const char *sign) {
    return accept(parser, sign) ||
           complain(parser, ARENA_FORMAT(parser->arena, "expected `%s`", sign)) != NULL;
}

static struct node *make(struct parser *parser, enum node_kind kind, const struct token *token,
                         const struct node *first, const struct node *second) {
    struct node node = {.kind = kind,
                        .position = token->position,
                        .text = token->text,
                        .length = token->length,
                        .number = token->number,
                        .operands = {first, second}};
    return ARENA_COPY(parser->arena, &node);
}

static bool is_name(const struct token *token) {
    return token->kind == TOKEN_QUOTED ||
           (token->kind == TOKEN_WORD && token->text[0] != '$' &&
            !is_among(token, TAG_WORDS QUALIFIER_WORDS BUILTIN_WORDS " sizeof "));
}

/* Words joined by `::`. Returns NULL, moving nothing, if there is no name. */
static const char *take_name(struct parser *parser) {
    const char *name = "";
    if (is_name(parser->next)) {
        name = parser->next++->text;
    }
    while (is(parser->next, "::") && is_name(parser->next + 1)) {
        name = ARENA_FORMAT(parser->arena, "%s::%s", name, parser->next[1].text);
        parser->next += 2;
    }
    return name[0] == '\0' ? NULL : name;
}

static const struct node *parse_builtin(struct parser *parser) {
    struct node *node = make(parser, NODE_BUILTIN, parser->next, NULL, NULL);
    const char *sign = "";
    const char *size = "";
    const char *base = "";
    for (; is_among(parser->next, BUILTIN_WORDS); parser->next++) {
        const char **part = is_among(parser->next, " signed unsigned ") ? &sign
                            : is_among(parser->next, " short long ")    ? &size
                                                                        : &base;
        *part = ARENA_FORMAT(parser->arena, "%s%s ", *part, parser->next->text);
    }
    if (base[0] == '\0' || strcmp(base, "int ") == 0) {
        base = size[0] == '\0' ? "int " : "";
    }
    if (strcmp(sign, "signed ") == 0 && strcmp(base, "char ") != 0) {
        sign = "";
    }
    const char *name = ARENA_FORMAT(parser->arena, "%s%s%s", sign, size, base);
    node->text = ARENA_FORMAT(parser->arena, "%.*s", (int)strlen(name) - 1, name);
    return node;
}

static bool skip_qualifiers(struct parser *parser) {
    bool is_const = false;
    for (; is_among(parser->next, QUALIFIER_WORDS); parser->next++) {
        is_const |= is(parser->next, "const");
    }
    return is_const;
}

static const struct node *parse_specifiers(struct parser *parser) {
    const struct token *start = parser->next;
    bool is_const = skip_qualifiers(parser);
    const struct node *type;
    if (is_among(parser->next, BUILTIN_WORDS)) {
        type = parse_builtin(parser);
    } else {
        struct node *named = make(parser, NODE_TYPE_NAME, parser->next, NULL, NULL);
        named->qualifier = is_among(parser->next, TAG_WORDS) ? parser->next++->text : NULL;
        named->text = take_name(parser);
        if (named->text == NULL) {
            return complain(parser, "expected the name of a type");
        }
        type = named;
    }
    is_const |= skip_qualifiers(parser);
    return is_const ? make(parser, NODE_CONST, start, type, NULL) : type;
}

static const struct node *parse_dimensions(struct parser *parser, const struct node *element) {
    if (!accept(parser, "[")) {
        return element;
    }
    const struct token *length = parser->next;
    if (length->kind != TOKEN_NUMBER || strcmp(length->text, "int") != 0) {
        return complain(parser, "expected the length of the array");
    }
    parser->next++;
    element = expect(parser, "]") ? parse_dimensions(parser, element) : NULL;
    return element == NULL ? NULL : make(parser, NODE_ARRAY, length, element, NULL);
}

/* A type and the bracket that closes it. */
static const struct node *parse_type(struct parser *parser) {
    const struct node *type = parse_specifiers(parser);
    while (type != NULL && is(parser->next, "*")) {
        type = make(parser, NODE_POINTER, parser->next++, type, NULL);
        skip_qualifiers(parser);
    }
    const struct token *bracket = parser->next;
    bool points_to_array = is(bracket, "(") && is(bracket + 1, "*") && is(bracket + 2, ")");
    parser->next += points_to_array ? 3 : 0;
    type = type == NULL ? NULL : parse_dimensions(parser, type);
    if (type == NULL || !expect(parser, ")")) {
        return NULL;
    }
    return points_to_array ? make(parser, NODE_POINTER, bracket, type, NULL) : type;
}

/* Whether a bracket comes next, with a type in it. */
static bool is_at_type(const struct parser *parser, bool is_cast) {
    struct parser ahead = *parser;
    if (!accept(&ahead, "(")) {
        return false;
    }
    if (is_among(ahead.next, TAG_WORDS QUALIFIER_WORDS BUILTIN_WORDS)) {
        return true;
    }
    const char *name = take_name(&ahead);
    const struct token *next = ahead.next;
    while (is_among(next, " * const volatile ")) {
        next++;
    }
    if (name == NULL || next != ahead.next) {
        return name != NULL && is_among(next, " ) [ ");
    }
    if (is(next, "(")) {
        return is(next + 1, "*") && is(next + 2, ")");
    }
    if (!is_cast || !is(next, ")")) {
        return false;
    }
    if (is_among(next + 1, " * & + - ")) {
        return parser->is_type != NULL && parser->is_type(parser->context, name);
    }
    return next[1].kind > TOKEN_SIGN || is_among(next + 1, " ( ! ~ :: ");
}

static const struct node *parse_expression(struct parser *parser);

static const struct node *parse_dollar(struct parser *parser) {
    const struct token *token = parser->next++;
    if (!is(token, "$_streq")) {
        return make(parser, NODE_REGISTER, token, NULL, NULL);
    }
    const struct node *first = expect(parser, "(") ? parse_expression(parser) : NULL;
    const struct node *second = first != NULL && expect(parser, ",") ? parse_expression(parser) : NULL;
    return second != NULL && expect(parser, ")") ? make(parser, NODE_SAME_TEXT, token, first, second) : NULL;
}

static const struct node *parse_primary(struct parser *parser) {
    const struct token *token = parser->next;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_STRING) {
        return make(parser, token->kind == TOKEN_NUMBER ? NODE_NUMBER : NODE_STRING, parser->next++, NULL,
                    NULL);
    }
    if (token->kind == TOKEN_WORD && token->text[0] == '$') {
        return parse_dollar(parser);
    }
    if (accept(parser, "(")) {
        const struct node *inner = parse_expression(parser);
        return inner != NULL && expect(parser, ")") ? inner : NULL;
    }
    struct node *node = make(parser, NODE_NAME, token, NULL, NULL);
    if (token->kind == TOKEN_QUOTED && strchr(token->text, '.') != NULL && is(token + 1, "::")) {
        node->qualifier = token->text;
        parser->next += 2;
    }
    node->text = take_name(parser);
    return node->text != NULL ? node : complain(parser, "expected a value");
}

static const struct node *parse_postfix(struct parser *parser) {
    const struct node *node = parse_primary(parser);
    while (node != NULL && is_among(parser->next, " . -> [ ( ")) {
        const struct token *sign = parser->next;
        if (is(sign, "(")) {
            return complain(
                parser, "functions cannot be called here; `reprise replay` opens gdb, which can call them");
        }
        parser->next++;
        if (is(sign, "[")) {
            const struct node *index = parse_expression(parser);
            node = index != NULL && expect(parser, "]") ? make(parser, NODE_INDEX, sign, node, index) : NULL;
        } else if (parser->next->kind == TOKEN_WORD || parser->next->kind == TOKEN_QUOTED) {
            node = make(parser, NODE_MEMBER, parser->next++, node, NULL);
        } else {
            return complain(parser, "expected the name of a member");
        }
    }
    return node;
}

typedef const struct node *rule(struct parser *parser);

static const struct node *parse_nested(struct parser *parser, rule *parse) {
    if (parser->depth >= SYNTAX_MOST_NESTING) {
        return complain(parser, ARENA_FORMAT(parser->arena, "an expression may be nested at most %d deep",
                                             SYNTAX_MOST_NESTING));
    }
    parser->depth++;
    const struct node *node = parse(parser);
    parser->depth--;
    return node;
}

static const struct node *parse_unary(struct parser *parser) {
    const struct token *token = parser->next;
    const struct node *operand;
    if (accept(parser, "sizeof")) {
        operand = is_at_type(parser, false) && accept(parser, "(") ? parse_type(parser)
                                                                   : parse_nested(parser, parse_unary);
        return operand == NULL ? NULL : make(parser, NODE_SIZEOF, token, operand, NULL);
    }
    if (is_among(token, " * & + - ! ~ ")) {
        parser->next++;
        operand = parse_nested(parser, parse_unary);
        return operand == NULL ? NULL : make(parser, NODE_UNARY, token, operand, NULL);
    }
    if (is_at_type(parser, true) && accept(parser, "(")) {
        const struct node *type = parse_type(parser);
        operand = type == NULL ? NULL : parse_nested(parser, parse_unary);
        return operand == NULL ? NULL : make(parser, NODE_CAST, token, type, operand);
    }
    return parse_postfix(parser);
}

static const struct node *parse_binary(struct parser *parser, size_t level) {
    if (level == COUNT_OF(binary_operators)) {
        return parse_unary(parser);
    }
    const struct node *left = parse_binary(parser, level + 1);
    while (left != NULL && is_among(parser->next, binary_operators[level])) {
        const struct token *sign = parser->next++;
        const struct node *right = parse_binary(parser, level + 1);
        left = right == NULL ? NULL : make(parser, NODE_BINARY, sign, left, right);
    }
    return left;
}

static const struct node *parse_conditional(struct parser *parser) {
    const struct node *condition = parse_binary(parser, 0);
    const struct token *sign = parser->next;
    if (condition == NULL || !accept(parser, "?")) {
        return condition;
    }
    struct node *node = make(parser, NODE_CONDITIONAL, sign, condition, parse_expression(parser));
    node->operands[2] = node->operands[1] != NULL && expect(parser, ":") ? parse_expression(parser) : NULL;
    return node->operands[2] == NULL ? NULL : node;
}

static const struct node *parse_expression(struct parser *parser) {
    return parse_nested(parser, parse_conditional);
}

const struct node *syntax_parse(struct arena *arena, const char *text, type_test *is_type, void *context) {
    if (strlen(text) > SYNTAX_MOST_BYTES) {
        failure_note("an expression may have at most %d bytes, and this has %zu", SYNTAX_MOST_BYTES,
                     strlen(text));
        return NULL;
    }
    struct parser parser = {.arena = arena,
                            .text = text,
                            .next = tokens_read(arena, text),
                            .is_type = is_type,
                            .context = context};
    const struct node *tree = parser.next == NULL ? NULL : parse_expression(&parser);
    return tree == NULL || parser.next->kind == TOKEN_END
               ? tree
               : complain(&parser, "expected an operator, or the end");
}
