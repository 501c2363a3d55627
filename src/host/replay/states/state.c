#include "host/replay/states/state.h"

static bool is_loading(const struct state_visitor *visitor) {
    return visitor->output == NULL;
}

static bool is_malformed(void) {
    return failure("a state of the replay cannot be read");
}

bool state_visit_bytes(struct state_visitor *visitor, void *bytes, size_t size) {
    struct file_view *input = &visitor->input;
    if (!is_loading(visitor)) {
        byte_buffer_append(visitor->output, bytes, size);
    } else if (size > input->size) {
        return is_malformed();
    } else {
        memcpy(bytes, input->bytes, size);
        *input = (struct file_view){input->bytes + size, input->size - size};
    }
    return true;
}

/* For a count of things that each take at least `item_size` bytes. */
static bool visit_count(struct state_visitor *visitor, size_t *count, size_t item_size) {
    return state_visit_bytes(visitor, count, sizeof *count) &&
           (!is_loading(visitor) || *count <= visitor->input.size / item_size || is_malformed());
}

/* Loading points *items at a new array, and leaves the old one alone. */
static bool visit_array(struct state_visitor *visitor, void **items, size_t *count, size_t item_size) {
    if (!visit_count(visitor, count, item_size)) {
        return false;
    }
    if (is_loading(visitor)) {
        *items = heap_allocate(*count * item_size);
    }
    return state_visit_bytes(visitor, *items, *count * item_size);
}

static bool visit_members(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    while (member->size != 0 && (member->visit == NULL || member->visit(visitor, owner, member))) {
        member++;
    }
    return member->size == 0;
}

static void *place_of(const void *owner, const struct state_member *member) {
    return (uint8_t *)owner + member->offset;
}

static bool visit_plain(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    return state_visit_bytes(visitor, place_of(owner, member), member->size);
}

static bool visit_vector(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    VECTOR(void) *vector = place_of(owner, member);
    bool is_visited = visit_array(visitor, &vector->items, &vector->count, member->item_size);
    vector->capacity = is_loading(visitor) ? vector->count : vector->capacity;
    return is_visited;
}

static bool visit_cleared(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    if (is_loading(visitor)) {
        memset(place_of(owner, member), 0, member->size);
    }
    return true;
}

/* Returns the stream that is stored or loaded, or NULL. */
static const struct trace_stream *visit_stream(struct state_visitor *visitor, uint32_t id) {
    return state_visit_bytes(visitor, &id, sizeof id)
               ? trace_find_stream(visitor->state->replay.common.trace, id)
               : NULL;
}

static bool visit_reader(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    struct stream_reader *reader = place_of(owner, member);
    const struct trace_stream *stream = visit_stream(visitor, is_loading(visitor) ? 0 : reader->stream->id);
    if (is_loading(visitor)) {
        *reader = stream_reader_open(visitor->state->replay.common.trace, stream);
    }
    return (stream != NULL || is_malformed()) &&
           state_visit_bytes(visitor, &reader->offset, sizeof reader->offset) &&
           state_visit_bytes(visitor, &reader->skipped_time, sizeof reader->skipped_time);
}

static bool visit_image(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    const struct image_record **image = place_of(owner, member);
    const struct trace_stream *stream = visit_stream(visitor, is_loading(visitor) ? 0 : (*image)->stream);
    *image = stream == NULL ? NULL : stream->image;
    return *image != NULL || is_malformed();
}

static bool visit_map(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    struct address_map *map = place_of(owner, member);
    bool is_visited = visit_array(visitor, (void **)&map->entries, &map->count, sizeof *map->entries);
    if (is_loading(visitor)) {
        map->storage = map->entries;
        map->capacity = map->count;
    }
    return is_visited;
}

static bool visit_tasks(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    (void)member;
    struct replica *replica = owner;
    size_t count = replica->tasks.count;
    bool is_visited = visit_count(visitor, &count, sizeof(struct task));
    for (size_t index = 0; is_visited && index < count; index++) {
        if (is_loading(visitor)) {
            VECTOR_PUSH(&replica->tasks, heap_allocate(sizeof(struct task)));
        }
        is_visited = state_visit_bytes(visitor, replica->tasks.items[index], sizeof(struct task));
    }
    return is_visited;
}

static bool visit_cpuid(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    struct cpuid_table **table = place_of(owner, member);
    size_t count = *table != NULL;
    if (!visit_count(visitor, &count, sizeof **table)) {
        return false;
    }
    if (is_loading(visitor) && count != 0) {
        *table = heap_allocate(sizeof **table);
    }
    return *table == NULL || (state_visit_bytes(visitor, *table, sizeof **table) &&
                              ((*table)->count <= CPUID_TABLE_CAPACITY || is_malformed()));
}

static bool visit_process(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    (void)member;
    return visitor->private_memory(visitor, owner) &&
           (!is_loading(visitor) || replica_install_segments(owner));
}

/* A saved state may have processes that this replay leaves out. */
static bool load_replica(struct state_visitor *visitor) {
    struct replay *replay = &visitor->state->replay;
    struct replica *replica = heap_allocate(sizeof *replica);
    replica->common = &replay->common;
    bool is_loaded = visit_members(visitor, replica, state_replica_members);
    if (is_loaded && replay_wants(replay, replica->reader.stream)) {
        VECTOR_PUSH(&replay->replicas, replica);
    } else {
        replica_destroy(replica);
    }
    return is_loaded;
}

