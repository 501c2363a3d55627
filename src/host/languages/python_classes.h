/* Reads at once all that is needed of a class to show its instances, for whoever can tell how long that
 * holds. */
#pragma once

#include "host/languages/python_objects.h"

/* `asked` has the names of the attributes that will be sought. The caller frees it. */
struct python_class *python_class_read(const struct python *python, uint64_t type,
                                       const struct named_objects *asked);
void python_class_free(struct python_class *class);

bool python_is_enumeration(const struct python *python, uint64_t type);

/* If the class is a dataclass: appends the names of the fields that its repr shows, up to a limit. */
bool python_dataclass_fields(const struct python *python, uint64_t type, struct named_objects *fields);
