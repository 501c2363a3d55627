#include "host/values/types.h"

#include <search.h>
#include <stdlib.h>

#define MOST_DERIVATIONS 256

static const struct builtin {
    const char *names; /* each between commas */
    enum type_kind kind;
    struct format format;
} builtins[] = {
    {",void,", TYPE_VOID, {NUMBER_UNSIGNED, 1}},
    {",bool,_Bool,", TYPE_BOOLEAN, {NUMBER_UNSIGNED, 1}},
    {",char,signed char,int8_t,", TYPE_CHARACTER, {NUMBER_SIGNED, 1}},
    {",unsigned char,uint8_t,", TYPE_CHARACTER, {NUMBER_UNSIGNED, 1}},
    {",i8,", TYPE_INTEGER, {NUMBER_SIGNED, 1}},
    {",u8,", TYPE_INTEGER, {NUMBER_UNSIGNED, 1}},
    {",short,int16_t,i16,", TYPE_INTEGER, {NUMBER_SIGNED, 2}},
    {",unsigned short,uint16_t,u16,", TYPE_INTEGER, {NUMBER_UNSIGNED, 2}},
    {",int,int32_t,i32,", TYPE_INTEGER, {NUMBER_SIGNED, 4}},
    {",unsigned int,uint32_t,u32,", TYPE_INTEGER, {NUMBER_UNSIGNED, 4}},
    {",long,long long,int64_t,intptr_t,ssize_t,ptrdiff_t,i64,isize,", TYPE_INTEGER, {NUMBER_SIGNED, 8}},
    {",unsigned long,unsigned long long,uint64_t,uintptr_t,size_t,u64,usize,",
     TYPE_INTEGER,
     {NUMBER_UNSIGNED, 8}},
    {",__int128,i128,", TYPE_INTEGER, {NUMBER_SIGNED, 16}},
    {",unsigned __int128,u128,", TYPE_INTEGER, {NUMBER_UNSIGNED, 16}},
    {",float,f32,", TYPE_FLOAT, {NUMBER_FLOAT, 4}},
    {",double,f64,", TYPE_FLOAT, {NUMBER_FLOAT, 8}},
    {",long double,", TYPE_FLOAT, {NUMBER_FLOAT, 16}},
};

static int compare_entries(const void *a, const void *b) {
    uint64_t first = as_address(((const struct type *)a)->die.addr);
    uint64_t second = as_address(((const struct type *)b)->die.addr);
    return (first > second) - (first < second);
}

static void leave_to_arena(void *type) {
    (void)type;
}

void types_close(struct types *types) {
    tdestroy(types->by_entry, leave_to_arena);
}

struct type *types_make(struct types *types, struct type type) {
    type.derivations = type.target == NULL ? 0 : type.target->derivations + 1;
    if (type.derivations > MOST_DERIVATIONS) {
        type = (struct type){.kind = TYPE_BYTES, .is_incomplete = true, .die = type.die};
    }
    struct type *made = ARENA_COPY(types->site->arena, &type);
    made->real = type.target != NULL && (type.kind == TYPE_ALIAS || type.kind == TYPE_QUALIFIED)
                     ? type.target->real
                     : made;
    made->size = type.size == 0 ? type.format.bytes : type.size;
    made->prefix = type.prefix == NULL ? "" : type.prefix;
    return made;
}

struct type *types_builtin(struct types *types, const char *name) {
    const char *listed = ARENA_FORMAT(types->site->arena, ",%s,", name);
    for (size_t index = 0; index < COUNT_OF(builtins) && strchr(name, ',') == NULL; index++) {
        if (strstr(builtins[index].names, listed) != NULL) {
            return types_make(types, (struct type){.kind = builtins[index].kind,
                                                   .name = ARENA_FORMAT(types->site->arena, "%s", name),
                                                   .format = builtins[index].format});
        }
    }
    return NULL;
}

struct type *types_pointer_to(struct types *types, struct type *target) {
    return types_make(types, (struct type){.kind = TYPE_POINTER, .target = target, .format = FORMAT_WORD});
}

struct type *types_array_of(struct types *types, struct type *element, const struct term *length) {
    return types_make(types, (struct type){.kind = TYPE_ARRAY,
                                           .language = element->real->language,
                                           .target = element,
                                           .length = length});
}

struct type *types_of(struct types *types, struct module *module, Dwarf_Die *die) {
    Dwarf_Die type;
    return die_follow(die, DW_AT_type, &type) ? types_from_entry(types, module, &type)
                                              : types_builtin(types, "void");
}

static const char *prefix_of_character(const char *name) {
    static const char *const prefixes[][2] = {{"wchar_t", "L"}, {"char16_t", "u"}, {"char32_t", "U"}};
    for (size_t index = 0; name != NULL && index < COUNT_OF(prefixes); index++) {
        if (strcmp(name, prefixes[index][0]) == 0) {
            return prefixes[index][1];
        }
    }
    return NULL;
}

