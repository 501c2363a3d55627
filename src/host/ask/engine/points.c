#include "host/ask/engine/points.h"

#include "core/base/agent_opcodes.h"
#include "host/symbols/tables.h"
#include "host/values/capture.h"

#include <stdlib.h>
#include <string.h>

/* Of frames that are unwound for each that is on the stack. */
#define MOST_INLINED 8

/* The points at one address of one group. */
struct station {
    uint64_t address;
    const struct code_group *group;
    struct station *next; /* at the same address */
    VECTOR(struct point *) points;
    uint32_t hook;
    uint32_t layout; /* that it has been planned for */
    unsigned frame_count;
    bool is_always_live;
};

struct points {
    struct pool pool;
    struct table by_address;
    VECTOR(struct station *) stations;
    struct station watch;
    struct frames frames;
    bool has_frames; /* for the present sighting */
    uint64_t addresses[MOST_LOGGED_FRAMES];
};

static struct points *points_of(struct walk *walk) {
    return walk->points = walk->points != NULL ? walk->points : heap_allocate(sizeof *walk->points);
}

static struct station *find_station(struct points *points, const struct code_group *group, uint64_t address) {
    struct station *station = table_find_number(&points->by_address, address);
    while (station != NULL && station->group != group) {
        station = station->next;
    }
    return station;
}

static struct point *join(struct walk *walk, struct station *station, struct point added) {
    struct point *point = pool_allocate(&walk->points->pool, sizeof *point);
    *point = added;
    size_t place = station->points.count;
    VECTOR_PUSH(&station->points, point);
    for (; place > 0 && station->points.items[place - 1]->kind->rank > point->kind->rank; place--) {
        station->points.items[place] = station->points.items[place - 1];
    }
    station->points.items[place] = point;
    return point;
}

struct point *points_add(struct walk *walk, struct code_group *group, uint64_t address,
                         const struct point_kind *kind, void *data) {
    struct points *points = points_of(walk);
    struct station *station = find_station(points, group, address);
    if (station == NULL) {
        station = pool_allocate(&points->pool, sizeof *station);
        *station = (struct station){.address = address, .group = group};
        if (!hooks_add(&walk->tour.hooks, group, address, station, &station->hook)) {
            walk_fail(walk, INQUIRY_BAD_QUESTION);
            return NULL;
        }
        station->next = table_put_numbered(&points->by_address, station);
        VECTOR_PUSH(&points->stations, station);
    }
    return join(walk, station, (struct point){kind, walk_code_of(group), address, data, station});
}

struct point *points_find(struct walk *walk, const struct code_group *group, uint64_t address,
                          const struct point_kind *kind, const struct point *previous) {
    const struct station *station = find_station(points_of(walk), group, address);
    for (size_t index = 0; station != NULL && index < station->points.count; index++) {
        struct point *point = station->points.items[index];
        if (previous == NULL && point->kind == kind) {
            return point;
        }
        previous = point == previous ? NULL : previous;
    }
    return NULL;
}

struct point *points_add_watch(struct walk *walk, const struct point_kind *kind, void *data) {
    struct station *station = &points_of(walk)->watch;
    return join(walk, station, (struct point){.kind = kind, .data = data, .station = station});
}

static void close_station(struct station *station) {
    VECTOR_EACH(point, &station->points) {
        if ((*point)->kind->close != NULL) {
            (*point)->kind->close(*point);
        }
    }
    free(station->points.items);
}

void points_close(struct walk *walk) {
    struct points *points = points_of(walk);
    VECTOR_EACH(station, &points->stations) {
        close_station(*station);
    }
    close_station(&points->watch);
    free(points->stations.items);
    free(points->frames.items);
    table_free(&points->by_address);
    pool_free(&points->pool);
    free(points);
    walk->points = NULL;
}

void point_plan_value(struct point_plan *plan, const struct binding *binding) {
    plan->needs_live_process |=
        binding != NULL && (binding_needs_caller(binding) ||
                            !capture_plan(binding, &plan->hook.collection, &plan->hook.wants_vectors));
}

/* `source` is an operation that leaves an address. */
static void plan_bytes(struct point_plan *plan, const uint8_t *source, size_t source_bytes, uint32_t size) {
    const uint8_t rest[] = {OP_CONSTANT_32,
                            (uint8_t)(size >> 24),
                            (uint8_t)(size >> 16),
                            (uint8_t)(size >> 8),
                            (uint8_t)size,
                            OP_TRACE,
                            OP_CONSTANT_8,
                            0,
                            OP_END};
    const uint32_t length = (uint32_t)(source_bytes + sizeof rest);
    byte_buffer_append(&plan->hook.collection, &length, sizeof length);
    byte_buffer_append(&plan->hook.collection, source, source_bytes);
    byte_buffer_append(&plan->hook.collection, rest, sizeof rest);
}

void point_plan_memory(struct point_plan *plan, uint64_t address, uint32_t size) {
    uint8_t source[1 + sizeof address] = {OP_CONSTANT_64};
    address = __builtin_bswap64(address);
    memcpy(source + 1, &address, sizeof address);
    plan_bytes(plan, source, sizeof source, size);
}

void point_plan_referent(struct point_plan *plan, uint64_t address, uint32_t size) {
    uint8_t source[1 + sizeof address + 1] = {OP_CONSTANT_64, [1 + sizeof address] = OP_LOAD_64};
    point_plan_memory(plan, address, sizeof address);
    address = __builtin_bswap64(address);
    memcpy(source + 1, &address, sizeof address);
    plan_bytes(plan, source, sizeof source, size);
}

