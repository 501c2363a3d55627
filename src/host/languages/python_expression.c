#include "host/languages/python_expression.h"

#include "host/base/report.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NESTING 100
#define LONGEST_TOKEN 1024

/* An expression is evaluated as it is parsed. */
struct parser {
    struct python *python;
    uint64_t frame;
    const char *text;
    const char *next;
    unsigned depth;
    const struct named_object *alias; /* or NULL */
    bool is_skipping; /* only the syntax matters: there is no frame, or `and` or `or` has its answer */
};

static bool parse_or(struct parser *parser, struct language_object *value);

static struct language_object integer(int64_t number) {
    return (struct language_object){.kind = OBJECT_INTEGER, .integer = number};
}

static struct language_object truth(bool is_true) {
    return (struct language_object){.kind = OBJECT_TRUTH, .integer = is_true};
}

/* A number, a truth or None as a literal would be. Anything else stays in memory. */
static struct language_object plain(const struct python *python, struct language_object object) {
    const enum python_kind kind =
        object.kind == OBJECT_IN_MEMORY ? python_kind_of(python, object.address) : PYTHON_OTHER;
    if ((kind == PYTHON_INT || kind == PYTHON_BOOL) &&
        python_integer(python, object.address, &object.integer)) {
        object.kind = kind == PYTHON_INT ? OBJECT_INTEGER : OBJECT_TRUTH;
    } else if (kind == PYTHON_FLOAT) {
        object.kind = OBJECT_REAL;
        object.real = python_real(python, object.address + PYTHON_OBJECT_BODY);
    } else if (kind == PYTHON_NONE) {
        object.kind = OBJECT_NOTHING;
    }
    return object;
}

static bool is_number(struct language_object object) {
    return object.kind == OBJECT_INTEGER || object.kind == OBJECT_TRUTH || object.kind == OBJECT_REAL;
}

static long double number_of(struct language_object object) {
    return object.kind == OBJECT_REAL ? object.real : (long double)object.integer;
}

/* On the heap, or NULL if it is no string. */
static char *text_of(const struct python *python, struct language_object object) {
    if (object.kind == OBJECT_IN_MEMORY && python_kind_of(python, object.address) == PYTHON_STR) {
        return python_text(python, object.address);
    }
    return object.kind == OBJECT_TEXT ? heap_format("%s", object.text) : NULL;
}

bool python_is_true(const struct python *python, struct language_object object) {
    object = plain(python, object);
    if (object.kind == OBJECT_IN_MEMORY) {
        return python_length(python, object.address) != 0;
    }
    return object.kind == OBJECT_TEXT ? *object.text != 0 : is_number(object) && number_of(object) != 0;
}

enum order { LESS, EQUAL, GREATER, UNEQUAL, UNKNOWN };

static enum order order_of(const struct python *python, struct language_object left,
                           struct language_object right) {
    left = plain(python, left);
    right = plain(python, right);
    if (is_number(left) && is_number(right)) {
        const long double a = number_of(left);
        const long double b = number_of(right);
        return a < b ? LESS : a > b ? GREATER : a == b ? EQUAL : UNEQUAL;
    }
    char *a = text_of(python, left);
    char *b = text_of(python, right);
    enum order order =
        left.kind == OBJECT_IN_MEMORY && right.kind == OBJECT_IN_MEMORY && a == NULL && b == NULL ? UNKNOWN
                                                                                                  : UNEQUAL;
    if (a != NULL && b != NULL) {
        const int sign = strcmp(a, b);
        order = sign < 0 ? LESS : sign > 0 ? GREATER : EQUAL;
    } else if (left.kind == right.kind &&
               (left.kind == OBJECT_NOTHING || (left.address != 0 && left.address == right.address))) {
        order = EQUAL;
    }
    free(a);
    free(b);
    return order;
}

uint64_t python_find_entry(const struct python *python, uint64_t container, struct language_object key) {
    const struct python_entries entries = python_entries_of(python, container, PYTHON_MOST_ITEMS);
    uint64_t slot = 0;
    for (size_t index = 0; index < entries.count && slot == 0; index++) {
        const struct python_entry *entry = &entries.items[index];
        const struct language_object own = {.address = entry->key != 0 ? entry->key : entry->value};
        slot = order_of(python, own, key) == EQUAL ? entry->slot : 0;
    }
    free(entries.items);
    return slot;
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80) != 0;
}

static bool accept(struct parser *parser, const char *token) {
    const size_t length = strlen(token);
    parser->next += strspn(parser->next, " \t");
    if (strncmp(parser->next, token, length) != 0 ||
        (length > 0 && is_in_name(*token) && is_in_name(parser->next[length]))) {
        return false;
    }
    parser->next += length;
    return true;
}

