#include "host/values/print.h"

#include <stdlib.h>

#define MOST_TEXT_BYTES (64 * KIB)

/* Where an object's contents come from. */
struct object {
    const uint8_t *bytes;   /* NULL until they have been read */
    const uint8_t *missing; /* the bits of those that were optimised out, or NULL for none */
    uint64_t size;          /* of both */
    uint64_t address;       /* or its offset in the pieces */
    const struct pieces *pieces;
    bool has_address;
};

static void print_object(struct printer *printer, const struct type *type, struct object object);

static struct object object_at(uint64_t address) {
    return (struct object){.address = address, .has_address = true};
}

static struct object part_of(struct object object, uint64_t offset) {
    object.address += offset;
    if (object.bytes != NULL) {
        offset = min_u64(offset, object.size);
        object.bytes += offset;
        object.missing = object.missing == NULL ? NULL : object.missing + offset;
        object.size -= offset;
    }
    return object;
}

static bool is_whole(struct object object, uint64_t size) {
    return object.missing == NULL || bytes_are_zero(object.missing, size);
}

static bool is_all_missing(struct object object, uint64_t size) {
    return size > 0 && object.missing != NULL && object.missing[0] == 0xff &&
           memcmp(object.missing, object.missing + 1, size - 1) == 0;
}

static bool is_full(const struct printer *printer) {
    return printer->text->count - printer->start >= MOST_TEXT_BYTES;
}

bool print_problem(struct printer *printer) {
    if (printer->evaluation.problem == PROBLEM_NONE) {
        return false;
    }
    char description[PROBLEM_TEXT_BYTES];
    evaluate_describe_problem(&printer->evaluation, description);
    spell_word(printer->text, description);
    printer->evaluation.problem = PROBLEM_NONE;
    return true;
}

/* Gives the object `size` bytes, reading them if need be into `room`, which has twice that. */
static bool fetch(struct printer *printer, struct object *object, uint64_t size, uint8_t *room) {
    if (object->bytes != NULL) {
        printer->evaluation.problem = object->size < size ? PROBLEM_DAMAGED : PROBLEM_NONE;
    } else {
        object->bytes = room;
        object->size = size;
        if (object->pieces != NULL) {
            object->missing = room + size;
            evaluate_pieces(&printer->evaluation, object->pieces, object->address, size, room, room + size);
        } else {
            evaluate_memory(&printer->evaluation, object->address, room, size);
        }
    }
    return !print_problem(printer);
}

/* Prints the problem if it fails. `bits` is 0 for a whole number. */
static bool fetch_number(struct printer *printer, struct object object, struct format format,
                         unsigned first_bit, unsigned bits, number_bits *number) {
    bits = bits == 0 ? format.bytes * 8U : bits;
    size_t size = (first_bit + bits + 7) / 8;
    uint8_t room[2 * sizeof *number];
    if (!fetch(printer, &object, size, room)) {
        return false;
    }
    number_bits missing = 0;
    *number = 0;
    memcpy(number, object.bytes, size);
    if (object.missing != NULL) {
        memcpy(&missing, object.missing, size);
    }
    *number = number_extend(*number >> first_bit, bits, format.kind == NUMBER_SIGNED);
    printer->evaluation.problem =
        number_extend(missing >> first_bit, bits, false) != 0 ? PROBLEM_OPTIMISED_OUT : PROBLEM_NONE;
    return !print_problem(printer);
}

static void print_address(struct printer *printer, uint64_t address) {
    spell_hexadecimal(printer->text, address);
    const struct address_map *mappings = printer->evaluation.program->mappings;
    if (address == 0 || printer->modules == NULL || mappings == NULL) {
        return;
    }
    struct placed_module code = modules_at(printer->modules, mappings, address);
    struct symbol symbol;
    if (code.module == NULL || !places_symbol_at(code.module, address - code.bias, &symbol)) {
        return;
    }
    spell_word(printer->text, " <");
    spell_name(printer->text, symbol.name);
    if (address - code.bias != symbol.offset) {
        spell_word(printer->text, "+");
        spell_decimal(printer->text, address - code.bias - symbol.offset, false);
    }
    spell_word(printer->text, ">");
}

