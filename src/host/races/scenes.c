#include "host/races/scenes.h"

#include "host/races/roles.h"
#include "host/session/seek.h"
#include "host/session/session.h"

#include <stdlib.h>

#define DEEPEST_STACK 256

struct stop {
    struct moment_name moment;
    uint32_t tid;
    struct scene *scene;
    size_t stack;
};

static int compare_stops(const void *left, const void *right) {
    const struct moment_name a = ((const struct stop *)left)->moment;
    const struct moment_name b = ((const struct stop *)right)->moment;
    return a.pid != b.pid ? compare_numbers(a.pid, b.pid)
                          : moment_name_is_before(b, a) - moment_name_is_before(a, b);
}

static bool go_to(struct visit *visit, struct inquiry *inquiry, struct moment_name moment) {
    if (visit->session == NULL) {
        const struct question *asked = inquiry->question;
        inquiry->question = &(struct question){.at = moment, .saving = asked->saving};
        const bool is_open = visit_open(visit, inquiry);
        inquiry->question = asked;
        return is_open;
    }
    const enum stop_reason reason =
        session_seek(visit->session, (struct goal){GOAL_MOMENT, .moment = moment}).reason;
    return reason == STOPPED_AT_GOAL || (!inquiry->is_over && inquiry_fail(inquiry, INQUIRY_BAD_TRACE));
}

static void look(struct visit *visit, const struct stop *stop) {
    struct scene *scene = stop->scene;
    struct frames *stack = &scene->stacks[stop->stack];
    if (session_find_thread(visit->session, stop->tid, &visit->thread)) {
        frames_unwind(visit->inquiry->modules, session_program(visit->session), &visit->thread.registers,
                      NULL, DEEPEST_STACK, stack);
    }
    const struct race *race = scene->race;
    if (stop->stack != STACK_OF_ALLOCATION && scene->variable.name == NULL &&
        stop->moment.pid == race->sides[1].thread.pid) {
        scene->variable = variable_at(visit, stack, race->address, race->block.address);
    }
    if (stack->count > 0) {
        struct place *top = &scene->tops[stop->stack];
        *top = roles_own_line(stack->items->place, stack->items->offset);
        stack->items->place = top->line != 0 && *top->file == '/' ? top : stack->items->place;
    }
}

void scenes_visit(struct inquiry *inquiry, struct scene *scenes, size_t count) {
    VECTOR(struct stop) stops = {0};
    for (struct scene *scene = scenes; scene < scenes + count; scene++) {
        const struct race *race = scene->race;
        for (size_t side = 0; side < COUNT_OF(race->sides); side++) {
            VECTOR_PUSH(&stops,
                        (struct stop){race->sides[side].moment, race->sides[side].thread.tid, scene, side});
        }
        VECTOR_PUSH(&stops, (struct stop){race->block.moment, race->block.tid, scene, STACK_OF_ALLOCATION});
    }
    VECTOR_SORT(&stops, compare_stops);
    struct visit visit = {0};
    VECTOR_EACH(stop, &stops) {
        if (stop->moment.pid != 0 && !inquiry->is_over && go_to(&visit, inquiry, stop->moment)) {
            look(&visit, stop);
        }
    }
    visit_close(&visit);
    free(stops.items);
}

void scene_free(struct scene *scene) {
    for (size_t index = 0; index < STACKS_IN_A_SCENE; index++) {
        free(scene->stacks[index].items);
    }
    free(scene->variable.name);
}
