/* Explains a stack that has run out. */
#pragma once

#include "host/why/story.h"

void recursion_explain(struct story *story);