static bool refuse(const struct parser *parser, const char *wanted) {
    return failure("in the Python expression `%s`, %s should come %s%s; calls other than len() cannot be run",
                   parser->text, wanted, *parser->next != 0 ? "before " : "last", parser->next);
}

static bool expect(struct parser *parser, const char *token) {
    return accept(parser, token) || refuse(parser, token);
}

static bool parse_name(struct parser *parser, char name[LONGEST_TOKEN]) {
    size_t length = 0;
    accept(parser, "");
    while (is_in_name(*parser->next) && length + 1 < LONGEST_TOKEN) {
        name[length++] = *parser->next++;
    }
    name[length] = 0;
    return length > 0 || refuse(parser, "a name or a value");
}

static bool parse_string(struct parser *parser, struct language_object *value) {
    char text[LONGEST_TOKEN];
    size_t length = 0;
    const char quote = *parser->next++;
    for (; *parser->next != quote; parser->next++) {
        const bool is_escape = *parser->next == '\\';
        parser->next += is_escape;
        if (*parser->next == 0 || length + 1 == sizeof text ||
            (is_escape && strchr("nt\\'\"", *parser->next) == NULL)) {
            return refuse(parser, "the end of the string");
        }
        text[length++] = (char)(is_escape && *parser->next == 'n'   ? '\n'
                                : is_escape && *parser->next == 't' ? '\t'
                                                                    : *parser->next);
    }
    parser->next++;
    text[length] = 0;
    *value = (struct language_object){
        .kind = OBJECT_TEXT,
        .text = parser->is_skipping ? "" : python_place(parser->python, text, "", 0)->function};
    return true;
}

