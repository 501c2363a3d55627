/* The operators that look inside structures: selecting a member, and casting, which may move to a base class.
 */
#pragma once

#include "host/base/suggest.h"
#include "host/values/operators.h"

/* Follows pointers until there is a structure. Returns false, noting no failure, if there is none. */
bool members_open(struct binder *binder, struct value *value);

struct value members_part(struct arena *arena, const struct value *whole, const struct member *member);

/* In a structure, its anonymous members and its bases. Returns false, noting no failure, if there is no such
 * member; the suggestion has then seen all that there are. */
bool members_select(struct binder *binder, struct value *value, struct suggestion *name);

/* Returns false having noted a failure. */
bool members_cast(struct binder *binder, struct value *value, struct type *type);
