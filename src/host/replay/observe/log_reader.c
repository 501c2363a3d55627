#include "host/replay/observe/log_reader.h"

#include <stdlib.h>
#include <string.h>

/* Sites never move, and those of neighbouring blocks are neighbours. */
#define SITES_AT_A_TIME 1024U

/* The log was written on another core. */
#define PREFETCH_BYTES 1024

static uint64_t half_address(unsigned half) {
    return CHANNEL_START + offsetof(struct replay_channel, hooks.log) + half * LOG_HALF_BYTES;
}

static void empty_half(struct log_reader *reader) {
    reader->channel->context.log_cursor = half_address(reader->half);
    reader->channel->hooks.log_limit = half_address(reader->half) + LOG_HALF_BYTES - LOG_MARGIN_BYTES;
}

void log_reader_open(struct log_reader *reader, bool has_trail) {
    reader->channel->hooks.has_log = true;
    reader->channel->hooks.has_trail = has_trail;
    empty_half(reader);
}

void log_reader_close(struct log_reader *reader) {
    for (size_t index = 0; index < reader->sites.count; index += SITES_AT_A_TIME) {
        free(reader->sites.items[index]);
    }
    free(reader->sites.items);
}

uint32_t log_reader_add_site(struct log_reader *reader, struct code_group *group,
                             const struct trail_site *code) {
    struct site site = {.code = *code, .group = group};
    if (reader->calls->meet_site != NULL && !reader->calls->meet_site(reader->context, &site) &&
        code->kind == SITE_ACCESS) {
        return 0;
    }
    const size_t count = reader->sites.count;
    struct site *place = count % SITES_AT_A_TIME == 0 ? heap_allocate(SITES_AT_A_TIME * sizeof site)
                                                      : reader->sites.items[count - 1] + 1;
    *place = site;
    VECTOR_PUSH(&reader->sites, place);
    return (uint32_t)(LOG_FIRST_SITE + count);
}

static void stand_at(const struct log_reader *reader, uint64_t steps) {
    reader->position->moment.steps = steps - (uint64_t)reader->event_steps;
}

/* The run is known to be at `steps`, and in no block. */
static void leave_block(struct log_reader *reader, uint64_t steps) {
    struct site *block = reader->block;
    const uint64_t missed = reader->block_end - steps;
    if (block != NULL && missed > 0 && missed <= block->code.instructions && reader->calls->cut != NULL) {
        reader->calls->cut(reader->context, block, (unsigned)(block->code.instructions - missed));
    }
    reader->block = NULL;
    reader->block_end = steps;
    stand_at(reader, steps);
}

static void read_mark(struct log_reader *reader, struct logged_mark mark) {
    leave_block(reader, mark.steps - mark.event_steps);
    if (mark.tag == LOG_RESUMPTION) {
        return;
    }
    if (reader->is_shown && reader->calls->lone_instruction != NULL) {
        reader->calls->lone_instruction(reader->context, mark.pc);
    }
    struct position *position = reader->position;
    position->thread->is_in_syscall = false;
    position->moment.event = mark.event;
    position->moment.steps = 0;
    position->next_event = mark.next_event;
    reader->event_steps = (int64_t)mark.steps;
    reader->block_end = mark.steps;
}

/* A block that is entered afresh may begin with a hook that has just been passed. */
void log_reader_show_hit(struct log_reader *reader, const struct hit *hit, uint64_t steps) {
    uint64_t *next = &reader->next_hit[hit->hook == WATCH_HOOK];
    if (reader->is_shown && steps >= *next) {
        const uint64_t block_start = reader->position->moment.steps;
        *next = steps + 1;
        stand_at(reader, steps);
        reader->calls->hit(reader->context, hit);
        reader->position->moment.steps = block_start;
    }
}

