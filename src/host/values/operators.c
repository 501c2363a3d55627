#include "host/values/operators.h"

#include "host/base/report.h"
#include "host/values/type_names.h"

#define LONGEST_COMPARED_LITERAL 256

struct value value_of_term(struct binder *binder, struct type *type, const struct term *term) {
    term = term_convert(binder->arena, type->real->format, term);
    return (struct value){.type = type,
                          .storage = storage_of_term(binder->arena, term_copy_of(binder->arena, term))};
}

struct value value_of_string(struct binder *binder, const char *text, size_t length) {
    struct pieces pieces = {0};
    pieces_add_bytes(binder->arena, &pieces, 0, (const uint8_t *)text, length + 1);
    struct type *type = types_array_of(&binder->types, types_builtin(&binder->types, "char"),
                                       term_word(binder->arena, length + 1));
    return (struct value){.type = type, .storage = storage_of_pieces(binder->arena, pieces), .literal = text};
}

struct value value_of_truth(struct binder *binder, const struct term *term) {
    return value_of_term(
        binder, types_builtin(&binder->types, binder->language == LANGUAGE_C ? "int" : "bool"), term);
}

const struct term *value_load(struct binder *binder, const struct value *value) {
    struct format format = value->type->real->format;
    return value->bits == 0
               ? storage_load(binder->arena, value->storage, format)
               : storage_load_bits(binder->arena, value->storage, format, value->first_bit, value->bits);
}

void value_follow_reference(struct binder *binder, struct value *value) {
    if (value->type->real->kind == TYPE_REFERENCE) {
        *value = (struct value){.type = value->type->real->target,
                                .storage = storage_at(binder->arena, value_load(binder, value))};
    }
}

bool value_refuse(struct binder *binder, const struct value *value, const char *complaint) {
    if (value->type->kind == TYPE_UNKNOWN) {
        return failure("this symbol has no debug information; cast it to its type, as in `(int)name`");
    }
    return failure("a value of type `%s` %s", type_name(binder->arena, value->type), complaint);
}

const struct term *value_scalar(struct binder *binder, struct value *value) {
    value_follow_reference(binder, value);
    struct type *real = value->type->real;
    if (real->kind == TYPE_ARRAY || real->kind == TYPE_FUNCTION) {
        struct type *pointer =
            types_pointer_to(&binder->types, real->kind == TYPE_ARRAY ? real->target : value->type);
        *value = value_of_term(binder, pointer, storage_pointer(binder->arena, value->storage));
    }
    if (!type_has_format(value->type)) {
        value_refuse(binder, value, "is not a number or a pointer");
        return NULL;
    }
    return value_load(binder, value);
}

static bool is_pointer(const struct value *value) {
    return value->type->real->kind == TYPE_POINTER;
}

static const struct term *integer_of(struct binder *binder, struct value *value) {
    const struct term *term = value_scalar(binder, value);
    return term == NULL || type_is_integral(value->type) || value_refuse(binder, value, "is not an integer")
               ? term
               : NULL;
}

/* The type that C's arithmetic gives to two operands. */
static struct type *common_type(struct binder *binder, const struct value *left, const struct value *right) {
    static const char *const names[][3] = {{"unsigned int", "int", "float"},
                                           {"unsigned long", "long", "double"},
                                           {"unsigned __int128", "__int128", "long double"}};
    struct format common = FORMAT_INT;
    const struct value *both[] = {left, right};
    for (size_t index = 0; index < COUNT_OF(both); index++) {
        struct format format =
            both[index]->bits > 0 && both[index]->bits < 32 ? FORMAT_INT : both[index]->type->real->format;
        if ((format.kind == NUMBER_FLOAT) != (common.kind == NUMBER_FLOAT)) {
            common = format.kind == NUMBER_FLOAT ? format : common;
        } else if (format.bytes > common.bytes ||
                   (format.bytes == common.bytes && format.kind == NUMBER_UNSIGNED)) {
            common = format;
        }
    }
    return types_builtin(&binder->types, names[(common.bytes > 4) + (common.bytes > 8)][common.kind]);
}

