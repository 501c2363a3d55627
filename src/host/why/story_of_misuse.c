/* The steps and the summary for each kind of misuse. */
#include "host/why/story.h"

struct telling {
    struct story *story;
    struct past *past;
    const struct misuse *misuse;
    const struct heap_call *block;
    const char *verb;
    char *name; /* of the bytes; or NULL */
};

static void blame(struct telling *telling, struct step *step, const char *name) {
    VECTOR_EACH(other, &telling->story->explanation->steps) {
        other->is_guilty = other == step;
    }
    telling->story->explanation->guilty_name = name;
}

static void tell_allocation(struct telling *telling) {
    story_tell(telling->story, telling->block->entered, "allocated a block of %lu bytes",
               telling->block->size);
}

static void tell_victim(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    if (misuse->victim == NEVER || !misuse->is_write) {
        return;
    }
    const struct machine_operation *operation = past_operation(telling->past, misuse->victim);
    char *name = story_name(telling->story, misuse->victim, false, misuse->bytes);
    if (past_is_in_allocator(telling->past, misuse->victim)) {
        story_tell(telling->story, misuse->victim,
                   "called the allocator, which took those bytes for its own");
    } else if (operation->class == CLASS_RETURN) {
        story_tell(telling->story, misuse->victim, "returned to the address that this had left");
    } else {
        story_tell(telling->story, misuse->victim, "read what this had left in %s", name);
    }
    free(name);
}

static void tell_reuse(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    const struct heap_call *reuse = heap_block_holding(telling->past, misuse->bytes.address,
                                                       misuse->victim != NEVER ? misuse->victim : misuse->at);
    if (reuse != NULL && reuse->at > misuse->other) {
        story_tell(telling->story, reuse->entered, "reused its memory, for a block of %lu bytes",
                   reuse->size);
    }
}

static void tell_release(struct telling *telling) {
    const struct heap_call *release = heap_next_call(telling->past, telling->block, telling->misuse->at);
    const bool moves = strstr(release->function, "realloc") != NULL;
    tell_allocation(telling);
    blame(telling, story_tell(telling->story, release->at, moves ? "moved it, with realloc" : "freed it"),
          "the free");
    tell_reuse(telling);
}

static char *name_of_pointer(struct telling *telling) {
    const struct machine_operation *operation = past_operation(telling->past, telling->misuse->at);
    const struct operand *operand =
        operation != NULL ? operation_memory(operation, telling->misuse->is_write) : NULL;
    char *name = operand != NULL && operand->base != NO_REGISTER &&
                         own_place(code_place_at(telling->past, telling->misuse->at)) != NULL
                     ? name_of_register(telling->past, telling->misuse->at, operand->base)
                     : NULL;
    return name != NULL ? name : heap_format("a pointer");
}

static void tell_use(struct telling *telling, const char *after) {
    const struct misuse *misuse = telling->misuse;
    if (telling->name != NULL) {
        story_tell(telling->story, misuse->at, "%s %s %s it%s", telling->verb, telling->name,
                   misuse->is_write ? "in" : "from", after);
    } else {
        story_tell(telling->story, misuse->at, "%s it%s", misuse->is_write ? "wrote to" : "read from", after);
    }
    tell_victim(telling);
}

static void tell_freed(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    char *pointer = name_of_pointer(telling);
    tell_release(telling);
    if (!misuse->is_write && misuse->earlier > misuse->other &&
        !past_is_in_allocator(telling->past, misuse->earlier)) {
        story_tell(telling->story, misuse->earlier, "wrote over it");
    }
    tell_use(telling, "");
    explanation_conclude(telling->story->explanation, CAUSE_USE_AFTER_FREE,
                         "%s points into a block of %lu bytes that had been freed", pointer,
                         telling->block->size);
    free(pointer);
}

static void tell_freed_again(struct telling *telling) {
    tell_release(telling);
    blame(telling, story_tell(telling->story, telling->misuse->at, "freed it again"), "the second free");
    explanation_conclude(telling->story->explanation, CAUSE_DOUBLE_FREE,
                         "a block of %lu bytes was freed by %s, and again by %s", telling->block->size,
                         story_function(telling->story, telling->misuse->other),
                         story_function(telling->story, telling->misuse->at));
}