static bool visit_replicas(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    struct replay *replay = &visitor->state->replay;
    size_t count = replay->replicas.count;
    bool is_visited = visit_cleared(visitor, owner, member) && visit_count(visitor, &count, sizeof(uint64_t));
    for (size_t index = 0; is_visited && index < count; index++) {
        is_visited = is_loading(visitor)
                         ? load_replica(visitor)
                         : visit_members(visitor, replay->replicas.items[index], state_replica_members);
    }
    return is_visited;
}

static bool visit_kept(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    struct replica **kept = place_of(owner, member);
    const struct trace_stream *stream =
        visit_stream(visitor, is_loading(visitor) ? 0 : (*kept)->reader.stream->id);
    if (is_loading(visitor)) {
        *kept = NULL;
        VECTOR_EACH(replica, &visitor->state->replay.replicas) {
            *kept = (*replica)->reader.stream == stream ? *replica : *kept;
        }
    }
    return *kept != NULL || is_malformed();
}

static bool visit_objects(struct state_visitor *visitor, void *owner, const struct state_member *member) {
    return visitor->shared_memory(visitor, *(struct objects **)place_of(owner, member));
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): members are named, and may be pointers
 */
#define LINE(member, item_size, visit)                                                                       \
    { offsetof(OWNER, member), sizeof(((OWNER *)NULL)->member), item_size, visit }
#define VISITED_BY(member, visit) LINE(member, 0, visit)
/* These two are for what holds no pointers. */
#define PLAIN(member) VISITED_BY(member, visit_plain)
#define PLAIN_VECTOR(member) LINE(member, sizeof *((OWNER *)NULL)->member.items, visit_vector)
/* A hint, which is zero after loading. */
#define CLEARED(member) VISITED_BY(member, visit_cleared)
/* A setting, a tool, or knowledge that is true at every moment. */
#define TIMELESS(member) VISITED_BY(member, NULL)

#define OWNER struct replica
const struct state_member state_replica_members[] = {
    TIMELESS(common),
    VISITED_BY(reader, visit_reader),
    VISITED_BY(image, visit_image),
    VISITED_BY(map, visit_map),
    VISITED_BY(tasks, visit_tasks),
    VISITED_BY(cpuid, visit_cpuid),
    PLAIN(may_share_memory),
    PLAIN_VECTOR(patches),
    PLAIN_VECTOR(pages),
    PLAIN_VECTOR(segments),
    PLAIN_VECTOR(auxiliary_vector),
    VISITED_BY(process, visit_process), /* last, as it may need any of the others */
    {0},
};
#undef OWNER

#define OWNER struct replay_state
const struct state_member state_members[] = {
    PLAIN(moment),
    PLAIN(replay.streams_passed),
    VISITED_BY(replay.replicas, visit_replicas),
    VISITED_BY(replay.kept, visit_kept),
    VISITED_BY(replay.common.objects, visit_objects),
    CLEARED(replay.last),
    TIMELESS(first_stream),
    TIMELESS(replay.common.trace),
    TIMELESS(replay.common.engine),
    TIMELESS(replay.common.regions),
    TIMELESS(replay.is_wanted),
    TIMELESS(replay.can_go_back),
    TIMELESS(replay.fingerprints),
    TIMELESS(replay.near_miss),
    TIMELESS(replay.claims),
    TIMELESS(replay.claim_context),
    TIMELESS(replay.keeps_order),
    TIMELESS(replay.shows_progress),
    TIMELESS(replay.sink),
    TIMELESS(replay.sink_context),
    {0},
};
#undef OWNER
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

bool state_store(struct state_visitor *visitor) {
    return visit_members(visitor, visitor->state, state_members);
}

/* A reader's buffer often holds the place that the new one needs. */
static void pass_on_readers(const struct replay *from, const struct replay *to) {
    VECTOR_EACH(old, &from->replicas) {
        VECTOR_EACH(replica, &to->replicas) {
            const struct stream_reader fresh = (*replica)->reader;
            if (fresh.stream == (*old)->reader.stream && fresh.buffer.items == NULL) {
                (*replica)->reader = (*old)->reader;
                (*replica)->reader.offset = fresh.offset;
                (*replica)->reader.skipped_snapshot = 0;
                (*old)->reader = fresh;
            }
        }
    }
}

/* Frees what `unwanted` does not share with `wanted`. */
static void release(const struct replay_state *unwanted, const struct replay_state *wanted) {
    if (unwanted->replay.replicas.items != wanted->replay.replicas.items) {
        VECTOR_EACH(replica, &unwanted->replay.replicas) {
            replica_destroy(*replica);
        }
        free(unwanted->replay.replicas.items);
    }
    for (const struct state_member *member = state_members; member->size != 0; member++) {
        void **items = place_of(unwanted, member);
        if (member->visit == visit_vector && *items != *(void **)place_of(wanted, member)) {
            free(*items);
        }
    }
}

bool state_replace(struct state_visitor *visitor) {
    struct replay_state *state = visitor->state;
    const struct replay_state old = *state;
    if (visit_members(visitor, state, state_members)) {
        pass_on_readers(&old.replay, &state->replay);
        release(&old, state);
        return true;
    }
    release(state, &old);
    for (const struct state_member *member = state_members; member->size != 0; member++) {
        if (member->visit != NULL) {
            memcpy(place_of(state, member), place_of(&old, member), member->size);
        }
    }
    return false;
}