/* gdb shortens gcc's names. */
static const char *usual_spelling(const char *name) {
    static const char *const spellings[][2] = {
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
    };
    for (size_t index = 0; name != NULL && index < COUNT_OF(spellings); index++) {
        if (strcmp(name, spellings[index][0]) == 0) {
            return spellings[index][1];
        }
    }
    return name;
}

static void read_base(struct types *types, struct type *type) {
    uint64_t encoding = die_number_or(&type->die, DW_AT_encoding, 0);
    type->name = usual_spelling(dwarf_diename(&type->die));
    type->prefix = prefix_of_character(type->name);
    if (!location_format_of_type(&type->die, &type->format)) {
        type->format = (struct format){0};
        type->kind = encoding == DW_ATE_float && type->size == 16 ? TYPE_QUAD : TYPE_BYTES;
        if (encoding == DW_ATE_complex_float && (type->size == 8 || type->size == 16)) {
            type->kind = TYPE_COMPLEX;
            type->target = types_builtin(types, type->size == 8 ? "float" : "double");
        }
    } else if (encoding == DW_ATE_float || encoding == DW_ATE_boolean) {
        type->kind = encoding == DW_ATE_float ? TYPE_FLOAT : TYPE_BOOLEAN;
    } else {
        bool is_character = encoding == DW_ATE_UTF || type->prefix != NULL ||
                            (type->size == 1 && type->language != LANGUAGE_RUST);
        type->kind = is_character && type->size <= 4 ? TYPE_CHARACTER : TYPE_INTEGER;
    }
}

/* An enumerator that is not of an `enum class` belongs to the scope around its type. */
static const char *enumerator_name(struct arena *arena, struct type *type, const char *name) {
    Dwarf_Die parent;
    const char *scope = NULL;
    if (type->language == LANGUAGE_RUST || die_flag(&type->die, DW_AT_enum_class)) {
        scope = type->name;
    } else if (type->name != NULL) {
        const char *last = strrchr(type->name, ':');
        scope = last == NULL || last == type->name
                    ? NULL
                    : ARENA_FORMAT(arena, "%.*s", (int)(last - 1 - type->name), type->name);
    } else if (type->language == LANGUAGE_CPP && module_parent_die(type->module, &type->die, &parent) &&
               (dwarf_tag(&parent) == DW_TAG_namespace || dwarf_tag(&parent) == DW_TAG_structure_type ||
                dwarf_tag(&parent) == DW_TAG_class_type)) {
        scope = module_qualified_name(type->module, &parent);
    }
    return scope == NULL ? name : ARENA_FORMAT(arena, "%s::%s", scope, name);
}

static void read_enum(struct types *types, struct type *type) {
    const struct type *underlying = types_of(types, type->module, &type->die)->real;
    type->size = type->size == 0 ? underlying->size : type->size;
    if (type->size == 0 || type->size > sizeof(number_bits)) {
        return;
    }
    type->kind = TYPE_ENUM;
    type->keyword = "enum";
    type->format = (struct format){underlying->format.kind == NUMBER_SIGNED ? NUMBER_SIGNED : NUMBER_UNSIGNED,
                                   (uint8_t)type->size};
    type->is_flags = true;
    FOR_EACH_CHILD(child, &type->die) {
        Dwarf_Attribute attribute;
        __int128 value;
        const char *name = dwarf_diename(&child);
        if (name != NULL && attribute_constant(dwarf_attr(&child, DW_AT_const_value, &attribute), &value)) {
            type->format.kind = value < 0 ? NUMBER_SIGNED : type->format.kind;
            type->is_flags = type->is_flags && value >= 0 && (value & (value - 1)) == 0;
            VECTOR_PUSH(&type->members,
                        (struct member){.name = enumerator_name(types->site->arena, type, name),
                                        .value = (number_bits)value});
        }
    }
    VECTOR_EACH(enumerator, &type->members) {
        enumerator->value = number_fit(enumerator->value, type->format);
    }
    arena_adopt(types->site->arena, type->members.items);
}

static const struct term *read_length(struct types *types, Dwarf_Die *range) {
    struct arena *arena = types->site->arena;
    Dwarf_Attribute attribute;
    bool is_count = dwarf_attr_integrate(range, DW_AT_count, &attribute) != NULL;
    if (!is_count && dwarf_attr_integrate(range, DW_AT_upper_bound, &attribute) == NULL) {
        return NULL;
    }
    const struct term *bound = term_convert(arena, FORMAT_WORD, location_compute(types->site, &attribute));
    return is_count ? bound
                    : term_operate_with(arena, OPERATION_ADD, bound,
                                        1 - die_number_or(range, DW_AT_lower_bound, 0));
}

