#include "host/why/naming.h"

#include "host/values/binding_state.h"
#include "host/why/explanation.h"
#include "host/why/past/decisions.h"
#include "host/why/past/flow.h"

#define MOST_HOPS 6
#define MOST_CALLERS 64

static const struct place *place_of(struct code_place place) {
    return place.operation == NULL || place.code.module == NULL || module_is_of_system(place.code.module)
               ? NULL
               : places_at(place.code.module, place.operation->pc - place.code.bias);
}

/* Code without lines is a library's, if the program has any. */
const struct place *own_place(struct code_place at) {
    const struct place *place = place_of(at);
    while (place != NULL && !frame_is_own(&(struct frame){.code = at.code, .place = place})) {
        place = place->outer;
    }
    return place != NULL && (place->file != NULL ||
                             (place->function != NULL && !module_has_debug_information(at.code.module)))
               ? place
               : NULL;
}

static const struct place *find_own(struct past *past, instant *at) {
    const struct place *place = own_place(code_place_at(past, *at));
    const struct activation *activation = place == NULL ? activation_at(past, *at) : NULL;
    for (unsigned count = 0; place == NULL && activation != NULL && count < MOST_CALLERS; count++) {
        *at = activation_tail_call(past, activation, *at);
        place = own_place(*at != NEVER ? code_place_at(past, *at) : activation_call(past, activation));
        if (*at == NEVER) {
            *at = activation->called;
            activation = activation->caller;
        }
    }
    return place;
}

instant own_instant(struct past *past, instant at) {
    return find_own(past, &at) != NULL ? at : NEVER;
}

const struct place *own_place_at(struct past *past, instant at) {
    return find_own(past, &at);
}

static struct scope scope_at(const struct past *past, struct code_place at, const struct place *place) {
    return (struct scope){past_modules(past), past_mappings(past), at.code, at.operation->pc - at.code.bias,
                          place};
}

/* Appends the members and indexes that lead to some bytes of a value. */
static void add_part(struct byte_buffer *name, const struct type *type, uint64_t offset, uint64_t size,
                     const char *separator) {
    for (unsigned depth = 0; type != NULL && depth < TYPE_MOST_DEPTH; depth++) {
        const struct type *real = type->real;
        type = NULL;
        if (real->kind == TYPE_ARRAY && real->target->real->size >= size && real->target->real->size > 0) {
            byte_buffer_format(name, "[%lu]", offset / real->target->real->size);
            offset %= real->target->real->size;
            type = real->target;
        }
        for (size_t index = 0; real->kind == TYPE_STRUCTURE && !real->has_variants && type == NULL &&
                               index < real->members.count;
             index++) {
            const struct member *member = &real->members.items[index];
            const bool is_private = member->name != NULL && member->name[0] == '_' && !member->is_base;
            if (member->type != NULL && !member->is_virtual && !is_private &&
                offset - member->offset < member->type->real->size && size <= member->type->real->size) {
                if (member->name != NULL && !member->is_base) {
                    byte_buffer_format(name, "%s%s", separator, member->name);
                    separator = ".";
                }
                offset -= member->offset;
                type = member->type;
            }
        }
    }
}

static char *name_with_part(const char *whole, const struct type *type, uint64_t offset, uint64_t size,
                            const char *separator) {
    struct byte_buffer name = {0};
    byte_buffer_append_text(&name, whole);
    add_part(&name, type, offset, size, separator);
    VECTOR_PUSH(&name, 0);
    return (char *)name.items;
}

static size_t read_nothing(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context, (void)address, (void)bytes, (void)size;
    return 0;
}

struct found_variable {
    struct stack_variable variable;
    char *name; /* with the part that was asked for */
};

static void consider(const struct named_binding *named, struct value_location location, struct spot wanted,
                     struct found_variable *found) {
    const struct type *type = named->binding->referent.type->real;
    const bool is_there =
        wanted.holder == IN_MEMORY
            ? location.kind == VALUE_IN_MEMORY && wanted.address - location.address < location.size
            : location.kind == VALUE_IN_REGISTER && location.address == wanted.holder;
    if (is_there && location.size > found->variable.bytes.size) {
        free(found->name);
        found->variable = (struct stack_variable){
            named->name, spot_in_memory(location.address, location.size),
            type->kind == TYPE_ARRAY || (type->kind == TYPE_STRUCTURE && type->language != LANGUAGE_RUST)};
        found->name = name_with_part(named->name, wanted.holder == IN_MEMORY ? type : NULL,
                                     wanted.address - location.address, wanted.size, ".");
    }
}

static struct found_variable find_variable(struct past *past, const struct activation *activation,
                                           struct code_place at, struct spot wanted, bool is_own) {
    const struct program program = {read_nothing, .mappings = past_mappings(past)};
    struct found_variable found = {0};
    struct frame frame = {.code = at.code,
                          .cfa = activation != NULL ? activation->slot + sizeof(uint64_t) : 0};
    for (unsigned holder = RSP; holder <= RBP; holder++) {
        frame.registers.value[holder] = activation_register(activation, at, (uint8_t)holder);
        frame.known |= frame.registers.value[holder] != 0 ? REGISTER_BIT(holder) : 0;
    }
    for (frame.place = is_own ? own_place(at) : place_of(at); frame.place != NULL;
         frame.place = frame.place->outer) {
        const struct scope scope = scope_at(past, at, frame.place);
        struct named_bindings bindings = bindings_of_variables(&scope, true);
        VECTOR_EACH(named, &bindings) {
            struct value_location location;
            if (binding_locate(named->binding, &program, &frame, &location)) {
                consider(named, location, wanted, &found);
            }
            binding_free(named->binding);
        }
        free(bindings.items);
    }
    return found;
}

