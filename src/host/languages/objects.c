#include "host/languages/objects.h"

#include <stdlib.h>

void named_objects_add(struct named_objects *objects, char *name, struct language_object object) {
    VECTOR_PUSH(objects, (struct named_object){.object = object});
    objects->items[objects->count - 1].name = name;
}

void named_objects_copy(struct named_objects *objects, const struct named_objects *added) {
    VECTOR_EACH(each, added) {
        named_objects_add(objects, heap_copy_text(each->name), each->object);
    }
}

void named_objects_free(struct named_objects *objects) {
    VECTOR_EACH(each, objects) {
        free(each->name);
    }
    free(objects->items);
    *objects = (struct named_objects){0};
}