/* Returns its size, or 0. */
static size_t read_hit(struct log_reader *reader, const uint8_t *entry, size_t left) {
    static struct xstate vectors;
    struct logged_hit logged;
    if (left < sizeof logged) {
        return 0;
    }
    memcpy(&logged, entry, sizeof logged);
    const size_t addresses = sizeof logged + (logged.has_vectors ? LOGGED_VECTOR_BYTES : 0);
    const size_t pieces = addresses + logged.frame_count * sizeof(uint64_t);
    if (logged.size > left || logged.size < pieces || logged.size % sizeof(uint64_t) != 0 ||
        logged.hook >= reader->hook_count) {
        return 0;
    }
    if (logged.has_vectors) {
        memcpy(vectors.bytes + XSTATE_XMM_REGISTERS, entry + sizeof logged, LOGGED_VECTOR_BYTES);
    }
    const struct hit hit = {.hook = logged.hook,
                            .registers = &logged.registers,
                            .xstate = logged.has_vectors ? &vectors : NULL,
                            .cfa = logged.cfa,
                            .return_address = logged.return_address,
                            .addresses = (const void *)(entry + addresses),
                            .address_count = logged.frame_count,
                            .pieces = entry + pieces,
                            .piece_bytes = logged.size - pieces};
    if (logged.tag == LOG_HIT) {
        log_reader_show_hit(reader, &hit, logged.steps);
    } else if (reader->is_shown && reader->calls->syscall != NULL) {
        stand_at(reader, logged.steps);
        reader->calls->syscall(reader->context, &hit);
    }
    return logged.size;
}

static void read_access(const struct log_reader *reader, struct site *site,
                        const struct logged_access *logged) {
    const uint16_t access = site->code.access;
    uint64_t address = logged->address;
    uint64_t size = access & ACCESS_SIZE_MASK;
    if (access & (ACCESS_REPEATS | ACCESS_THROUGH_FS | ACCESS_THROUGH_GS)) {
        address += (access & ACCESS_THROUGH_FS ? reader->position->fs_base : 0) +
                   (access & ACCESS_THROUGH_GS ? reader->position->gs_base : 0);
        size *= access & ACCESS_REPEATS ? logged->repetitions : 1;
        if (size == 0 && (access & ACCESS_REPEATS)) {
            return;
        }
    }
    reader->calls->access(reader->context, site, address, size);
}

static const uint8_t *skip_trail(const struct log_reader *reader, const uint8_t *at, const uint8_t *end) {
    for (size_t index; at < end && (index = load_u32(at) - (size_t)LOG_FIRST_SITE) < reader->sites.count;) {
        const uint8_t kind = reader->sites.items[index]->code.kind;
        at += kind == SITE_ACCESS      ? sizeof(struct logged_access)
              : kind == SITE_REGISTERS ? sizeof(struct logged_registers)
                                       : sizeof(struct logged_block);
    }
    return at;
}

/* Reads the trail's entries up to the next of another kind. This is most of what a profile costs. */
static const uint8_t *read_trail(struct log_reader *reader, const uint8_t *at, const uint8_t *end) {
    struct site *const *sites = reader->sites.items;
    const size_t count = reader->sites.count;
    struct position *position = reader->position;
    __typeof__(reader->calls->block) show_block = reader->calls->block;
    struct site *block = reader->block;
    const void *area = NULL;
    uint64_t steps = reader->block_end - (uint64_t)reader->event_steps;
    for (size_t index; at < end && (index = load_u32(at) - (size_t)LOG_FIRST_SITE) < count;) {
        struct site *site = sites[index];
        __builtin_prefetch(at + PREFETCH_BYTES);
        if (site->code.kind == SITE_ACCESS) {
            const void *next =
                reader->calls->skim == NULL
                    ? at
                    : (const void *)reader->calls->skim(reader->context, (const void *)at, end, sites, count);
            if (next == at) {
                read_access(reader, site, next);
            }
            at = next == at ? at + sizeof(struct logged_access) : next;
            continue;
        }
        if (site->code.kind == SITE_REGISTERS) {
            reader->calls->registers(reader->context, site, (const void *)at);
            at += sizeof(struct logged_registers);
            continue;
        }
        block = site;
        site->count++;
        position->moment.steps = steps;
        steps += site->code.instructions;
        if (area != NULL && site->entry_area == area) {
            *position->tally += site->code.instructions;
        } else if (show_block != NULL) {
            show_block(reader->context, site, ((const struct logged_block *)at)->stack_pointer);
        }
        area = site->exit_area;
        at += sizeof(struct logged_block);
    }
    reader->block = block;
    reader->block_end = steps + (uint64_t)reader->event_steps;
    return at;
}

