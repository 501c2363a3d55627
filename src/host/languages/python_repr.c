#include "host/languages/python_repr.h"
#include "host/base/text.h"
#include "host/languages/python_classes.h"
#include "host/languages/python_reals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CHARACTERS 1000
#define ENOUGH_BYTES 4096

struct printer {
    const struct python *python;
    struct byte_buffer *text;
    size_t end; /* past which no container goes on */
    uint64_t open[PYTHON_MOST_DEPTH];
    unsigned depth;
    bool is_in_plain_object;
};

static void print(struct printer *printer, uint64_t object);

static void put(const struct printer *printer, const char *text) {
    byte_buffer_append_text(printer->text, text);
}

static void put_name(const struct printer *printer, char *name) {
    put(printer, text_make_printable(name));
    free(name);
}

static void put_type(const struct printer *printer, uint64_t object, bool has_module) {
    put_name(printer, python_type_name(printer->python, python_type_of(printer->python, object), has_module));
}

static void print_complex(const struct printer *printer, uint64_t object) {
    const double real = python_real(printer->python, object + PYTHON_OBJECT_BODY);
    const double imaginary = python_real(printer->python, object + PYTHON_OBJECT_BODY + sizeof real);
    const bool has_real = real != 0 || signbit(real);
    if (has_real) {
        put(printer, "(");
        python_put_real(printer->text, real, false);
        put(printer, signbit(imaginary) && !isnan(imaginary) ? "" : "+");
    }
    python_put_real(printer->text, imaginary, false);
    put(printer, has_real ? "j)" : "j");
}