const struct term *operator_size(struct binder *binder, struct type *type) {
    struct type *real = layout_load(&binder->types, type);
    if (real->kind == TYPE_ARRAY && real->length != NULL) {
        const struct term *each = operator_size(binder, real->target);
        return each == NULL ? NULL : term_operate(binder->arena, OPERATION_MULTIPLY, real->length, each);
    }
    if (real->is_incomplete || real->kind == TYPE_UNKNOWN) {
        value_refuse(binder, &(struct value){.type = type}, "has no known size");
        return NULL;
    }
    return term_word(binder->arena, real->size);
}

static bool take_address(struct binder *binder, struct value *value) {
    value_follow_reference(binder, value);
    bool is_optimised_out = value->storage.pieces != NULL && value->storage.pieces->count == 0;
    if (value->bits != 0 || (value->storage.pieces != NULL && !is_optimised_out)) {
        return failure("this has no address: it is a bit-field, is in a register, or is computed");
    }
    const struct term *address = storage_pointer(binder->arena, value->storage);
    *value = value_of_term(binder, types_pointer_to(&binder->types, value->type), address);
    return true;
}

static bool dereference(struct binder *binder, struct value *value, const struct term *pointer) {
    if (value->type->real->kind == TYPE_FLOAT ||
        (is_pointer(value) && value->type->real->target->real->kind == TYPE_VOID)) {
        return value_refuse(binder, value, "cannot be followed; cast it to a pointer to what is there");
    }
    /* As in gdb, an integer points to an int. */
    struct type *target =
        is_pointer(value) ? value->type->real->target : types_builtin(&binder->types, "int");
    *value = (struct value){.type = target, .storage = storage_at(binder->arena, pointer)};
    return true;
}

bool operator_unary(struct binder *binder, char sign, struct value *value) {
    if (sign == '&') {
        return take_address(binder, value);
    }
    const struct term *term = sign == '~' ? integer_of(binder, value) : value_scalar(binder, value);
    if (term == NULL) {
        return false;
    }
    if (sign == '*') {
        return dereference(binder, value, term);
    }
    if (sign == '!') {
        *value = value_of_truth(binder, term_is_zero(binder->arena, term));
        return true;
    }
    if (is_pointer(value)) {
        return value_refuse(binder, value, "is not a number");
    }
    struct type *type = common_type(binder, value, value);
    term = term_convert(binder->arena, type->format, term);
    if (sign != '+') {
        term = sign == '-' ? term_negate(binder->arena, term)
                           : term_operate_with(binder->arena, OPERATION_XOR, term, UINT64_MAX);
    }
    *value = value_of_term(binder, type, term);
    return true;
}

static bool move_pointer(struct binder *binder, struct value *pointer, struct value *distance,
                         bool is_backwards) {
    struct arena *arena = binder->arena;
    const struct term *count = integer_of(binder, distance);
    const struct term *each = count == NULL ? NULL : operator_size(binder, pointer->type->real->target);
    if (each == NULL) {
        return false;
    }
    const struct term *bytes = term_operate(arena, OPERATION_MULTIPLY, each, count);
    *pointer = value_of_term(binder, pointer->type,
                             term_operate(arena, OPERATION_ADD, value_load(binder, pointer),
                                          is_backwards ? term_negate(arena, bytes) : bytes));
    return true;
}

static bool operate_on_pointer(struct binder *binder, enum operation operation, struct value *left,
                               struct value *right) {
    struct arena *arena = binder->arena;
    if (operation == OPERATION_ADD && !is_pointer(left)) {
        struct value distance = *left;
        *left = *right;
        return move_pointer(binder, left, &distance, false);
    }
    if (operation == OPERATION_ADD || !is_pointer(right)) {
        return move_pointer(binder, left, right, operation == OPERATION_SUBTRACT);
    }
    if (!is_pointer(left)) {
        return value_refuse(binder, right, "cannot be subtracted from a number");
    }
    const struct term *each = operator_size(binder, left->type->real->target);
    if (each == NULL) {
        return false;
    }
    const struct term *bytes =
        term_operate(arena, OPERATION_SUBTRACT, value_load(binder, left), value_load(binder, right));
    *left =
        value_of_term(binder, types_builtin(&binder->types, "long"),
                      term_operate(arena, OPERATION_DIVIDE, term_convert(arena, FORMAT_LONG, bytes), each));
    return true;
}