static void read_entries(struct log_reader *reader, unsigned half, size_t size) {
    const uint8_t *at = reader->channel->hooks.log[half];
    const uint8_t *end = at + size;
    while (!reader->has_failed &&
           (at = reader->is_shown ? read_trail(reader, at, end) : skip_trail(reader, at, end)) < end) {
        const uint32_t tag = load_u32(at);
        size_t used = 0;
        if (tag == LOG_HIT || tag == LOG_SYSCALL) {
            used = read_hit(reader, at, (size_t)(end - at));
        } else if (tag == LOG_EVENT || tag == LOG_RESUMPTION) {
            read_mark(reader, *(const struct logged_mark *)at);
            used = sizeof(struct logged_mark);
        }
        reader->has_failed = used == 0 && !stub_process_misbehaved();
        at += used;
    }
}

/* An entry that begins within these can be read whole. */
static size_t written_bytes(struct log_reader *reader) {
    const uint64_t size = CHANNEL_READ_ONCE(reader->channel->context.log_cursor) - half_address(reader->half);
    if (size > LOG_HALF_BYTES - sizeof(struct logged_mark) || size % sizeof(uint64_t) != 0) {
        reader->has_failed = !stub_process_misbehaved();
        return 0;
    }
    return size;
}

bool log_reader_is_empty(const struct log_reader *reader) {
    return CHANNEL_READ_ONCE(reader->channel->context.log_cursor) == half_address(reader->half);
}

void log_reader_read_full(struct log_reader *reader) {
    const size_t size = reader->full_bytes;
    reader->full_bytes = 0;
    read_entries(reader, !reader->half, size);
}

void log_reader_turn(struct log_reader *reader) {
    log_reader_read_full(reader);
    reader->full_bytes = written_bytes(reader);
    reader->half = !reader->half;
    empty_half(reader);
}

void log_reader_note_resumption(struct log_reader *reader, uint64_t steps) {
    const size_t size = written_bytes(reader);
    if (reader->channel->hooks.has_trail && !reader->has_failed) {
        const struct logged_mark mark = {.tag = LOG_RESUMPTION, .steps = steps};
        memcpy(reader->channel->hooks.log[reader->half] + size, &mark, sizeof mark);
        reader->channel->context.log_cursor = half_address(reader->half) + size + sizeof mark;
    }
}

void log_reader_catch_up(struct log_reader *reader) {
    log_reader_read_full(reader);
    read_entries(reader, reader->half, written_bytes(reader));
    empty_half(reader);
}

void log_reader_finish_run(struct log_reader *reader, uint64_t steps) {
    log_reader_catch_up(reader);
    leave_block(reader, steps);
}

size_t hit_read(const struct hit *hit, uint64_t address, void *bytes, size_t size) {
    size_t done = 0;
    for (size_t at = 0; done < size && hit->piece_bytes - at >= sizeof(struct logged_piece);) {
        const struct logged_piece piece = *(const struct logged_piece *)(hit->pieces + at);
        const uint64_t skipped = address + done - piece.address;
        at += sizeof piece;
        if (piece.size > hit->piece_bytes - at) {
            break;
        }
        if (skipped < piece.size) {
            const size_t part = min_u64(size - done, piece.size - skipped);
            memcpy((uint8_t *)bytes + done, hit->pieces + at + skipped, part);
            done += part;
            at = 0;
        } else {
            at += align_up(piece.size, sizeof(uint64_t));
        }
    }
    return done;
}

size_t hit_read_near(const struct hit *hit, size_t *near, uint64_t address, void *bytes, size_t size) {
    for (size_t at = *near, end = hit->piece_bytes, lap = 0; lap < 2; end = *near, at = 0, lap++) {
        while (at < end && hit->piece_bytes - at >= sizeof(struct logged_piece)) {
            const struct logged_piece piece = *(const struct logged_piece *)(hit->pieces + at);
            const uint64_t skipped = address - piece.address;
            if (piece.size > hit->piece_bytes - at - sizeof piece) {
                break;
            }
            if (skipped < piece.size && size <= piece.size - skipped) {
                memcpy(bytes, hit->pieces + at + sizeof piece + skipped, size);
                *near = at;
                return size;
            }
            at += sizeof piece + align_up(piece.size, sizeof(uint64_t));
        }
    }
    return hit_read(hit, address, bytes, size);
}