static void print_string_at(struct printer *printer, const struct type *character, uint64_t address) {
    const struct program *program = printer->evaluation.program;
    uint8_t bytes[(SPELL_MOST_ELEMENTS + 1) * sizeof(uint32_t)];
    size_t width = character->size;
    if (program->read == NULL) {
        return;
    }
    size_t got = program->read(program->context, address, bytes, (SPELL_MOST_ELEMENTS + 1) * width) / width;
    size_t count = width == 1 ? strnlen((const char *)bytes, got) : 0;
    while (count < got && !bytes_are_zero(bytes + count * width, width)) {
        count++;
    }
    spell_word(printer->text, " ");
    if (got > 0) {
        spell_string(printer->text, character, bytes, min_u64(count, SPELL_MOST_ELEMENTS),
                     count > SPELL_MOST_ELEMENTS);
    }
    if (count == got && got < SPELL_MOST_ELEMENTS) {
        printer->evaluation.problem = PROBLEM_MEMORY;
        printer->evaluation.bad_address = address + got * width;
        print_problem(printer);
    }
}

static void print_pointer(struct printer *printer, const struct type *target, uint64_t address) {
    print_address(printer, address);
    if (address != 0 && type_is_text(target)) {
        print_string_at(printer, target->real, address);
    }
}

void print_number(struct printer *printer, const struct type *type, number_bits bits) {
    type = type->real;
    if (type->kind == TYPE_POINTER) {
        print_pointer(printer, type->target, (uint64_t)bits);
    } else if (type->kind == TYPE_REFERENCE) {
        spell_word(printer->text, "@");
        spell_hexadecimal(printer->text, bits);
        if (printer->depth == 0 && type->target->real->kind != TYPE_REFERENCE) { /* gdb follows no member */
            spell_word(printer->text, ": ");
            print_object(printer, type->target, object_at((uint64_t)bits));
        }
    } else {
        spell_number(printer->text, type, bits);
    }
}

/* How many elements from the first are the same as it. */
static uint64_t count_repeats(struct object first, uint64_t each, uint64_t most) {
    uint64_t run = 1;
    while (first.bytes != NULL && run < most && memcmp(first.bytes, first.bytes + run * each, each) == 0 &&
           (first.missing == NULL || memcmp(first.missing, first.missing + run * each, each) == 0)) {
        run++;
    }
    return run;
}

static void print_elements(struct printer *printer, const struct type *element, struct object object,
                           uint64_t count, bool is_cut, bool is_rust) {
    spell_word(printer->text, is_rust ? "[" : "{");
    uint64_t index = 0;
    for (unsigned done = 0; index < count && done < SPELL_MOST_ELEMENTS && !is_full(printer);) {
        struct object part = part_of(object, index * element->size);
        uint64_t run = count_repeats(part, element->size, count - index);
        spell_word(printer->text, index > 0 ? ", " : "");
        print_object(printer, element, part);
        if (run > SPELL_MOST_REPEATS) {
            spell_repeats(printer->text, run);
        }
        index += run > SPELL_MOST_REPEATS ? run : 1;
        done += run > SPELL_MOST_REPEATS ? SPELL_MOST_REPEATS : 1;
    }
    spell_word(printer->text, index < count || is_cut ? "..." : "");
    spell_word(printer->text, is_rust ? "]" : "}");
}

/* An array, or what a slice points to. */
static void print_sequence(struct printer *printer, const struct type *type, const struct type *element,
                           struct object object, uint64_t length) {
    uint64_t count =
        min_u64(length, type->is_slice ? print_most_of_slice(element) : print_most_elements(element));
    uint64_t size = count * element->size;
    bool is_read_whole = size <= PRINT_WINDOW_BYTES || object.bytes != NULL;
    uint8_t room[is_read_whole && object.bytes == NULL ? 2 * size + 1 : 1];
    if (is_read_whole && !fetch(printer, &object, size, room)) {
        return;
    }
    bool is_string = element->size == 1 ? type_is_rust_string(type) : false;
    if (is_read_whole && (is_string || type_is_text(element)) && !type->is_vector && is_whole(object, size)) {
        bool ends_in_nul = !is_string && count > 0 && count == length &&
                           bytes_are_zero(object.bytes + size - element->size, element->size);
        spell_string(printer->text, element, object.bytes, count - ends_in_nul, count < length);
    } else {
        print_elements(printer, element, object, count, count < length, type->language == LANGUAGE_RUST);
    }
}

