#include "host/why/python/hops.h"

#include "host/languages/python_repr.h"
#include "host/why/python/operands.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_VALUE 48

bool hops_is_own(const struct origins *origins, const char *file) {
    return file != NULL && ((*file != '<' && !interpreter_file_is_of_system(file)) ||
                            (origins->own_file != NULL && strcmp(file, origins->own_file) == 0));
}

const char *hops_keep(struct origins *origins, char *text) {
    return text != NULL ? pool_take_text(&origins->texts, text) : NULL;
}

const char *hops_spell_value(struct origins *origins, uint64_t object) {
    const struct python *python = origins->rewind->python;
    struct byte_buffer text = {0};
    python_repr(python, (struct language_object){.address = object}, &text);
    VECTOR_PUSH(&text, 0);
    char *spelling = (char *)text.items;
    const char *address = *spelling == '<' ? strstr(spelling, " at 0x") : NULL;
    size_t length = address != NULL ? (size_t)(address - spelling) : min_u64(strlen(spelling), LONGEST_VALUE);
    while ((spelling[length] & 0xc0) == 0x80) {
        length--;
    }
    const char *kept = hops_keep(origins, heap_format("%.*s%s", (int)length, spelling,
                                                      address != NULL         ? ">"
                                                      : spelling[length] != 0 ? "..."
                                                                              : ""));
    free(spelling);
    return kept;
}

const char *hops_spell_followed(const struct chain *chain) {
    return hops_spell_value(chain->origins, chain->lead.object.address);
}

const char *hops_spell_operation(struct origins *origins, const struct python_point *point) {
    return hops_keep(origins, python_spell_operation(origins->rewind->python, point->listing, point->index));
}

const char *hops_spell_container(struct origins *origins, const struct python_point *point,
                                 uint64_t container) {
    const struct python *python = origins->rewind->python;
    const int operand = operands_find(origins->rewind, point, container);
    char *name = operand >= 0 ? python_spell_operand(python, point->listing, point->index, operand) : NULL;
    return name != NULL
               ? hops_keep(origins, name)
               : hops_keep(
                     origins,
                     heap_format("a %s",
                                 hops_keep(origins, python_type_name(
                                                        python, python_type_of(python, container), false))));
}

static bool is_same_line(const struct python_point *one, const struct python_point *other) {
    return one->frame == other->frame && one->listing->code.address == other->listing->code.address &&
           point_line(one) == point_line(other);
}

size_t hops_count_told(const struct origins *origins) {
    size_t count = 0;
    VECTOR_EACH(hop, &origins->hops) {
        count += hop->what != NULL;
    }
    return count;
}

bool hops_add(struct chain *chain, struct hop hop) {
    struct origins *origins = chain->origins;
    VECTOR_EACH(other, &origins->hops) {
        if (hop.what != NULL && other->what != NULL && other->point.index == hop.point.index &&
            other->point.listing->code.address == hop.point.listing->code.address &&
            (other->point.time == hop.point.time || other->remove < chain->lead.remove)) {
            return false;
        }
    }
    const struct hop *last = chain->last_told != 0 ? &origins->hops.items[chain->last_told - 1] : NULL;
    hop.what = last != NULL && is_same_line(&last->point, &hop.point) ? NULL : hop.what;
    hop.remove = chain->lead.remove;
    hop.reader = chain->reader;
    hop.subject = chain->subject;
    hop.value = chain->value;
    VECTOR_PUSH(&origins->hops, hop);
    chain->last_told = hop.what != NULL ? origins->hops.count : chain->last_told;
    return true;
}

bool hops_tell(struct chain *chain, struct hop hop, char *what) {
    hop.what = hops_keep(chain->origins, what);
    hop.what = hops_is_own(chain->origins, hop.point.listing->code.file) ? hop.what : NULL;
    return hops_add(chain, hop);
}
