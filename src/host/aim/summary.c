#include "host/aim/summary.h"

#include "core/base/random.h"
#include "host/trace/file_store.h"

/* How many spots back a thread's use of the same memory still counts as part of one operation. */
#define LONGEST_WINDOW 3

static struct spot *find(struct lesson *lesson, const struct spot *wanted) {
    for (struct spot *spot = lesson->spots; spot < lesson->spots + lesson->spot_count; spot++) {
        if (spot->offset == wanted->offset && file_hashes_equal(spot->file, wanted->file)) {
            return spot;
        }
    }
    return NULL;
}

struct spot *summary_place(struct lesson *lesson, struct candidate *candidate) {
    if (candidate->place != 0) {
        return &lesson->spots[candidate->place - 1];
    }
    struct spot *spot = find(lesson, &candidate->spot);
    if (spot == NULL && lesson->spot_count == MAX_SPOTS) {
        return NULL;
    }
    if (spot == NULL) {
        spot = &lesson->spots[lesson->spot_count++];
        *spot =
            (struct spot){candidate->spot.file, candidate->spot.offset, .operand = candidate->spot.operand};
    }
    spot->traits |= candidate->spot.traits;
    spot->telling_visit = spot->telling_visit == 0 ? candidate->spot.telling_visit : spot->telling_visit;
    thread_set_unite(&spot->party, &candidate->spot.party);
    candidate->place = (uint32_t)(spot - lesson->spots) + 1;
    return spot;
}

static void add_partners(struct lesson *lesson, struct spot *spot, const struct candidate *candidate) {
    for (size_t index = 0; index < MAX_PARTNERS && candidate->partners[index] != NULL; index++) {
        const struct spot *partner = summary_place(lesson, candidate->partners[index]);
        bool is_new = partner != NULL && spot->partner_count < MAX_PARTNERS;
        for (uint32_t known = 0; is_new && known < spot->partner_count; known++) {
            is_new = spot->partners[known] != partner - lesson->spots;
        }
        if (is_new) {
            spot->partners[spot->partner_count++] = (uint16_t)(partner - lesson->spots);
        }
    }
}

/* `recent` are the thread's last tallies that are in the lesson, the latest first. */
static uint32_t traits_of_sequence(const struct tally *tally, const struct tally *const *recent) {
    uint32_t traits = recent[0] != NULL || tally->count > 1 ? SPOT_FOLLOWS : 0;
    for (size_t back = 0; back < LONGEST_WINDOW && recent[back] != NULL; back++) {
        traits |= recent[back]->first_address == tally->first_address ? SPOT_RETURNS : 0;
    }
    if (recent[0] != NULL &&
        (recent[0]->candidate->spot.traits & tally->candidate->spot.traits & SPOT_WRITES)) {
        traits |= SPOT_WRITES_AGAIN;
    }
    return traits;
}

static struct spot *add_tally(struct lesson *lesson, const struct tally *tally) {
    struct candidate *candidate = tally->candidate;
    struct spot *spot = candidate->spot.traits & (SPOT_CONFLICTS | SPOT_LOCKS | SPOT_IS_ASKED)
                            ? summary_place(lesson, candidate)
                            : NULL;
    if (spot != NULL) {
        candidate->spot.visits += tally->count;
        spot->visits = max_u64(spot->visits, candidate->spot.visits);
        spot->visits_by_one = max_u64(spot->visits_by_one, tally->count);
        thread_set_add(&spot->threads, tally->actor->number);
        thread_set_add(&spot->party, tally->actor->number);
        add_partners(lesson, spot, candidate);
    }
    return spot;
}

/* A thread's kind is the way that it took to its first spot, which owes nothing to the schedule. */
static void add_actor(struct lesson *lesson, const struct actor *actor) {
    const struct tally *recent[LONGEST_WINDOW] = {0};
    uint64_t way = 0;
    uint64_t visits = 0;
    VECTOR_EACH(tally, &actor->tallies) {
        way = recent[0] == NULL ? random_sequence(way, (*tally)->candidate->key) : way;
        struct spot *spot = add_tally(lesson, *tally);
        if (spot != NULL) {
            spot->traits |= traits_of_sequence(*tally, recent);
            for (size_t back = LONGEST_WINDOW - 1; back > 0; back--) {
                recent[back] = recent[back - 1];
            }
            recent[0] = *tally;
            visits += (*tally)->count;
        }
    }
    if (visits > 0) {
        uint16_t *known = &lesson->visits[actor->number % AIM_THREADS];
        *known = (uint16_t)min_u64(max_u64(*known, visits), UINT16_MAX);
        lesson->kinds[actor->number % AIM_THREADS] = (uint8_t)(way % UINT8_MAX + 1);
    }
}

void summary_add(struct lesson *lesson, const struct conflicts *conflicts) {
    VECTOR_EACH(actor, &conflicts->actors) {
        add_actor(lesson, *actor);
    }
}
