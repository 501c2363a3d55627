/* The hooks of a replay: addresses at which its code notes a hit in the log, or stops for the controller.
 *
 * Translations are shared by all the processes that have a file at the same address, and so hooks are too.
 * They are placed when that code is first met, which needs no watch on the dynamic linker. */
#pragma once

#include "host/replay/engine/replica.h"

/* One executable mapping of a file. There is one more group, with no file, for all other code. */
struct code_group {
    struct mapping mapping; /* as it was first met; all zeros for that other code */
    struct file_hash file;
    VECTOR(struct hook_place) hooks; /* by address, if `is_sorted` */
    bool is_sorted;
    bool is_translated;
    void *data; /* the observer's */
};

/* What the stub is to do at a hook. */
struct hook_plan {
    struct byte_buffer conditions; /* for agent_conditions_hold */
    struct byte_buffer collection; /* for agent_collect */
    struct hook_key key;
    struct hook_key frame;
    uint8_t frame_code;
    bool meets_keys;
    unsigned frame_count;
    bool wants_vectors;
    bool wants_known_return;
    bool is_live; /* each hit at which the conditions hold stops for the controller */
};

/* Begin with `channel`, `translator`, `meet` and `context` set. */
struct hooks {
    struct replay_channel *channel;
    struct translator *translator;
    /* Called for each new group, before any of its code is translated. */
    void (*meet)(void *context, struct code_group *group);
    void *context;
    struct replica *replica; /* that runs */
    uint32_t layout;
    VECTOR(struct code_group *) groups;
    VECTOR(struct code_group *) by_region;
    VECTOR(void *) data; /* the observer's, for each hook */
    size_t code_used;
    size_t lesson_bytes_used;
    unsigned next_way;
    bool is_renewed; /* some code has been translated again */
};

void hooks_free(struct hooks *hooks);

/* The group that holds an address of the running process, or a region's if it is not VOLATILE_REGION. */
struct code_group *hooks_group_at(struct hooks *hooks, uint32_t region, uint64_t pc);
struct hook_place hooks_next(struct hooks *hooks, uint32_t region, uint64_t pc);

/* An address may have only one hook. A new one stops for the controller until it has a plan. If its group has
 * been translated, the process must be stopped at a hook. Fails if there are too many. */
bool hooks_add(struct hooks *hooks, struct code_group *group, uint64_t pc, void *data, uint32_t *id);

/* These hold for the present layout. */
bool hooks_has_plan(const struct hooks *hooks, uint32_t id);
void hooks_plan(struct hooks *hooks, uint32_t id, const struct hook_plan *plan);
void hooks_forget_plan(struct hooks *hooks, uint32_t id);
void hooks_teach_rule(struct hooks *hooks, struct stack_rule rule);
void hooks_teach_return(struct hooks *hooks, uint32_t id, uint64_t address);

/* Keys; see hook_log.h. What is known holds for the present layout, and may be forgotten by itself. */
void hooks_mark_key(struct hooks *hooks, uint64_t key, enum key_mark mark, bool is_for_sieve);
void hooks_know_key(struct hooks *hooks, uint64_t key);
void hooks_forget_key(struct hooks *hooks, uint64_t key);

/* Lessons hold for the present layout, and may be forgotten by themselves. The last returns the key of the
 * one that the stub has most recently lacked, once; or 0. */
void hooks_teach_lesson(struct hooks *hooks, uint64_t key, const struct byte_buffer *lesson);
void hooks_forget_lesson(struct hooks *hooks, uint64_t key);
uint64_t hooks_take_wanted_lesson(struct hooks *hooks);

/* During a live hit: has translated code pass a hook by, unless its key may be marked. The key is a register
 * other than rcx, or a word of the stack. */
void hooks_sieve(struct hooks *hooks, struct code_group *group, uint64_t pc, struct hook_key key);

/* For good, in every process. */
void hooks_turn_off(struct hooks *hooks, uint32_t id);

/* Has every plain call of a syscall logged. */
void hooks_plan_syscall(struct hooks *hooks, uint32_t number, const struct syscall_capture *capture);