static void print_array(struct printer *printer, const struct type *type, struct object object) {
    const struct type *element = type->target->real;
    uint64_t length = type->length == NULL ? 0 : (uint64_t)evaluate_term(&printer->evaluation, type->length);
    if (printer->evaluation.problem == PROBLEM_OPTIMISED_OUT && object.has_address) {
        printer->evaluation.problem = PROBLEM_NONE; /* where it begins is still known */
        length = 0;
    }
    if (print_problem(printer)) {
        return;
    }
    if (length == 0 && object.has_address && type->language != LANGUAGE_RUST) {
        print_pointer(printer, element, object.address);
    } else if (element->kind == TYPE_ARRAY && element->size == 0) {
        spell_word(printer->text, "<error: the rows have a variable length; index one>");
    } else {
        print_sequence(printer, type, element, object, length);
    }
}

static void print_member(struct printer *printer, const struct member *member, struct object whole) {
    number_bits number;
    if (member->bits != 0) {
        if (fetch_number(printer, part_of(whole, member->offset), member->type->real->format,
                         member->first_bit, member->bits, &number)) {
            print_number(printer, member->type, number);
        }
    } else if (!member->is_virtual) {
        print_object(printer, member->type, part_of(whole, member->offset));
    } else if (!whole.has_address) {
        spell_word(printer->text, "<optimized out>");
    } else if (fetch_number(printer, whole, FORMAT_WORD, 0, 0, &number) &&
               fetch_number(printer, object_at((uint64_t)number - member->offset), FORMAT_WORD, 0, 0,
                            &number)) {
        print_object(printer, member->type, object_at(whole.address + (uint64_t)number));
    }
}

static void print_structure(struct printer *printer, const struct type *type, struct object object) {
    struct byte_buffer *text = printer->text;
    const char *separator = "";
    bool has_fields = false;
    spell_word(text, "{");
    VECTOR_EACH(member, &type->members) {
        if (is_full(printer)) {
            spell_word(text, "...}");
            return;
        }
        spell_word(text, separator);
        separator = ", ";
        has_fields |= !member->is_base;
        if (member->is_base) {
            spell_word(text, "<");
            spell_name(text, member->type->real->name == NULL ? "" : member->type->real->name);
            spell_word(text, "> = ");
        } else if (member->name != NULL) {
            spell_name(text, member->name);
            spell_word(text, " = ");
        }
        print_member(printer, member, object);
    }
    if (!has_fields) {
        spell_word(text, separator);
        spell_word(text, "<No data fields>");
    }
    spell_word(text, "}");
}

static void print_rust_fields(struct printer *printer, const struct type *type, struct object object,
                              const char *gap) {
    struct byte_buffer *text = printer->text;
    if (type->members.count == 0) {
        return;
    }
    bool is_tuple = type->members.items[0].name != NULL && strcmp(type->members.items[0].name, "__0") == 0;
    spell_word(text, gap);
    spell_word(text, is_tuple ? "(" : "{");
    for (size_t index = 0; index < type->members.count && !is_full(printer); index++) {
        const struct member *member = &type->members.items[index];
        spell_word(text, index > 0 ? ", " : "");
        if (!is_tuple && member->name != NULL) {
            spell_name(text, member->name);
            spell_word(text, ": ");
        }
        print_member(printer, member, object);
    }
    spell_word(text, is_full(printer) ? "..." : "");
    spell_word(text, is_tuple ? ")" : "}");
}

static void print_variant(struct printer *printer, const struct type *type, struct object object) {
    const struct member *tag = &type->discriminant;
    number_bits held = 0;
    if (tag->type != NULL &&
        !fetch_number(printer, part_of(object, tag->offset), tag->type->real->format, 0, 0, &held)) {
        return;
    }
    const struct member *chosen = NULL;
    VECTOR_EACH(variant, &type->members) {
        if (variant->has_value ? variant->value == held : chosen == NULL) {
            chosen = variant;
        }
    }
    if (chosen == NULL || chosen->name == NULL || chosen->type->real->kind != TYPE_STRUCTURE) {
        spell_word(printer->text, "<error: the enum holds none of its variants>");
        return;
    }
    spell_name(printer->text, type->name == NULL ? "" : type->name);
    spell_word(printer->text, "::");
    spell_name(printer->text, chosen->name);
    print_rust_fields(printer, chosen->type->real, part_of(object, chosen->offset), "");
}