static void tell_outside(struct telling *telling, enum cause cause, struct spot whole, const char *name) {
    const struct misuse *misuse = telling->misuse;
    const bool is_before = misuse->bytes.address < whole.address;
    const char *side = is_before ? "before the start" : "past the end";
    const int64_t offset = (int64_t)(is_before ? misuse->bytes.address - whole.address
                                               : max_u64(misuse->bytes.address - whole.address, whole.size));
    blame(telling,
          story_tell(telling->story, misuse->at, "%s %s of %s, at byte %ld", telling->verb, side,
                     cause == CAUSE_HEAP_OVERFLOW ? "it" : name, offset),
          "the overflow");
    tell_victim(telling);
    explanation_conclude(telling->story->explanation, cause, "%s %s %s of %s%s %lu bytes",
                         story_function(telling->story, misuse->at), telling->verb, side, name,
                         cause == CAUSE_HEAP_OVERFLOW ? " of" : ", which has", whole.size);
}

static void tell_smash(struct telling *telling) {
    blame(telling,
          story_tell(telling->story, telling->misuse->at, "wrote over what a call had saved on the stack"),
          "the overflow");
    tell_victim(telling);
    explanation_conclude(telling->story->explanation, CAUSE_STACK_OVERFLOW,
                         "%s wrote outside a buffer on the stack",
                         story_function(telling->story, telling->misuse->at));
}

static void tell_returned(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    const char *variable = misuse->variable.name != NULL ? misuse->variable.name : "a local variable";
    blame(telling, story_tell(telling->story, misuse->referent.made, "took the address of %s", variable),
          NULL);
    tell_use(telling, ", after its function had returned");
    explanation_conclude(telling->story->explanation, CAUSE_BAD_VALUE,
                         "a pointer to %s was used after the function that held it had returned", variable);
}

static void tell_unwritten(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    char *name = story_name(telling->story, misuse->at, false, misuse->bytes);
    if (misuse->kind == MISUSE_UNWRITTEN_BLOCK) {
        tell_allocation(telling);
    } else {
        story_tell(telling->story, misuse->other, "made the call whose frame holds it");
    }
    blame(telling, story_tell(telling->story, misuse->at, "read %s, which had not been written", name),
          "the read");
    explanation_conclude(telling->story->explanation, CAUSE_UNINITIALISED,
                         "%s read %s before anything had been written there",
                         story_function(telling->story, misuse->at), name);
    free(name);
}

static void tell_race(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    const bool is_lost = misuse->kind == MISUSE_LOST_UPDATE;
    char *name = story_name(telling->story, misuse->at, is_lost, misuse->bytes);
    story_tell(telling->story, misuse->earlier, "%s %s", is_lost ? "read" : "checked", name);
    blame(telling, story_tell(telling->story, misuse->other, "changed it"), "the write in between");
    story_tell(telling->story, misuse->at,
               is_lost ? "replaced that with what it had made from the old value"
                       : "read it again, trusting the check");
    explanation_conclude(
        telling->story->explanation, CAUSE_DATA_RACE, "thread %u changed %s between thread %u's %s",
        past_thread_of(telling->past, misuse->other), name, past_thread_of(telling->past, misuse->at),
        is_lost ? "read and its write, and that change was lost" : "check of it and its use");
    free(name);
}

static void tell(struct telling *telling) {
    const struct misuse *misuse = telling->misuse;
    switch (misuse->kind) {
    case MISUSE_FREED:
        tell_freed(telling);
        break;
    case MISUSE_FREED_AGAIN:
        tell_freed_again(telling);
        break;
    case MISUSE_OUTSIDE_BLOCK:
        tell_allocation(telling);
        tell_outside(telling, CAUSE_HEAP_OVERFLOW,
                     spot_in_memory(telling->block->address, telling->block->size), "a block");
        break;
    case MISUSE_OUTSIDE_VARIABLE:
        if (misuse->variable.name == NULL ||
            spot_overlap(misuse->variable.bytes, misuse->bytes).size == misuse->bytes.size) {
            tell_smash(telling);
        } else {
            tell_outside(telling, CAUSE_STACK_OVERFLOW, misuse->variable.bytes, misuse->variable.name);
        }
        break;
    case MISUSE_OUTSIDE_GLOBAL:
        tell_outside(telling, CAUSE_BAD_VALUE, misuse->variable.bytes, misuse->variable.name);
        break;
    case MISUSE_RETURNED_FRAME:
        tell_returned(telling);
        break;
    case MISUSE_UNWRITTEN_BLOCK:
    case MISUSE_UNWRITTEN_FRAME:
        tell_unwritten(telling);
        break;
    default:
        tell_race(telling);
    }
}

void story_tell_misuse(struct story *story, const struct misuse *misuse) {
    struct telling telling = {story, story->past, misuse, misuse->referent.block,
                              .verb = misuse->is_write ? "wrote" : "read"};
    past_renew_allowance(story->past, ALLOWANCE_FULL);
    if (misuse->kind == MISUSE_FREED) {
        telling.name = name_of_memory(story->past, misuse->at, misuse->is_write, misuse->bytes);
    }
    tell(&telling);
    free(telling.name);
}