static void put_decimal(struct byte_buffer *text, int64_t number) {
    char *end = (char *)VECTOR_RESERVE(text, text->count + sizeof "-9223372036854775808") + text->count;
    *end = '-';
    end = text_put_decimal(end + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
    text->count = (size_t)((uint8_t *)end - text->items);
}

static void put_address(const struct printer *printer, uint64_t address) {
    char digits[2 * sizeof address + 1] = "";
    char *first = digits + sizeof digits - 1;
    do {
        *--first = "0123456789abcdef"[address % 16];
    } while ((address /= 16) != 0);
    put(printer, " at 0x");
    put(printer, first);
}

static void print_int(const struct printer *printer, uint64_t object) {
    int64_t small;
    if (python_integer(printer->python, object, &small)) {
        put_decimal(printer->text, small);
        return;
    }
    const int64_t count = python_digit_count(printer->python, object);
    if (count < -PYTHON_MOST_DIGITS || count > PYTHON_MOST_DIGITS) {
        put(printer, "<int too long to show>");
        return;
    }
    uint32_t billions[2 * PYTHON_MOST_DIGITS] = {0};
    size_t used = 1;
    for (uint64_t index = (uint64_t)labs(count); index-- > 0;) {
        uint64_t carry = python_digit(printer->python, object, index);
        for (size_t place = 0; place < used || carry != 0; place++) {
            carry += place < used ? (uint64_t)billions[place] << 30 : 0;
            billions[place] = (uint32_t)(carry % 1000000000);
            carry /= 1000000000;
            used = max_u64(used, place + 1);
        }
    }
    byte_buffer_format(printer->text, "%s%u", count < 0 ? "-" : "", billions[--used]);
    while (used-- > 0) {
        byte_buffer_format(printer->text, "%09u", billions[used]);
    }
}

/* Controls, separators, formats, surrogates and private ones. What is merely unassigned is not known. */
static bool is_printable(uint32_t character) {
    static const uint32_t hidden[][2] = {
        {0, 0x1f},          {0x7f, 0xa0},         {0xad, 0xad},     {0x600, 0x605},   {0x61c, 0x61c},
        {0x1680, 0x1680},   {0x180e, 0x180e},     {0x2000, 0x200f}, {0x2028, 0x202f}, {0x205f, 0x206f},
        {0x3000, 0x3000},   {0xd800, 0xf8ff},     {0xfeff, 0xfeff}, {0xfff0, 0xfffb}, {0xfffe, 0xffff},
        {0xe0000, 0xe00ff}, {0xe01f0, UINT32_MAX}};
    size_t index = 0;
    while (character > hidden[index][1]) {
        index++;
    }
    return character < hidden[index][0];
}

static void put_character(const struct printer *printer, uint32_t each, uint8_t quote, bool is_bytes) {
    if (each == quote || each == '\\') {
        byte_buffer_format(printer->text, "\\%c", (int)each);
    } else if (each == '\n' || each == '\r' || each == '\t') {
        put(printer, each == '\n' ? "\\n" : each == '\r' ? "\\r" : "\\t");
    } else if (is_printable(each) && (!is_bytes || each < 0x80)) {
        python_append_character(printer->text, each);
    } else {
        byte_buffer_format(printer->text,
                           each < 0x100     ? "\\x%02x"
                           : each < 0x10000 ? "\\u%04x"
                                            : "\\U%08x",
                           each);
    }
}

static void put_quoted(const struct printer *printer, const uint32_t *characters, int64_t length,
                       bool is_bytes) {
    const size_t count = length < 0 ? 0 : min_u64((uint64_t)length, MOST_CHARACTERS);
    bool has_single = false;
    bool has_double = false;
    for (size_t index = 0; index < count; index++) {
        has_single |= characters[index] == '\'';
        has_double |= characters[index] == '"';
    }
    const uint8_t quote = has_single && !has_double ? '"' : '\'';
    VECTOR_PUSH(printer->text, quote);
    for (size_t index = 0; index < count; index++) {
        put_character(printer, characters[index], quote, is_bytes);
    }
    VECTOR_PUSH(printer->text, quote);
    put(printer, length < 0 ? "<unreadable>" : length > MOST_CHARACTERS ? "..." : "");
}

static void print_string(const struct printer *printer, uint64_t object, enum python_kind kind) {
    static _Thread_local uint32_t characters[MOST_CHARACTERS];
    struct byte_buffer bytes = {0};
    const int64_t length = kind == PYTHON_STR
                               ? python_characters(printer->python, object, characters, MOST_CHARACTERS)
                               : python_bytes(printer->python, object, MOST_CHARACTERS, &bytes);
    for (size_t index = 0; index < bytes.count; index++) {
        characters[index] = bytes.items[index];
    }
    put(printer, kind == PYTHON_BYTEARRAY ? "bytearray(b" : kind == PYTHON_BYTES ? "b" : "");
    put_quoted(printer, characters, length, kind != PYTHON_STR);
    put(printer, kind == PYTHON_BYTEARRAY ? ")" : "");
    free(bytes.items);
}

/* Begins an item, or else ends the list with an ellipsis. */
static bool has_room(const struct printer *printer, size_t index) {
    const bool is_full = index == PYTHON_MOST_SHOWN || printer->text->count > printer->end;
    put(printer, index > 0 ? ", " : "");
    put(printer, is_full ? "..." : "");
    return !is_full;
}

static bool enter(struct printer *printer, uint64_t object) {
    bool may_enter = printer->depth < PYTHON_MOST_DEPTH;
    for (unsigned index = 0; index < printer->depth; index++) {
        may_enter &= printer->open[index] != object;
    }
    if (may_enter) {
        printer->open[printer->depth++] = object;
    } else {
        put(printer, "...");
    }
    return may_enter;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than PYTHON_MOST_DEPTH */
/* `names` may be NULL. */
static void print_items(struct printer *printer, uint64_t object, const char *brackets,
                        const struct named_objects *names) {
    const struct python *python = printer->python;
    const struct python_entries entries = python_entries_of(python, object, PYTHON_MOST_SHOWN + 1);
    VECTOR_PUSH(printer->text, (uint8_t)brackets[0]);
    if (entries.count > 0 && enter(printer, object)) {
        for (size_t index = 0; index < entries.count && has_room(printer, index); index++) {
            if (names != NULL) {
                put(printer, text_make_printable(names->items[index].name));
                put(printer, "=");
            } else if (entries.items[index].key != 0) {
                print(printer, entries.items[index].key);
                put(printer, ": ");
            }
            print(printer, entries.items[index].value);
        }
        printer->depth--;
    }
    put(printer, brackets + 1);
    free(entries.items);
}

static uint64_t attribute_of(const struct python *python, uint64_t object, const char *name) {
    return python_word(python, python_find_attribute(python, object, name));
}

static void print_tuple(struct printer *printer, uint64_t object) {
    struct named_objects names = {0};
    const int64_t length = python_length(printer->python, object);
    if (python_tuple_fields(printer->python, python_type_of(printer->python, object), &names) &&
        (int64_t)names.count == length) {
        put_type(printer, object, false);
        print_items(printer, object, "()", &names);
    } else {
        print_items(printer, object, length == 1 ? "(,)" : "()", NULL);
    }
    named_objects_free(&names);
}

/* A type other than the plain one is named, as in frozenset({1}) and Counter({'a': 1}). */
static void print_braced(struct printer *printer, uint64_t object, bool is_set) {
    char *name = python_type_name(printer->python, python_type_of(printer->python, object), false);
    const bool is_empty_set = is_set && python_length(printer->python, object) == 0;
    const bool is_named = is_empty_set || strcmp(name, is_set ? "set" : "dict") != 0;
    if (is_named) {
        byte_buffer_format(printer->text, "%s(", text_make_printable(name));
    }
    if (!is_empty_set) {
        print_items(printer, object, "{}", NULL);
    }
    put(printer, is_named ? ")" : "");
    free(name);
}

static void print_range(struct printer *printer, uint64_t object) {
    int64_t step = 0;
    put(printer, "range(");
    for (size_t index = 0; index < 3; index++) {
        const uint64_t part = python_word(printer->python, object + PYTHON_OBJECT_BODY + index * sizeof part);
        if (index < 2 || !python_integer(printer->python, part, &step) || step != 1) {
            put(printer, index > 0 ? ", " : "");
            print_int(printer, part);
        }
    }
    put(printer, ")");
}

/* Frees them. */
static void print_attributes(struct printer *printer, uint64_t object, struct named_objects *attributes) {
    if (attributes->count > 0 && enter(printer, object)) {
        for (size_t index = 0; index < attributes->count && has_room(printer, index); index++) {
            put(printer, text_make_printable(attributes->items[index].name));
            put(printer, "=");
            print(printer, attributes->items[index].object.address);
        }
        printer->depth--;
    }
    named_objects_free(attributes);
}

/* Frees the fields. */
static void print_dataclass(struct printer *printer, uint64_t object, struct named_objects *fields) {
    struct named_objects shown = {0};
    VECTOR_EACH(field, fields) {
        const uint64_t slot = python_find_attribute(printer->python, object, field->name);
        if (slot != 0) {
            named_objects_add(&shown, field->name, python_object_in(printer->python, slot));
            field->name = NULL;
        }
    }
    put_type(printer, object, false);
    put(printer, "(");
    print_attributes(printer, object, &shown);
    put(printer, ")");
    named_objects_free(fields);
}

/* Plain objects lead to all the others, so one within another is only named. */
static void print_instance(struct printer *printer, uint64_t object) {
    struct named_objects fields = {0};
    const bool was_in_plain_object = printer->is_in_plain_object;
    struct named_objects attributes = {0};
    if (python_dataclass_fields(printer->python, python_type_of(printer->python, object), &fields)) {
        print_dataclass(printer, object, &fields);
        return;
    }
    if (!was_in_plain_object) {
        python_attributes(printer->python, object, &attributes);
    }
    put(printer, "<");
    put_type(printer, object, true);
    put(printer, " object");
    put_address(printer, object);
    put(printer, attributes.count > 0 ? ": " : "");
    printer->is_in_plain_object = true;
    print_attributes(printer, object, &attributes);
    printer->is_in_plain_object = was_in_plain_object;
    put(printer, ">");
}

static bool print_enumerator(struct printer *printer, uint64_t object) {
    const struct python *python = printer->python;
    const uint64_t name = python_is_enumeration(python, python_type_of(python, object))
                              ? attribute_of(python, object, "_name_")
                              : 0;
    if (python_kind_of(python, name) != PYTHON_STR) {
        return false;
    }
    put(printer, "<");
    put_type(printer, object, false);
    put(printer, ".");
    put_name(printer, python_text(python, name));
    put(printer, ": ");
    if (enter(printer, object)) {
        print(printer, attribute_of(python, object, "_value_"));
        printer->depth--;
    }
    put(printer, ">");
    return true;
}

static void print_named(struct printer *printer, uint64_t object, enum python_kind kind) {
    const struct python *python = printer->python;
    const uint64_t body = python_word(python, object + PYTHON_OBJECT_BODY);
    if (kind == PYTHON_TYPE || kind == PYTHON_MODULE) {
        put(printer, kind == PYTHON_TYPE ? "<class '" : "<module '");
        put_name(printer, kind == PYTHON_TYPE
                              ? python_type_name(python, object, true)
                              : python_text(python, attribute_of(python, object, "__name__")));
        put(printer, "'>");
    } else if (kind == PYTHON_BUILTIN) {
        put(printer, "<built-in function ");
        put_name(printer, python_c_text(python, python_word(python, body)));
        put(printer, ">");
    } else if (kind == PYTHON_FUNCTION) {
        put(printer, "<function ");
        put_name(printer, python_text(python, python_word(python, object + python->layout->function_name)));
        put_address(printer, object);
        put(printer, ">");
    } else {
        put(printer, "<bound method ");
        put_name(printer, python_text(python, python_word(python, body + python->layout->function_name)));
        put(printer, " of ");
        if (enter(printer, object)) {
            print(printer, python_word(python, object + PYTHON_OBJECT_BODY + sizeof body));
            printer->depth--;
        }
        put(printer, ">");
    }
}

static void print(struct printer *printer, uint64_t object) {
    const struct python *python = printer->python;
    const enum python_kind kind = python_kind_of(python, object);
    if (print_enumerator(printer, object)) {
        return;
    }
    switch (kind) {
    case PYTHON_UNREADABLE:
        byte_buffer_format(printer->text, object == 0 ? "<unbound>" : "<unreadable object at 0x%lx>", object);
        break;
    case PYTHON_NONE:
    case PYTHON_ELLIPSIS:
        put(printer, kind == PYTHON_NONE ? "None" : "Ellipsis");
        break;
    case PYTHON_BOOL:
        put(printer, python_digit_count(python, object) != 0 ? "True" : "False");
        break;
    case PYTHON_INT:
        print_int(printer, object);
        break;
    case PYTHON_FLOAT:
        python_put_real(printer->text, python_real(python, object + PYTHON_OBJECT_BODY), true);
        break;
    case PYTHON_COMPLEX:
        print_complex(printer, object);
        break;
    case PYTHON_STR:
    case PYTHON_BYTES:
    case PYTHON_BYTEARRAY:
        print_string(printer, object, kind);
        break;
    case PYTHON_TUPLE:
        print_tuple(printer, object);
        break;
    case PYTHON_LIST:
        print_items(printer, object, "[]", NULL);
        break;
    case PYTHON_DICT:
    case PYTHON_SET:
        print_braced(printer, object, kind == PYTHON_SET);
        break;
    case PYTHON_RANGE:
        print_range(printer, object);
        break;
    case PYTHON_EXCEPTION:
        put_type(printer, object, false);
        print_items(printer, python_word(python, object + python->layout->exception_arguments), "()", NULL);
        break;
    case PYTHON_TYPE:
    case PYTHON_MODULE:
    case PYTHON_BUILTIN:
    case PYTHON_FUNCTION:
    case PYTHON_METHOD:
        print_named(printer, object, kind);
        break;
    default:
        print_instance(printer, object);
    }
}

/* NOLINTEND(misc-no-recursion) */

void python_repr(const struct python *python, struct language_object object, struct byte_buffer *text) {
    struct printer printer = {.python = python, .text = text, .end = text->count + ENOUGH_BYTES};
    if (object.kind == OBJECT_IN_MEMORY) {
        print(&printer, object.address);
    } else if (object.kind == OBJECT_INTEGER) {
        put_decimal(text, object.integer);
    } else if (object.kind == OBJECT_REAL) {
        python_put_real(text, object.real, true);
    } else if (object.kind == OBJECT_TEXT) {
        put_name(&printer, heap_format("'%s'", object.text));
    } else {
        put(&printer, object.kind == OBJECT_NOTHING ? "None" : object.integer != 0 ? "True" : "False");
    }
}

static void put_str(struct printer *printer, uint64_t object) {
    if (python_kind_of(printer->python, object) != PYTHON_STR) {
        print(printer, object);
        return;
    }
    char *text = python_text(printer->python, object);
    put(printer, text);
    free(text);
}

static bool put_system_error(struct printer *printer, uint64_t exception) {
    const struct python *python = printer->python;
    const uint64_t number = attribute_of(python, exception, "errno");
    const uint64_t reason = attribute_of(python, exception, "strerror");
    if (python_kind_of(python, number) != PYTHON_INT || python_kind_of(python, reason) != PYTHON_STR) {
        return false;
    }
    put(printer, "[Errno ");
    print(printer, number);
    put(printer, "] ");
    put_str(printer, reason);
    for (unsigned is_second = 0; is_second < 2; is_second++) {
        const uint64_t file = attribute_of(python, exception, is_second ? "filename2" : "filename");
        if (file != 0) {
            put(printer, is_second ? " -> " : ": ");
            print(printer, file);
        }
    }
    return true;
}

char *python_exception_message(const struct python *python, uint64_t type, uint64_t value) {
    struct byte_buffer text = {0};
    struct printer printer = {.python = python, .text = &text, .end = ENOUGH_BYTES};
    const enum python_kind kind = python_kind_of(python, value);
    const uint64_t arguments =
        kind == PYTHON_EXCEPTION ? python_word(python, value + python->layout->exception_arguments) : value;
    const bool is_tuple = python_kind_of(python, arguments) == PYTHON_TUPLE;
    const int64_t count = is_tuple ? python_length(python, arguments) : value != 0 && kind != PYTHON_NONE;
    if (count != 0 && (kind != PYTHON_EXCEPTION || !put_system_error(&printer, value))) {
        const uint64_t shown =
            is_tuple && count == 1 ? python_word(python, python_item_slot(python, arguments, 0)) : arguments;
        (type == python_word(python, python_symbol(python, "PyExc_KeyError")) ? print : put_str)(&printer,
                                                                                                 shown);
    }
    VECTOR_PUSH(&text, 0);
    return (char *)text.items;
}