static void read_array(struct types *types, struct type *type) {
    const struct term *lengths[TYPE_MOST_DEPTH] = {0};
    size_t count = 0;
    FOR_EACH_CHILD(child, &type->die) {
        if (dwarf_tag(&child) == DW_TAG_subrange_type && count < COUNT_OF(lengths)) {
            lengths[count++] = read_length(types, &child);
        }
    }
    type->kind = TYPE_ARRAY;
    type->name = NULL;
    type->is_vector = die_flag(&type->die, DW_AT_GNU_vector);
    type->target = types_of(types, type->module, &type->die);
    for (; count > 1; count--) {
        type->target = types_array_of(types, type->target, lengths[count - 1]);
    }
    type->length = lengths[0];
}

static void read_function(struct types *types, struct type *type) {
    type->kind = TYPE_FUNCTION;
    type->name = NULL;
    type->size = 1;
    type->is_prototyped = type->language == LANGUAGE_CPP || die_flag(&type->die, DW_AT_prototyped);
    type->target = types_of(types, type->module, &type->die);
    FOR_EACH_CHILD(child, &type->die) {
        type->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
            VECTOR_PUSH(&type->members, (struct member){.type = types_of(types, type->module, &child)});
        }
    }
    arena_adopt(types->site->arena, type->members.items);
}

static void read_derived(struct types *types, struct type *type, enum type_kind kind, const char *name) {
    type->kind = kind;
    type->name = name;
    type->target = types_of(types, type->module, &type->die);
    if (kind == TYPE_POINTER || kind == TYPE_REFERENCE) {
        type->format = FORMAT_WORD;
        type->size = sizeof(uint64_t);
    } else if (prefix_of_character(name) != NULL && type->target->real->kind == TYPE_INTEGER &&
               type->target->real->size <= 4) {
        /* C's wide characters are only typedefs. */
        type->kind = TYPE_CHARACTER;
        type->format = type->target->real->format;
        type->size = type->format.bytes;
        type->prefix = prefix_of_character(name);
    }
}

static void read_type(struct types *types, struct type *type) {
    int tag = dwarf_tag(&type->die);
    switch (tag) {
    case DW_TAG_base_type:
        read_base(types, type);
        break;
    case DW_TAG_enumeration_type:
        read_enum(types, type);
        break;
    case DW_TAG_array_type:
        read_array(types, type);
        break;
    case DW_TAG_subroutine_type:
    case DW_TAG_subprogram:
        read_function(types, type);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        type->kind = TYPE_STRUCTURE;
        type->keyword = tag == DW_TAG_union_type ? "union" : tag == DW_TAG_class_type ? "class" : "struct";
        break;
    case DW_TAG_typedef:
        read_derived(types, type, TYPE_ALIAS, type->name);
        break;
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
        read_derived(types, type, TYPE_QUALIFIED, tag == DW_TAG_const_type ? "const" : "volatile");
        break;
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        read_derived(types, type, TYPE_QUALIFIED, tag == DW_TAG_atomic_type ? "_Atomic" : "restrict");
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_unspecified_type:
        read_derived(types, type, TYPE_POINTER, type->name);
        break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        read_derived(types, type, TYPE_REFERENCE, NULL);
        type->is_rvalue = tag == DW_TAG_rvalue_reference_type;
        break;
    case DW_TAG_ptr_to_member_type:
        type->name = "<pointer to member>";
        type->size = types_of(types, type->module, &type->die)->real->kind == TYPE_FUNCTION ? 16 : 8;
        break;
    default:
        break;
    }
}

struct type *types_from_entry(struct types *types, struct module *module, Dwarf_Die *die) {
    struct type type = {.kind = TYPE_BYTES, .module = module};
    if (!die_follow(die, DW_AT_signature, &type.die)) {
        type.die = *die;
    }
    struct type **known = tfind(&type, &types->by_entry, compare_entries);
    if (known != NULL) {
        return *known;
    }
    /* A type is noted only once it is whole, so a circle of typedefs or pointers ends here. */
    if (types->depth < DIE_MOST_DEPTH) {
        type.language = die_language(&type.die);
        type.name =
            type.language == LANGUAGE_C ? dwarf_diename(&type.die) : module_qualified_name(module, &type.die);
        type.size = min_u64(die_number_or(&type.die, DW_AT_byte_size, 0), TYPE_MOST_BYTES);
        types->depth++;
        read_type(types, &type);
        types->depth--;
    } else {
        type.is_incomplete = true;
    }
    struct type *made = types_make(types, type);
    (void)tsearch(made, &types->by_entry, compare_entries);
    return made;
}
