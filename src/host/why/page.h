/* An explanation as one page of HTML, which needs no other file and has no script. */
#pragma once

#include "host/why/explanation.h"

/* Replaces the file. Returns false having noted a failure. */
bool page_write(const struct explanation *explanation, const char *path);
