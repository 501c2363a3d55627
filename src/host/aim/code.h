/* The code that a study meets: whose it is, which of it is hooked, and its instructions as candidates. */
#pragma once

#include "host/aim/conflicts.h"
#include "host/replay/observe/tour.h"

enum code_owner {
    OWNER_NONE,    /* the dynamic linker, an interpreter, and code that is in no file */
    OWNER_RUNTIME, /* a language's library, which is taken to be right */
    OWNER_PROGRAM,
};

/* What a hooked function does to its first argument. */
enum code_role { ROLE_LOCK, ROLE_UNLOCK, ROLE_SYNCHRONISE, ROLE_JOIN, ROLE_FREE, ROLE_ASKED_LINE };

struct code_hook {
    enum code_role role;
    const struct code_group *group;
    struct candidate *candidate; /* of a line */
};

/* Begin with the first four set, and zeros. */
struct studied_code {
    struct trace *trace;
    struct modules *modules;
    const struct asked_lines *asked;
    struct lesson *lesson;
    struct pool pool;
    struct table candidates;
};

void code_meet(struct studied_code *code, struct hooks *hooks, struct code_group *group);
enum code_owner code_owner_of(const struct code_group *group);

/* The instruction of an access, or the last of a block. NULL if no breakpoint can go there. */
struct candidate *code_candidate(struct studied_code *code, struct site *site);

/* Marks the candidates that conflict on a line which was asked for. */
void code_mark_asked(struct studied_code *code);

void code_free(struct studied_code *code);
