#include "host/why/hang_names.h"

#include "host/symbols/sources.h"
#include "host/values/parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MOST_FRAMES_TRIED 16

/* Of a global that has no type: a larger one is more than a lock. */
#define LARGEST_LOCK 64

/* An Arc or a shared_ptr points to the lock, or to the counts just before it. */
#define COUNTS_BYTES 32

static bool begins_with_any(const char *type, const char *const *prefixes, size_t count) {
    const char *scope = memrchr(type, ':', strcspn(type, "<"));
    bool is_found = false;
    for (size_t index = 0; index < count; index++) {
        is_found |= strncmp(scope != NULL ? scope + 1 : type, prefixes[index], strlen(prefixes[index])) == 0;
    }
    return is_found;
}

/* The members of these are their libraries' business. */
static bool is_whole(const char *type) {
    static const char *const types[] = {"pthread_",
                                        "sem_t",
                                        "mtx_t",
                                        "cnd_t",
                                        "mutex",
                                        "recursive_",
                                        "shared_mutex",
                                        "timed_mutex",
                                        "atomic",
                                        "once_flag",
                                        "Mutex<",
                                        "RwLock<",
                                        "Condvar",
                                        "condition_variable",
                                        "shared_timed_mutex",
                                        "Atomic",
                                        "Once",
                                        "counting_semaphore"};
    return begins_with_any(type, types, COUNT_OF(types));
}

static bool is_smart_pointer(const struct binding *binding) {
    static const char *const types[] = {"Arc<", "shared_ptr<", "unique_ptr<", "Box<"};
    return begins_with_any(binding_type_name(binding), types, COUNT_OF(types));
}

static struct binding *bind_text(const struct scope *scope, const char *before, const char *name) {
    char *text = heap_format("%s%s", before, name);
    struct expression *expression = expression_parse(text);
    struct binding *binding = expression == NULL ? NULL : binding_of_expression(expression, scope);
    if (expression != NULL) {
        expression_free(expression);
    }
    free(text);
    return binding;
}

struct naming {
    const struct program *program;
    const struct frame *frame;
    struct scope scope;
    uint64_t address;
};

static char *name_within(const struct naming *naming, const char *name, bool is_pointer) {
    struct binding *binding = bind_text(&naming->scope, is_pointer ? "*" : "", name);
    struct value_location location;
    char *found = NULL;
    if (binding != NULL && binding_locate(binding, naming->program, naming->frame, &location) &&
        location.kind == VALUE_IN_MEMORY && naming->address - location.address < location.size) {
        struct byte_buffer path = {0};
        binding_name_part(binding, naming->address - location.address, is_whole, &path);
        VECTOR_PUSH(&path, 0);
        const char *parts = (char *)path.items;
        if (is_pointer && *parts == '.') {
            found = heap_format("%s->%s", name, parts + 1);
        } else {
            found = heap_format(is_pointer && *parts != '\0' ? "(*%s)%s"
                                : is_pointer                 ? "*%s%s"
                                                             : "%s%s",
                                name, parts);
        }
        free(path.items);
    }
    if (binding != NULL) {
        binding_free(binding);
    }
    return found;
}

static char *name_by_variable(const struct naming *naming, const struct named_binding *variable) {
    struct value_location location;
    if (is_smart_pointer(variable->binding) &&
        binding_locate(variable->binding, naming->program, naming->frame, &location) &&
        location.kind != VALUE_IN_VECTOR_REGISTER) {
        const uint64_t target = location.kind == VALUE_IN_MEMORY
                                    ? program_word(naming->program, location.address)
                                    : naming->frame->registers.value[location.address];
        return naming->address - target < COUNTS_BYTES ? heap_format("%s", variable->name) : NULL;
    }
    return name_within(naming, variable->name, binding_is_pointer(variable->binding));
}

static char *name_by_symbol(struct naming *naming) {
    const struct placed_module code =
        modules_at(naming->scope.modules, naming->program->mappings, naming->address);
    const struct placed_module modules[] = {code, naming->frame->code}; /* .bss may be in no file's mapping */
    struct symbol symbol;
    for (size_t index = 0; index < COUNT_OF(modules); index++) {
        if (modules[index].module != NULL &&
            places_symbol_at(modules[index].module, naming->address - modules[index].bias, &symbol) &&
            !symbol.is_function && !symbol.is_thread_local) {
            char *name = heap_format("%.*s", (int)strcspn(symbol.name, "."), symbol.name);
            char *found = name_within(naming, name, false);
            const uint64_t offset = naming->address - modules[index].bias - symbol.offset;
            found = found != NULL ? found
                                  : heap_format(symbol.size <= LARGEST_LOCK ? "%s" : "%s+%lu", name, offset);
            free(name);
            return found;
        }
    }
    return NULL;
}

static bool has_word(const char *line, const char *word) {
    for (const char *at = line; at != NULL && *word != '\0' && (at = strstr(at, word)) != NULL; at++) {
        const char sides[] = {(char)(at == line ? ' ' : at[-1]), at[strlen(word)]};
        if (!isalnum((uint8_t)sides[0]) && !isalnum((uint8_t)sides[1]) &&
            memchr(sides, '_', sizeof sides) == NULL) {
            return true;
        }
    }
    return false;
}

/* Several variables may lead to it. One that the line mentions is best. */
static char *name_in_frame(const struct naming *naming) {
    struct named_bindings variables = bindings_of_variables(&naming->scope, true);
    char *line = sources_line(naming->frame->code.module, naming->frame->place);
    char *name = NULL;
    VECTOR_EACH(variable, &variables) {
        name = name == NULL && has_word(line, variable->name) ? name_by_variable(naming, variable) : name;
    }
    VECTOR_EACH(variable, &variables) {
        name = name == NULL ? name_by_variable(naming, variable) : name;
        binding_free(variable->binding);
    }
    free(variables.items);
    free(line);
    return name;
}

char *hang_name_of(const struct visit *visit, uint64_t address) {
    struct naming naming = {session_program(visit->session), .address = address};
    char *name = NULL;
    unsigned tried = 0;
    VECTOR_EACH(frame, &visit->frames) {
        if (name == NULL && frame_is_own(frame) && tried++ < MOST_FRAMES_TRIED) {
            naming.frame = frame;
            naming.scope = scope_of_frame(visit->inquiry->modules, naming.program->mappings, frame);
            name = name_by_symbol(&naming);
            name = name != NULL ? name : name_in_frame(&naming);
        }
    }
    return name;
}