static const struct binary {
    const char *sign;
    enum operation operation;
} binaries[] = {
    {"+", OPERATION_ADD},
    {"-", OPERATION_SUBTRACT},
    {"*", OPERATION_MULTIPLY},
    {"/", OPERATION_DIVIDE},
    {"%", OPERATION_REMAINDER},
    {"<<", OPERATION_SHIFT_LEFT},
    {">>", OPERATION_SHIFT_RIGHT},
    {"&", OPERATION_AND},
    {"|", OPERATION_OR},
    {"^", OPERATION_XOR},
    {"==", OPERATION_EQUAL},
    {"!=", OPERATION_EQUAL},
    {"<", OPERATION_LESS},
    {">", OPERATION_LESS},
    {"<=", OPERATION_LESS_OR_EQUAL},
    {">=", OPERATION_LESS_OR_EQUAL},
};

static bool calculate(struct binder *binder, const char *sign, struct value *left, struct value *right) {
    struct arena *arena = binder->arena;
    enum operation operation = OPERATION_ADD;
    for (size_t index = 0; index < COUNT_OF(binaries); index++) {
        operation = strcmp(binaries[index].sign, sign) == 0 ? binaries[index].operation : operation;
    }
    if (operation <= OPERATION_SUBTRACT && (is_pointer(left) || is_pointer(right))) {
        return operate_on_pointer(binder, operation, left, right);
    }
    struct type *type = common_type(binder, left, right);
    if (type->kind == TYPE_FLOAT && operation_is_for_integers(operation)) {
        return failure("`%s` is only for integers", sign);
    }
    bool is_shift = operation == OPERATION_SHIFT_LEFT || operation == OPERATION_SHIFT_RIGHT;
    type = is_shift ? common_type(binder, left, left) : type;
    const struct term *a = term_convert(arena, type->format, value_load(binder, left));
    const struct term *b =
        term_convert(arena, is_shift ? FORMAT_WORD : type->format, value_load(binder, right));
    if (operation < OPERATION_EQUAL) {
        *left = value_of_term(binder, type, term_operate(arena, operation, a, b));
        return true;
    }
    const struct term *truth =
        sign[0] == '>' ? term_operate(arena, operation, b, a) : term_operate(arena, operation, a, b);
    *left = value_of_truth(binder, sign[0] == '!' ? term_is_zero(arena, truth) : truth);
    return true;
}

static bool repeat(struct binder *binder, struct value *first, struct value *count) {
    value_follow_reference(binder, first);
    const struct term *length = integer_of(binder, count);
    if (length == NULL || operator_size(binder, first->type) == NULL) {
        return false;
    }
    if (first->bits != 0 || (length->kind == TERM_CONSTANT && (__int128)length->number <= 0)) {
        return failure("`@` needs an object in memory on its left, and a positive count on its right");
    }
    first->type =
        types_array_of(&binder->types, first->type, term_convert(binder->arena, FORMAT_WORD, length));
    first->literal = NULL;
    return true;
}

bool operator_binary(struct binder *binder, const char *sign, struct value *left, struct value *right) {
    struct arena *arena = binder->arena;
    if (sign[0] == '@') {
        return repeat(binder, left, right);
    }
    if ((left->literal != NULL || right->literal != NULL) && (sign[0] == '=' || sign[0] == '!')) {
        return operator_same_text(binder, left, right) &&
               (sign[0] == '=' || operator_unary(binder, '!', left));
    }
    const struct term *a = value_scalar(binder, left);
    const struct term *b = a == NULL ? NULL : value_scalar(binder, right);
    if (b == NULL) {
        return false;
    }
    if (strcmp(sign, "&&") != 0 && strcmp(sign, "||") != 0) {
        return calculate(binder, sign, left, right);
    }
    const struct term *second = term_is_zero(arena, term_is_zero(arena, b));
    const struct term *settled = term_constant(arena, FORMAT_INT, sign[0] == '|');
    *left =
        value_of_truth(binder, sign[0] == '&' ? term_choose(arena, term_is_zero(arena, a), settled, second)
                                              : term_choose(arena, term_is_zero(arena, a), second, settled));
    return true;
}

/* Turns one of Rust's slices into its pointer, and returns its length. For anything else it returns NULL. */
static const struct term *open_slice(struct binder *binder, struct value *value) {
    value_follow_reference(binder, value);
    struct type *real = layout_load(&binder->types, value->type);
    if (!real->is_slice) {
        return NULL;
    }
    value->type = real->members.items[0].type;
    return storage_load(binder->arena, storage_advance(binder->arena, value->storage, sizeof(uint64_t)),
                        FORMAT_WORD);
}

