/* Turns what has been found in the past into the steps of an explanation, one for each line of the program's
 * own source. */
#pragma once

#include "host/why/explanation.h"
#include "host/why/slice.h"

struct story {
    struct past *past;
    struct explanation *explanation;
    VECTOR(const struct place *) told;
};

/* Returns the step, which lasts until the next is added. */
struct step *story_tell(struct story *story, instant at, const char *format, ...) PRINTF_LIKE(3);

/* The most telling of a slice's links, on lines that have no step yet. `subject` is what to call the main
 * value. With `marks_origin`, the step at which it was made is the guilty one. */
void story_tell_links(struct story *story, const struct slice *slice, size_t most, const char *subject,
                      bool marks_origin);

/* Where the main value was made, to go on from its name. It is the caller's to free. */
char *story_origin(struct story *story, const struct slice *slice);

/* The steps of a misuse, and the cause that it shows. */
void story_tell_misuse(struct story *story, const struct misuse *misuse);

/* A name for some bytes, even if the program has none. It is the caller's to free. */
char *story_name(struct story *story, instant at, bool is_write, struct spot bytes);

/* The program's own function that was running. */
const char *story_function(struct story *story, instant at);
