#include "host/values/parts.h"

#include "host/values/binding_state.h"

#include <string.h>

static const struct member *member_at(const struct type *type, uint64_t offset) {
    if (type->kind != TYPE_STRUCTURE || type->has_variants ||
        (type->keyword != NULL && strcmp(type->keyword, "union") == 0)) {
        return NULL;
    }
    const struct member *found = NULL;
    VECTOR_EACH(member, &type->members) {
        found = !member->is_virtual && offset - member->offset < member->type->real->size ? member : found;
    }
    return found;
}

void binding_name_part(const struct binding *binding, uint64_t offset, bool (*is_whole)(const char *type),
                       struct byte_buffer *path) {
    const struct type *type = binding->referent.type;
    for (unsigned depth = 0; depth < TYPE_MOST_DEPTH; depth++) {
        const struct type *real = type->real;
        if ((type->name != NULL && is_whole(type->name)) || (real->name != NULL && is_whole(real->name))) {
            return;
        }
        const struct member *member = member_at(real, offset);
        if (real->kind == TYPE_ARRAY && real->target->real->size != 0) {
            byte_buffer_format(path, "[%lu]", offset / real->target->real->size);
            offset %= real->target->real->size;
            type = real->target;
        } else if (member != NULL) {
            /* That is the array within a std::array. */
            if (member->name != NULL && !member->is_base && strcmp(member->name, "_M_elems") != 0) {
                byte_buffer_format(path, ".%s", member->name);
            }
            offset -= member->offset;
            type = member->type;
        } else {
            return;
        }
    }
}