void point_plan_pointee(struct point_plan *plan, enum register_index index, uint32_t size) {
    static const uint8_t first_eight[] = AGENT_FIRST_EIGHT_REGISTERS;
    const uint8_t *found = memchr(first_eight, (int)index, sizeof first_eight);
    const uint8_t source[] = {OP_REGISTER, 0, (uint8_t)(found != NULL ? found - first_eight : index)};
    plan_bytes(plan, source, sizeof source, size);
}

void point_plan_frames(struct point_plan *plan, unsigned count) {
    plan->hook.frame_count = (unsigned)min_u64(max_u64(plan->hook.frame_count, count), MOST_LOGGED_FRAMES);
}

static void plan_station(struct walk *walk, struct station *station) {
    struct point_plan plan = {0};
    VECTOR_EACH(point, &station->points) {
        if ((*point)->kind->plan != NULL) {
            (*point)->kind->plan(walk, *point, &plan);
        }
    }
    if (station->points.count == 1 && plan.condition != NULL &&
        !capture_condition(plan.condition, &plan.hook.conditions)) {
        plan.hook.conditions.count = 0;
    }
    station->layout = walk->tour.hooks.layout;
    station->frame_count = plan.hook.frame_count;
    station->is_always_live = plan.needs_live_process;
    plan.hook.is_live = plan.needs_live_process;
    hooks_plan(&walk->tour.hooks, station->hook, &plan.hook);
    free(plan.hook.conditions.items);
    free(plan.hook.collection.items);
}

void points_plan_again(struct walk *walk, const struct point *point) {
    plan_station(walk, point->station);
}

static void teach_rule(struct walk *walk, const struct frame *frame, bool is_innermost, bool is_last) {
    struct frame_rule rule;
    if (frame->code.module != NULL && frames_rule_at(frame->code.module, frame->offset, &rule)) {
        hooks_teach_rule(&walk->tour.hooks,
                         (struct stack_rule){.pc = frame->address - !is_innermost,
                                             .cfa_offset = rule.cfa_offset,
                                             .rbp_offset = rule.rbp_offset,
                                             .base = rule.is_outermost ? UINT8_MAX : rule.base,
                                             .is_last = is_last});
    }
}

/* Gives a live hit the addresses that the stub would have logged, and teaches the stub to find them. */
static void unwind(struct walk *walk, const struct station *station, struct hit *hit,
                   struct sighting *sighting) {
    struct points *points = walk->points;
    struct frames *frames = &points->frames;
    const size_t wanted = max_u64(station->frame_count, station->is_always_live ? 2 : 1);
    frames_unwind(walk->inquiry->modules, &sighting->program, hit->registers, hit->xstate,
                  (wanted + 4) * MOST_INLINED, frames);
    hit->addresses = points->addresses;
    for (size_t index = 0; index < frames->count && hit->address_count < wanted; index++) {
        const struct frame *frame = &frames->items[index];
        if (frame->place->outer != NULL || frame->is_tail_caller) {
            continue;
        }
        /* Addresses alone would not show which pc is no return address. */
        points->has_frames |= frame->is_signal;
        if (!points->has_frames) {
            teach_rule(walk, frame, hit->address_count == 0, index + 1 == frames->count && !frames->is_cut);
        }
        hit->cfa = hit->address_count == 0 ? frame->cfa : hit->cfa;
        points->addresses[hit->address_count++] = frame->address;
    }
    hit->return_address = hit->cfa == 0 ? 0 : program_word(&sighting->program, hit->cfa - sizeof(uint64_t));
    if (station->is_always_live && frames->count > 0) {
        sighting->frame = *frames->items;
        points->has_frames = true;
    }
}

static size_t read_collected(void *hit, uint64_t address, void *bytes, size_t size) {
    return hit_read(hit, address, bytes, size);
}

void points_hit(void *context, const struct hit *shown) {
    struct walk *walk = context;
    struct points *points = points_of(walk);
    struct station *station =
        shown->hook == WATCH_HOOK ? &points->watch : walk->tour.hooks.data.items[shown->hook];
    struct hit hit = *shown;
    struct sighting sighting = {.hit = &hit,
                                .program = walk_program(walk),
                                .frame = {.address = hit.registers->value[RIP],
                                          .registers = *hit.registers,
                                          .known = ALL_REGISTERS,
                                          .xstate = hit.xstate}};
    points->has_frames = false;
    if (!hit.is_live) {
        sighting.program.read = read_collected;
        sighting.program.context = &hit;
    } else if (station->layout != walk->tour.hooks.layout ||
               !hooks_has_plan(&walk->tour.hooks, station->hook)) {
        plan_station(walk, station);
    }
    if (hit.is_live && (station->frame_count > 0 || station->is_always_live)) {
        unwind(walk, station, &hit, &sighting);
    }
    sighting.cfa = hit.cfa;
    sighting.return_address = hit.return_address;
    for (size_t index = 0; index < station->points.count && !walk->inquiry->is_over; index++) {
        struct point *point = station->points.items[index];
        point->kind->hit(walk, point, &sighting);
    }
    walk->tour.is_over |= walk->inquiry->is_over;
}

const struct frames *sighting_frames(struct walk *walk, const struct sighting *sighting) {
    struct points *points = walk->points;
    if (!points->has_frames) {
        frames_from_addresses(walk->inquiry->modules, sighting->program.mappings, sighting->hit->addresses,
                              sighting->hit->address_count, &points->frames);
        points->has_frames = true;
    }
    return &points->frames;
}

struct scope point_scope(const struct walk *walk, const struct point *point, const struct place *place) {
    return (struct scope){walk->inquiry->modules, &walk_position(walk)->replica->map, point->code,
                          point->address - point->code.bias, place};
}
