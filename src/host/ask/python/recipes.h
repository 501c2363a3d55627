/* Writes the recipe by which the stub collects what a row will read at one unit; see python_lessons.h. */
#pragma once

#include "core/channel/python_lessons.h"
#include "host/languages/python_frames.h"

/* Begin with `slots` set, and named. */
struct recipe {
    const struct python_slots *slots;
    VECTOR(struct python_step) steps;
};

/* Returns false, with a name that equals no other, if it is too long or not ASCII. */
bool recipe_name(const char *text, size_t length, struct python_name *name);

/* For tracer_describe of python_frame_caller. */
void recipe_add_caller(struct recipe *recipe);

/* For showing a variable; what python_returned_constant gave, or with 0 what is on the stack; and for
 * evaluating an expression and showing its value. */
void recipe_add_variable(struct recipe *recipe, const struct python_slot *slot);
void recipe_add_result(struct recipe *recipe, uint64_t constant);
void recipe_add_expression(struct recipe *recipe, const char *text);

/* Appends the names that follow dots in an expression. */
void recipe_find_attributes(const char *text, struct named_objects *names);
