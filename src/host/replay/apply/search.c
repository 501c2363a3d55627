#include "host/replay/apply/search.h"

#include "host/replay/engine/memory.h"

static void filter_by_stack(struct search_filter *filter, const struct replica *replica,
                            const struct bytes_record *stack) {
    uint64_t present[COUNT_OF(filter->stack)];
    size_t size = min_u64(RECORD_TAIL_BYTES(stack), sizeof filter->stack);
    filter->stack_address = stack->address;
    filter->stack_size = align_down(memory_read(replica, stack->address, present, size), sizeof *present);
    memcpy(filter->stack, stack->bytes, size);
}

void search_end(struct replay_channel *channel) {
    channel->search.is_active = false;
    /* A probe may stay in place, and must find something to read. */
    channel->context.word_address = CHANNEL_START + offsetof(struct cache_context, zero);
    channel->context.line_address = channel->context.vector_reader = 0;
}

bool search_begin(struct search *search, const struct turn *turn) {
    struct replica *replica = turn->replica;
    const struct event_record *event = turn->event;
    struct replay_channel *channel = replica->common->engine.channel;
    struct search_filter *filter = &channel->search;
    const struct registers_record *registers = event_find(event, RECORD_STOP_REGISTERS);
    const struct record *xstate = event_find(event, RECORD_STOP_XSTATE);
    const struct bytes_record *stack = event_find(event, RECORD_STOP_STACK);
    *search = (struct search){.replay = turn->replay, .replica = replica, .event = event};
    if (registers == NULL) {
        return trace_damaged(replica->common->trace, "an event lacks its registers");
    }
    search_end(channel);
    memset(filter, 0, offsetof(struct search_filter, lines));
    filter->is_active = true;
    record_apply_registers(registers, &filter->registers);
    channel->context.search_key = -search_sum(&filter->registers, 0);
    if (xstate != NULL) {
        filter->has_xstate = true;
        memcpy(&filter->xstate, xstate + 1, xstate->size - sizeof *xstate);
    }
    if (stack != NULL) {
        filter_by_stack(filter, replica, stack);
    }
    if (event->stop == STOP_FINGERPRINT) {
        page_digests_learn(replica, event, RECORD_STOP_PAGES);
    }
    return true;
}

enum verdict search_matches(void *context) {
    struct search *search = context;
    if (search->event->stop != STOP_FINGERPRINT || event_is_milestone(search->event)) {
        return VERDICT_YES;
    }
    enum verdict verdict = page_digests_match(search->replica, search->event->number, &search->suspects);
    struct search_filter *filter = &search->replica->common->engine.channel->search;
    struct suspect_line line;
    if (verdict == VERDICT_NO &&
        page_digests_find_line(search->replica, search->suspects.indexes[0], &line)) {
        filter->lines[search->next_line++ % MAX_SUSPECTS] = line;
        filter->line_count = (uint32_t)min_u64(search->next_line, MAX_SUSPECTS);
    }
    return verdict;
}

void search_note_near_miss(const struct search *search) {
    struct replay *replay = search->replay;
    uint64_t word = replay->common.engine.channel->context.word_address;
    if (search->suspects.count > 0) {
        replay->near_miss =
            (struct near_miss){search->event->number, true,
                               search->replica->pages.items[search->suspects.indexes[0]].digest.address};
    } else if (word < RESERVED_START || word >= RESERVED_END) {
        replay->near_miss = (struct near_miss){search->event->number, false, word};
    }
}

bool search_failed(const struct search *search, uint64_t pc) {
    const struct near_miss *miss = &search->replay->near_miss;
    const char *lead = "the thread never came to the state in which it was interrupted at";
    if (miss->event != search->event->number) {
        return replay_diverged(search->replica, search->event, pc, "%s %#lx; the registers never matched",
                               lead, search->event->pc);
    }
    return replay_diverged(search->replica, search->event, pc, "%s %#lx; where %s at %#lx", lead,
                           search->event->pc,
                           miss->is_in_page ? "all else matched, memory differed in the page"
                                            : "the registers matched, the stack differed",
                           miss->address);
}

static size_t place_of(const struct replay *replay, uint64_t event) {
    size_t low = 0;
    size_t high = replay->fingerprints.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (replay->fingerprints.items[middle].event < event) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A new one is the latest, unless the replay has skipped ahead to a saved state and come back. */
void search_remember(struct replay *replay, uint64_t event, uint64_t ticks) {
    uint64_t known;
    if (!replay->can_go_back || search_recall(replay, event, &known)) {
        return;
    }
    size_t place = place_of(replay, event);
    struct found_fingerprint *found = VECTOR_RESERVE(&replay->fingerprints, replay->fingerprints.count + 1);
    memmove(found + place + 1, found + place, (replay->fingerprints.count++ - place) * sizeof *found);
    found[place] = (struct found_fingerprint){event, ticks};
}

bool search_recall(const struct replay *replay, uint64_t event, uint64_t *ticks) {
    size_t place = place_of(replay, event);
    if (place == replay->fingerprints.count || replay->fingerprints.items[place].event != event) {
        return false;
    }
    *ticks = replay->fingerprints.items[place].ticks;
    return true;
}