bool operator_index(struct binder *binder, struct value *array, struct value *index) {
    open_slice(binder, array);
    if (value_scalar(binder, array) == NULL) {
        return false;
    }
    if (!is_pointer(array)) {
        return value_refuse(binder, array, "cannot be indexed");
    }
    return move_pointer(binder, array, index, false) && operator_unary(binder, '*', array);
}

bool operator_conditional(struct binder *binder, struct value *condition, struct value *then,
                          struct value *otherwise) {
    struct arena *arena = binder->arena;
    const struct term *test = value_scalar(binder, condition);
    if (test == NULL) {
        return false;
    }
    test = term_is_zero(arena, test);
    value_follow_reference(binder, then);
    value_follow_reference(binder, otherwise);
    if (then->literal != NULL || otherwise->literal != NULL) {
        return failure("a string literal can be compared, but not chosen");
    }
    bool is_same_type = then->type->real == otherwise->type->real;
    if (is_same_type && then->type->real->kind == TYPE_STRUCTURE && then->storage.pieces == NULL &&
        otherwise->storage.pieces == NULL) {
        *condition = (struct value){
            .type = then->type,
            .storage = {term_choose(arena, test, otherwise->storage.address, then->storage.address), NULL}};
        return true;
    }
    const struct term *a = value_scalar(binder, then);
    const struct term *b = a == NULL ? NULL : value_scalar(binder, otherwise);
    if (b == NULL) {
        return false;
    }
    struct type *type = is_pointer(otherwise) ? otherwise->type : common_type(binder, then, otherwise);
    type = is_pointer(then) || is_same_type ? then->type : type;
    *condition =
        value_of_term(binder, type, term_choose(arena, test, term_convert(arena, type->real->format, b), a));
    return true;
}

static const struct term *text_pointer(struct binder *binder, struct value *value) {
    const struct term *pointer = value_scalar(binder, value);
    if (pointer != NULL && (!is_pointer(value) || value->type->real->target->real->size != 1)) {
        value_refuse(binder, value, "is not a string; cast it to `char *` if it points to one");
        return NULL;
    }
    return pointer;
}

/* Byte by byte, so that nothing is read past the first difference. A null pointer equals no string. */
static const struct term *equals_literal(struct binder *binder, struct value *value, const char *literal) {
    struct arena *arena = binder->arena;
    const struct term *length = open_slice(binder, value);
    const struct type *real = value->type->real;
    size_t count = strlen(literal) + (length == NULL);
    if (real->kind == TYPE_ARRAY && real->size > 0 && real->size == count - 1) {
        count--; /* the array is full, with no room for a NUL */
    }
    const struct term *pointer = text_pointer(binder, value);
    if (pointer == NULL) {
        return NULL;
    }
    const struct term *no = term_constant(arena, FORMAT_INT, 0);
    const struct term *rest = term_constant(arena, FORMAT_INT, 1);
    while (count-- > 0) {
        const struct term *byte =
            storage_load(arena, storage_advance(arena, storage_at(arena, pointer), count), FORMAT_BYTE);
        rest = term_choose(arena, term_operate_with(arena, OPERATION_EQUAL, byte, (uint8_t)literal[count]),
                           rest, no);
    }
    if (length != NULL) {
        return term_choose(arena, term_operate_with(arena, OPERATION_EQUAL, length, strlen(literal)), rest,
                           no);
    }
    return term_choose(arena, term_is_zero(arena, pointer), no, rest);
}

bool operator_same_text(struct binder *binder, struct value *left, struct value *right) {
    const char *literal = right->literal != NULL ? right->literal : left->literal;
    const struct term *truth;
    if (literal != NULL) {
        if (strlen(literal) > LONGEST_COMPARED_LITERAL) {
            return failure("a string that is compared may have at most %d bytes", LONGEST_COMPARED_LITERAL);
        }
        truth = equals_literal(binder, right->literal != NULL ? left : right, literal);
    } else {
        const struct term *a = text_pointer(binder, left);
        const struct term *b = a == NULL ? NULL : text_pointer(binder, right);
        truth =
            b == NULL
                ? NULL
                : term_make(binder->arena,
                            (struct term){.kind = TERM_SAME_TEXT, .format = FORMAT_INT, .operands = {a, b}});
    }
    if (truth != NULL) {
        *left = value_of_truth(binder, truth);
    }
    return truth != NULL;
}