static void print_slice(struct printer *printer, const struct type *type, struct object object) {
    number_bits address;
    number_bits length;
    if (fetch_number(printer, object, FORMAT_WORD, 0, 0, &address) &&
        fetch_number(printer, part_of(object, 8), FORMAT_WORD, 0, 0, &length)) {
        printer->slices++;
        print_sequence(printer, type, type->members.items[0].type->real->target->real,
                       object_at((uint64_t)address), (uint64_t)length);
        printer->slices--;
    }
}

static void print_rust_structure(struct printer *printer, const struct type *type, struct object object) {
    if (type->has_variants) {
        print_variant(printer, type, object);
    } else if (type->is_slice && printer->slices < TYPE_MOST_SLICES) {
        print_slice(printer, type, object);
    } else {
        bool is_named = type->name != NULL && (type->name[0] != '(' || type->members.count == 0);
        spell_name(printer->text, is_named ? type->name : "");
        print_rust_fields(printer, type, object, is_named ? " " : "");
    }
}

static void print_other(struct printer *printer, const struct type *type, struct object object) {
    number_bits number;
    if (type->kind == TYPE_COMPLEX) {
        print_object(printer, type->target, object);
        spell_word(printer->text, " + ");
        print_object(printer, type->target, part_of(object, type->target->size));
        spell_word(printer->text, "i");
    } else if (type->size == 0 || type->kind == TYPE_VOID) {
        spell_word(printer->text, type->language == LANGUAGE_RUST ? "()" : "void");
    } else if (type->size > sizeof number) {
        spell_word(printer->text, "<error: values of this type cannot be printed>");
    } else if (fetch_number(printer, object, (struct format){NUMBER_UNSIGNED, (uint8_t)type->size}, 0, 0,
                            &number)) {
        if (type->kind == TYPE_QUAD) {
            spell_quad(printer->text, number);
        } else {
            spell_hexadecimal(printer->text, number);
        }
    }
}

static void print_aggregate(struct printer *printer, const struct type *type, struct object object) {
    bool is_read_whole = type->size > 0 && type->size <= PRINT_WINDOW_BYTES;
    uint8_t room[is_read_whole && object.bytes == NULL ? 2 * type->size : 1];
    if (is_read_whole && !fetch(printer, &object, type->size, room)) {
        return;
    }
    printer->depth++;
    if (is_read_whole && is_all_missing(object, type->size)) {
        spell_word(printer->text, "<optimized out>");
    } else if (type->kind == TYPE_ARRAY) {
        print_array(printer, type, object);
    } else if (type->language == LANGUAGE_RUST) {
        print_rust_structure(printer, type, object);
    } else {
        print_structure(printer, type, object);
    }
    printer->depth--;
}

static void print_object(struct printer *printer, const struct type *type, struct object object) {
    type = type->real;
    number_bits number;
    if (type->is_incomplete) {
        spell_word(printer->text, "<incomplete type>");
    } else if (type_has_format(type)) {
        if (fetch_number(printer, object, type->format, 0, 0, &number)) {
            print_number(printer, type, number);
        }
    } else if (type->kind == TYPE_FUNCTION) {
        print_address(printer, object.address);
    } else if (type->kind != TYPE_ARRAY && type->kind != TYPE_STRUCTURE) {
        print_other(printer, type, object);
    } else if (printer->depth >= TYPE_MOST_DEPTH || !type->is_loaded) {
        spell_word(printer->text, "{...}");
    } else {
        print_aggregate(printer, type, object);
    }
}

void print_storage(struct printer *printer, const struct type *type, struct storage storage) {
    uint64_t address = (uint64_t)evaluate_term(&printer->evaluation, storage.address);
    if (storage.pieces != NULL && storage.pieces->count == 0) {
        printer->evaluation.problem = PROBLEM_OPTIMISED_OUT;
    }
    if (!print_problem(printer)) {
        print_object(printer, type,
                     (struct object){.address = address,
                                     .pieces = storage.pieces,
                                     .has_address = storage.pieces == NULL});
    }
}

void print_bytes(struct printer *printer, const struct type *type, const uint8_t *bytes, size_t size) {
    struct object object = {.bytes = bytes, .size = size};
    type = type->real;
    if (type->kind == TYPE_ARRAY && type->target->real->size > 0) {
        print_sequence(printer, type, type->target->real, object, size / type->target->real->size);
    } else {
        print_object(printer, type, object);
    }
}
