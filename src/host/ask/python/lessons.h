/* Teaches the stub Python's recipes and shapes; see python_lessons.h. The process must stand still. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/ask/python/recipes.h"

void lessons_teach_recipe(struct walk *walk, const struct python *python, uint64_t key,
                          const struct recipe *recipe);

/* Puts its python_class into the table. That is up to date in any hit for which the stub has collected one of
 * its instances. */
void lessons_teach_class(struct walk *walk, struct python *python, uint64_t type, struct table *classes);