static char *name_on_stack(struct past *past, instant at, struct spot bytes) {
    struct code_place place;
    const struct activation *activation = activation_holding(past, at, bytes.address, &place);
    return activation != NULL ? find_variable(past, activation, place, bytes, true).name : NULL;
}

/* Its address is relative to the frame's return address. */
struct known_variable {
    uint64_t key;
    struct stack_variable variable;
};

bool stack_variable_at(struct past *past, const struct activation *owner, struct code_place place,
                       uint64_t address, struct stack_variable *variable) {
    const uint64_t key = place.operation->pc * 0x9e3779b97f4a7c15UL + (owner->slot - address);
    bool is_new;
    struct known_variable *known = past_note(past, key, sizeof *known, &is_new);
    if (is_new) {
        const struct found_variable found =
            find_variable(past, owner, place, spot_in_memory(address, 1), false);
        free(found.name);
        known->variable = found.variable;
        known->variable.bytes.address -= owner->slot;
    }
    *variable = known->variable;
    variable->bytes.address += owner->slot;
    return variable->name != NULL;
}

/* The name of some bytes of what an expression stands for, or with an arrow of what it points to. */
static char *name_within(struct past *past, instant at, const char *whole, uint64_t offset, uint64_t size,
                         const char *separator) {
    const struct code_place place = code_place_at(past, at);
    const bool is_pointer = *separator == '-';
    char *text = heap_format("%s%s", is_pointer ? "*" : "", whole);
    struct expression *expression = own_place(place) != NULL ? expression_parse(text) : NULL;
    struct binding *binding = NULL;
    if (expression != NULL) {
        const struct scope scope = scope_at(past, place, own_place(place));
        binding = binding_of_expression(expression, &scope);
        expression_free(expression);
    }
    char *name =
        name_with_part(whole, binding != NULL ? binding->referent.type : NULL, offset, size, separator);
    if (is_pointer && strcmp(name, whole) == 0) {
        free(name);
        name = binding != NULL && offset == 0 ? heap_format("%s", text) : NULL;
    }
    if (binding != NULL) {
        binding_free(binding);
    }
    free(text);
    return name;
}

/* *offset gets the constants that were added to the named value, and *named where that has its name. */
static char *name_of_value(struct past *past, instant at, uint8_t holder, uint64_t *offset, instant *named,
                           unsigned hops);

/* NOLINTBEGIN(misc-no-recursion): MOST_HOPS limits it */
static char *name_of_bytes(struct past *past, instant at, bool is_write, struct spot bytes, unsigned hops) {
    struct symbol symbol;
    if (past_global_at(past, bytes.address, &symbol)) {
        char *plain = heap_format("%.*s", (int)strcspn(symbol.name, "."), symbol.name);
        char *name = name_within(past, at, plain, bytes.address - symbol.offset, bytes.size, ".");
        free(plain);
        return name;
    }
    char *name = name_on_stack(past, at, bytes);
    const struct machine_operation *operation = past_operation(past, at);
    const struct operand *operand = operation != NULL ? operation_memory(operation, is_write) : NULL;
    if (name != NULL || operand == NULL || operand->base == NO_REGISTER || operand->index != NO_REGISTER) {
        return name;
    }
    uint64_t offset = operand->number + (bytes.address - past_access(past, at, is_write).address);
    char *pointer = name_of_value(past, at, operand->base, &offset, &at, hops);
    name =
        pointer != NULL && *pointer != '*' ? name_within(past, at, pointer, offset, bytes.size, "->") : NULL;
    free(pointer);
    return name;
}

static char *name_of_value(struct past *past, instant at, uint8_t holder, uint64_t *offset, instant *named,
                           unsigned hops) {
    struct spot spot = spot_in_register(holder, sizeof(uint64_t));
    for (; hops < MOST_HOPS; hops++) {
        *named = at;
        char *name = spot.holder == IN_MEMORY
                         ? name_of_bytes(past, at, false, spot, hops + 1)
                         : find_variable(past, NULL, code_place_at(past, at), spot, true).name;
        if (name != NULL || spot.holder == IN_MEMORY) {
            return name;
        }
        at = flow_last_write(past, at, &spot);
        const struct machine_operation *operation = instant_is_known(at) ? past_operation(past, at) : NULL;
        const struct flow flow = operation != NULL ? flow_of(past, at, spot) : (struct flow){0};
        const bool adds = flow.kind == FLOW_SUM && (operation->mnemonic == ZYDIS_MNEMONIC_ADD ||
                                                    operation->mnemonic == ZYDIS_MNEMONIC_LEA);
        if (flow.count != 1 || flow.factors[0] != 1 || (flow.kind != FLOW_COPY && !adds)) {
            break;
        }
        *offset += adds ? flow.constant : 0;
        spot = flow.sources[0];
    }
    return NULL;
}

/* NOLINTEND(misc-no-recursion) */

char *name_of_memory(struct past *past, instant at, bool is_write, struct spot bytes) {
    return name_of_bytes(past, at, is_write, bytes, 0);
}

char *name_of_register(struct past *past, instant at, uint8_t holder) {
    uint64_t offset = 0;
    return holder < FIRST_VECTOR ? name_of_value(past, at, holder, &offset, &at, 0) : NULL;
}

char *name_of_result(struct past *past, instant at, uint8_t holder) {
    const struct machine_operation *operation = past_operation(past, at);
    if (operation == NULL || holder >= FIRST_VECTOR) {
        return NULL;
    }
    const struct machine_operation next = {.pc = operation->pc + operation->length};
    return find_variable(past, NULL, (struct code_place){past_code(past, at), &next},
                         spot_in_register(holder, sizeof(uint64_t)), true)
        .name;
}