static bool parse_number(struct parser *parser, struct language_object *value) {
    char *whole_end;
    char *real_end;
    const double real = strtod(parser->next, &real_end);
    errno = 0;
    *value = integer(strtoll(parser->next, &whole_end, parser->next[1] == 'x' ? 16 : 10));
    if (real_end > whole_end) {
        *value = (struct language_object){.kind = OBJECT_REAL, .real = real};
    } else if (errno != 0) {
        return refuse(parser, "a number that fits in 64 bits");
    }
    parser->next = real_end;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than MOST_NESTING */
static bool parse_length(struct parser *parser, struct language_object *value) {
    if (!parse_or(parser, value) || !expect(parser, ")")) {
        return false;
    }
    *value = integer(parser->is_skipping ? 0 : python_length(parser->python, value->address));
    return value->integer >= 0 || failure("in `%s`, len() is not of a built-in container", parser->text);
}

static bool parse_atom(struct parser *parser, struct language_object *value) {
    char name[LONGEST_TOKEN];
    if (accept(parser, "(")) {
        return parse_or(parser, value) && expect(parser, ")");
    }
    if (*parser->next == '"' || *parser->next == '\'') {
        return parse_string(parser, value);
    }
    if (isdigit((unsigned char)*parser->next)) {
        return parse_number(parser, value);
    }
    if (!parse_name(parser, name)) {
        return false;
    }
    if (strcmp(name, "len") == 0 && accept(parser, "(")) {
        return parse_length(parser, value);
    }
    if (strcmp(name, "True") == 0 || strcmp(name, "False") == 0) {
        *value = truth(*name == 'T');
    } else if (strcmp(name, "None") == 0 || parser->is_skipping) {
        *value = (struct language_object){.kind = OBJECT_NOTHING};
    } else {
        *value = python_object_in(parser->python, python_frame_find(parser->python, parser->frame, name));
        return value->address != 0 || failure(value->slot != 0 ? "the variable %s is not bound here"
                                                               : "the name %s is not defined here",
                                              name);
    }
    return true;
}

static bool take_attribute(const struct parser *parser, const char *name, struct language_object *value) {
    *value = python_object_in(parser->python, python_find_attribute(parser->python, value->address, name));
    if (python_kind_of(parser->python, value->address) == PYTHON_PROPERTY) {
        return failure("%s is a property, whose code cannot be run; ask for the attribute behind it", name);
    }
    return value->address != 0 || failure("in `%s`, no attribute %s is stored", parser->text, name);
}

static bool take_item(const struct parser *parser, struct language_object key,
                      struct language_object *value) {
    const struct python *python = parser->python;
    const enum python_kind kind = python_kind_of(python, value->address);
    if (kind == PYTHON_DICT) {
        *value = python_object_in(python, python_find_entry(python, value->address, key));
        return value->address != 0 || failure("in `%s`, the dict has no such key", parser->text);
    }
    key = plain(python, key);
    if ((kind != PYTHON_LIST && kind != PYTHON_TUPLE) || key.kind != OBJECT_INTEGER) {
        return failure("in `%s`, only a dict, or a list or tuple by an integer, can be subscripted",
                       parser->text);
    }
    const uint64_t length = (uint64_t)python_length(python, value->address);
    const uint64_t index = (uint64_t)key.integer + (key.integer < 0 ? length : 0);
    *value = python_object_in(python, index < length ? python_item_slot(python, value->address, index) : 0);
    return index < length || failure("in `%s`, the index %ld is out of range", parser->text, key.integer);
}

static bool parse_alias(struct parser *parser, struct language_object *value) {
    const char *name = parser->alias != NULL ? parser->alias->name : NULL;
    const char *start = parser->next;
    if (name == NULL || !accept(parser, name) || is_in_name(*parser->next)) {
        parser->next = start;
        return false;
    }
    *value = parser->alias->object;
    return true;
}

static bool parse_postfix(struct parser *parser, struct language_object *value) {
    bool is_fine = parse_alias(parser, value) || parse_atom(parser, value);
    while (is_fine) {
        const uint64_t owner = value->address;
        char name[LONGEST_TOKEN];
        struct language_object key = {0};
        if (accept(parser, ".")) {
            is_fine =
                parse_name(parser, name) && (parser->is_skipping || take_attribute(parser, name, value));
        } else if (accept(parser, "[")) {
            is_fine = parse_or(parser, &key) && expect(parser, "]") &&
                      (parser->is_skipping || take_item(parser, key, value));
        } else {
            break;
        }
        value->owner = owner;
    }
    return is_fine;
}

static bool calculate(const struct parser *parser, char sign, struct language_object *left,
                      struct language_object right) {
    *left = plain(parser->python, *left);
    right = plain(parser->python, right);
    const bool is_whole = left->kind != OBJECT_REAL && right.kind != OBJECT_REAL && sign != '/';
    if (!is_number(*left) || !is_number(right) || (strchr("/%d", sign) != NULL && number_of(right) == 0) ||
        (!is_whole && strchr("%d", sign) != NULL)) {
        return failure("in `%s`, the arithmetic is not on numbers that it suits, or divides by zero",
                       parser->text);
    }
    if (!is_whole) {
        const double a = (double)number_of(*left);
        const double b = (double)number_of(right);
        *left = (struct language_object){.kind = OBJECT_REAL,
                                         .real = sign == '+'   ? a + b
                                                 : sign == '-' ? a - b
                                                 : sign == '*' ? a * b
                                                               : a / b};
        return true;
    }
    const __int128 a = left->integer;
    const __int128 b = right.integer;
    __int128 result = sign == '+' ? a + b : sign == '-' ? a - b : a * b;
    if (sign == '%' || sign == 'd') {
        const __int128 floor = a / b - (a % b != 0 && (a < 0) != (b < 0));
        result = sign == 'd' ? floor : a - floor * b;
    }
    *left = integer((int64_t)result);
    return left->integer == result || failure("in `%s`, a result does not fit in 64 bits", parser->text);
}

static bool parse_signed(struct parser *parser, struct language_object *value) {
    const bool is_negative = accept(parser, "-");
    return parse_postfix(parser, value) &&
           (!is_negative || parser->is_skipping || calculate(parser, '*', value, integer(-1)));
}

static bool parse_arithmetic(struct parser *parser, bool is_sum, struct language_object *value) {
    struct language_object right = {0};
    for (char sign = 0;;) {
        struct language_object *operand = sign == 0 ? value : &right;
        if (!(is_sum ? parse_arithmetic(parser, false, operand) : parse_signed(parser, operand)) ||
            (sign != 0 && !parser->is_skipping && !calculate(parser, sign, value, right))) {
            return false;
        }
        if (accept(parser, "//")) {
            sign = 'd';
        } else if (*parser->next != 0 && strchr(is_sum ? "+-" : "*/%", *parser->next) != NULL) {
            sign = *parser->next++;
        } else {
            return true;
        }
    }
}

static bool contains(const struct parser *parser, struct language_object whole, struct language_object part,
                     bool *has) {
    char *text = text_of(parser->python, whole);
    char *piece = text_of(parser->python, part);
    const enum python_kind kind = python_kind_of(parser->python, whole.address);
    const bool are_texts = text != NULL && piece != NULL;
    *has =
        are_texts ? strstr(text, piece) != NULL : python_find_entry(parser->python, whole.address, part) != 0;
    free(text);
    free(piece);
    return are_texts || (kind >= PYTHON_TUPLE && kind <= PYTHON_SET) ||
           failure("in `%s`, `in` needs a built-in container or two strings", parser->text);
}

static const struct comparison {
    const char *token;
    unsigned orders; /* a bit for each that makes it true; none for `is` and `in` */
    bool is_negated;
} comparisons[] = {{"==", 1 << EQUAL, false},
                   {"!=", 1 << EQUAL, true},
                   {"<=", 1 << LESS | 1 << EQUAL, false},
                   {">=", 1 << GREATER | 1 << EQUAL, false},
                   {"<", 1 << LESS, false},
                   {">", 1 << GREATER, false},
                   {"is not", 0, true},
                   {"is", 0, false},
                   {"not in", 0, true},
                   {"in", 0, false}};

static bool compare(const struct parser *parser, const struct comparison *comparison,
                    struct language_object left, struct language_object right, bool *holds) {
    const struct python *python = parser->python;
    const enum order order = order_of(python, left, right);
    if (comparison->orders != 0) {
        *holds = (comparison->orders >> order & 1) != 0;
        if (order == UNKNOWN) {
            return failure("in `%s`, only numbers, strings and None can be compared; `is` takes any objects",
                           parser->text);
        }
    } else if (strncmp(comparison->token, "is", 2) == 0) {
        *holds = left.kind == OBJECT_IN_MEMORY && right.kind == OBJECT_IN_MEMORY
                     ? left.address == right.address
                     : order == EQUAL && plain(python, left).kind == plain(python, right).kind;
    } else if (!contains(parser, right, left, holds)) {
        return false;
    }
    *holds ^= comparison->is_negated;
    return true;
}

static bool parse_comparison(struct parser *parser, struct language_object *value) {
    if (!parse_arithmetic(parser, true, value)) {
        return false;
    }
    struct language_object left = *value;
    for (bool holds = true;; *value = truth(holds)) {
        const struct comparison *found = NULL;
        struct language_object right = {0};
        for (size_t index = 0; index < COUNT_OF(comparisons) && found == NULL; index++) {
            found = accept(parser, comparisons[index].token) ? &comparisons[index] : NULL;
        }
        if (found == NULL) {
            return true;
        }
        if (!parse_arithmetic(parser, true, &right) ||
            (holds && !parser->is_skipping && !compare(parser, found, left, right, &holds))) {
            return false;
        }
        left = right;
    }
}

static bool parse_not(struct parser *parser, struct language_object *value) {
    unsigned count = 0;
    while (accept(parser, "not")) {
        count++;
    }
    const bool is_fine = parse_comparison(parser, value);
    if (is_fine && count > 0 && !parser->is_skipping) {
        *value = truth(python_is_true(parser->python, *value) == (count % 2 == 0));
    }
    return is_fine;
}

static bool parse_logic(struct parser *parser, bool is_or, struct language_object *value) {
    const bool was_skipping = parser->is_skipping;
    struct language_object skipped = {0};
    for (struct language_object *operand = value;; operand = parser->is_skipping ? &skipped : value) {
        if (!(is_or ? parse_logic(parser, false, operand) : parse_not(parser, operand))) {
            return false;
        }
        if (!accept(parser, is_or ? "or" : "and")) {
            parser->is_skipping = was_skipping;
            return true;
        }
        parser->is_skipping = parser->is_skipping || python_is_true(parser->python, *value) == is_or;
    }
}

static bool parse_or(struct parser *parser, struct language_object *value) {
    if (parser->depth++ == MOST_NESTING) {
        return failure("the expression is nested more than the limit of %d deep", MOST_NESTING);
    }
    const bool is_fine = parse_logic(parser, true, value);
    parser->depth--;
    return is_fine;
}

/* NOLINTEND(misc-no-recursion) */

bool python_evaluate_with(struct python *python, uint64_t frame, const char *text,
                          const struct named_object *alias, struct language_object *result) {
    struct parser parser = {python, frame, text, text, 0, alias, python == NULL};
    *result = (struct language_object){0};
    return parse_or(&parser, result) && (*parser.next == 0 || refuse(&parser, "an operator"));
}

bool python_evaluate(struct python *python, uint64_t frame, const char *text,
                     struct language_object *result) {
    return python_evaluate_with(python, frame, text, NULL, result);
}

bool python_expression_check(const char *text) {
    struct language_object result;
    return python_evaluate(NULL, 0, text, &result);
}
