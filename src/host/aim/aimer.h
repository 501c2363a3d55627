/* Aims a hunt. These are the functions of host/hunt/guide.h, each of which takes an aimer as its context. */
#pragma once

#include "host/aim/lesson.h"

struct aimer;

/* `asked` must outlive it. Returns NULL, with a failure note, if there is no memory to share. */
struct aimer *aimer_open(const struct asked_lines *asked);
void aimer_close(struct aimer *aimer);

bool aimer_study(void *context, const char *trace, uint64_t deadline);
bool aimer_adopt(void *context, bool *has_news);
bool aimer_plan(void *context, uint64_t seed, struct aim_plan *plan);
void aimer_locate(const char *path, const struct aim *aim, char **line, char **function);
