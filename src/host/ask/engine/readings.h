/* The values that a row shows of a function at a point, and the condition on which there is a row at all. */
#pragma once

#include "host/ask/engine/points.h"
#include "host/ask/engine/targets.h"

/* A question's -e and --if, parsed. */
struct formulas {
    VECTOR(struct expression *) values;
    struct expression *condition; /* or NULL */
};

/* Fails the inquiry if one is malformed. The caller frees them either way. */
bool formulas_parse(struct formulas *formulas, struct inquiry *inquiry);
void formulas_free(struct formulas *formulas);

struct reading {
    struct byte_buffer label;
    struct binding *binding; /* NULL if the expression means nothing here */
    char *error;             /* and then this says why */
};

/* All zeros is none. */
struct readings {
    VECTOR(struct reading) values;
    struct binding *condition;
    bool is_never_wanted; /* the condition means nothing here */
};

struct readings_request {
    const struct formulas *formulas;
    const struct targets *targets;
    const struct place *place; /* whose names are meant */
    bool has_arguments;        /* they come before the formulas' values */
};

/* Binds them afresh, and adds them to the plan. The walk fails if a formula means nothing at any of the
 * module's targets.
 */
void readings_plan(struct readings *readings, struct walk *walk, const struct point *point,
                   struct readings_request request, struct point_plan *plan);
void readings_free(struct readings *readings);

/* A condition that cannot be evaluated, as through a null pointer, is false. */
bool readings_are_wanted(const struct readings *readings, const struct sighting *sighting);

/* Some of the values: as the members of a JSON object, or as `name = value, ...`. */
void readings_add(const struct readings *readings, size_t first, size_t end, const struct inquiry *inquiry,
                  const struct sighting *sighting, struct byte_buffer *row);

/* One value, without a name. */
void readings_add_value(const struct binding *binding, const struct inquiry *inquiry,
                        const struct sighting *sighting, struct byte_buffer *row);
