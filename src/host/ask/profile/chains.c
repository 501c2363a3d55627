#include "host/ask/profile/chains.h"

#include "host/base/path.h"
#include "host/symbols/places.h"

#include <stdlib.h>

#define SCATTER 0x9e3779b97f4a7c15UL

struct known_place {
    uint64_t key;
    const struct chain *chain;
};

void chains_close(struct chains *chains) {
    table_free(&chains->by_parts);
    table_free(&chains->by_place);
}

/* Unpacking the distribution's debug information would cost more than a short replay, so symbols stand in for
 * it. */
bool chains_have_inlining(const struct chains *chains, struct module *module) {
    return module != NULL && (chains->wants_system || !module_is_of_system(module)) &&
           module_has_debug_information(module);
}

static const struct chain *extend(struct chains *chains, struct module *module, const struct place *place,
                                  const struct chain *outer) {
    const char *path = module != NULL ? module_path(module) : "generated code";
    char *unnamed = heap_format("[%s]", path_last_component(path));
    const struct routine *routine =
        call_tree_routine(chains->tree, place->function != NULL ? place->function : unnamed, path,
                          place->file != NULL ? place->file : "", place->line);
    const uint64_t key = as_address(outer) * SCATTER + routine->id;
    struct chain *chain = table_find_number(&chains->by_parts, key);
    if (chain == NULL || chain->routine != routine || chain->outer != outer) {
        chain = pool_allocate(&chains->tree->pool, sizeof *chain);
        *chain = (struct chain){key, routine, outer};
        table_put_numbered(&chains->by_parts, chain);
    }
    free(unnamed);
    return chain;
}

const struct chain *chains_at(struct chains *chains, struct placed_module code, uint64_t address) {
    struct place plain = {0};
    const struct place *place = &plain;
    struct symbol symbol;
    if (chains_have_inlining(chains, code.module)) {
        place = places_at(code.module, address - code.bias);
    } else if (code.module != NULL && places_symbol_at(code.module, address - code.bias, &symbol)) {
        plain = (struct place){.function = symbol.name, .instance = symbol.offset};
    }
    const uint64_t key = as_address(code.module) * SCATTER + place->instance;
    struct known_place *known = table_find_number(&chains->by_place, key);
    if (known == NULL) {
        known = pool_allocate(&chains->tree->pool, sizeof *known);
        known->key = key;
        for (const struct place *done = NULL, *next; done != place; done = next) {
            for (next = place; next->outer != done;) {
                next = next->outer;
            }
            known->chain = extend(chains, code.module, next, known->chain);
        }
        table_put_numbered(&chains->by_place, known);
    }
    return known->chain;
}

struct context *chains_context(struct chains *chains, struct context *caller, const struct chain *chain) {
    struct remembered_context *known =
        &chains->remembered[((as_address(chain) + 3 * as_address(caller)) * SCATTER >> 40) %
                            REMEMBERED_CONTEXTS];
    if (known->chain != chain || known->caller != caller) {
        *known = (struct remembered_context){chain, caller, caller};
        for (const struct chain *done = NULL, *next; done != chain; done = next) {
            for (next = chain; next->outer != done;) {
                next = next->outer;
            }
            known->context = call_tree_child(chains->tree, known->context, next->routine);
        }
    }
    return known->context;
}
