#include "guest/recorder/snapshots/page_sender.h"

#include <linux/close_range.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/memory/residency.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/child_usage.h"

#define WAKE_SUPERVISOR_EVERY (RING_BYTES / 4)
#define LONGEST_CLOSING (100 * MILLISECOND)

static struct ring *ring;
static uint8_t *ring_bytes;
static uint64_t ticket;
static bool skips_zeros;

bool page_sender_can_take(const struct mapping *mapping) {
    return !objects_has_unknown_contents(mapping) &&
           !(mapping->flags & (MAPPING_DONT_FORK | MAPPING_WIPE_ON_FORK));
}

/* The recording may have ended, and still needs these pages. Returns false if nobody is left to take them. */
static bool await_room(void) {
    while (ring->written - ring->drained == RING_BYTES) {
        if (runtime_has_lost_supervisor()) {
            return false;
        }
        ring->writer_waiting = true;
        if (ring->written - ring->drained == RING_BYTES) {
            messages_await_supervisor(&ring->writer_waiting, true);
        }
    }
    return true;
}

static void send_pages(uint64_t start, uint64_t end) {
    for (uint64_t page = start; page < end && await_room(); page += PAGE_BYTES) {
        uint64_t place = ring->written % RING_BYTES;
        if (!entry_probe(page) || (skips_zeros && bytes_are_zero(as_pointer(page), PAGE_BYTES)) ||
            !user_read(ring_bytes + place, page, PAGE_BYTES)) {
            continue;
        }
        ring->page_addresses[place / PAGE_BYTES] = page;
        if ((ring->written += PAGE_BYTES) % WAKE_SUPERVISOR_EVERY == 0) {
            arena_ring_bell(&ARENA->drain_bell);
        }
    }
}

/* Truncating a file takes even the private copies of its pages away, from every process that maps it. So a
 * child cannot be left to send those. */
enum page_origin { FROM_FILES, FROM_NOTHING };

static void visit_pages(enum page_origin origin, range_visitor *visit) {
    uint32_t rights = keys_exchange(0);
    skips_zeros = origin == FROM_NOTHING;
    residency_open();
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (page_sender_can_take(entry) && (entry->kind == MAPPING_ANONYMOUS) == (origin == FROM_NOTHING)) {
            contents_visit_own(entry, visit);
        }
    }
    residency_close();
    keys_exchange(rights);
}

static uint64_t counted_bytes;

static void count_pages(uint64_t start, uint64_t end) {
    counted_bytes += end - start;
}

uint64_t page_sender_awaited_bytes(void) {
    counted_bytes = 0;
    visit_pages(FROM_FILES, count_pages);
    return counted_bytes;
}

static void send_the_rest(void) {
    visit_pages(FROM_NOTHING, send_pages);
    ring->has_sent_all = true;
    arena_ring_bell(&ARENA->drain_bell);
}

/* Returns false if the supervisor has given the ring up, as the process that asked for it has been killed. */
static bool name_sender(uint32_t pid) {
    uint64_t seen = ticket;
    return atomic_compare_exchange_strong(&ring->sender, &seen, ticket | pid) || seen == (ticket | pid);
}

static void close_descriptors(void) {
    sys(SYS_close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE);
    ring->sender_has_descriptors = false;
    futex_wake(&ring->sender_has_descriptors, 1);
}

/* A descriptor that the program goes on to close must really be closed. But closing a file can wait for its
 * server, and that may be a thread of the program. */
static void await_closing(void) {
    futex_wait(&ring->sender_has_descriptors, true, LONGEST_CLOSING);
}

static _Noreturn void become_sender(void) {
    if (!name_sender((uint32_t)sys(SYS_getpid))) {
        sys(SYS_exit_group, 0);
    }
    close_descriptors();
    sys(SYS_prctl, PR_SET_NAME, "reprise-pages");
    sys(SYS_setsid); /* out of the way of the terminal, and of whoever kills the program's group */
    signals_unblock_owned();
    send_the_rest();
    for (;;) {
        sys(SYS_exit_group, 0);
    }
}

/* The child is an orphan from the start, and must not come back to the program. */
bool page_sender_may_fork(void) {
    const struct process *process = thread_current()->process;
    int is_subreaper = 0;
    sys(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return !is_subreaper && process->pid != 1 && !process_is_nested(process);
}

/* The program could tell that a child had its shared memory: by a count of attachments, or a seal that is
 * refused. */
static void advise_shared_memory(int advice) {
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->kind == MAPPING_OBJECT && !(entry->flags & MAPPING_DONT_FORK)) {
            sys(SYS_madvise, entry->start, entry->end - entry->start, advice);
        }
    }
}

/* Returns whether a child has taken over. */
static bool start_child(void) {
    const uint64_t everything = UINT64_MAX;
    uint64_t mask;
    int64_t child = -1;
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &everything, &mask, sizeof mask);
    advise_shared_memory(MADV_DONTFORK);
    ring->sender_has_descriptors = true;
    int64_t parent = entry_fork_orphan(&child);
    if (parent == 0) {
        become_sender();
    }
    advise_shared_memory(MADV_DOFORK);
    if (parent > 0) {
        child_usage_note_own_child();
        sys(SYS_wait4, parent, NULL, __WCLONE);
    }
    if (child > 0) {
        name_sender((uint32_t)child);
        await_closing();
    }
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return child > 0;
}

void page_sender_send(uint32_t slot, bool forks) {
    ring = &MAILBOX->rings[slot];
    ring_bytes = mailbox_ring_bytes(MAILBOX, slot);
    ticket = ring->sender;
    visit_pages(FROM_FILES, send_pages);
    if (!forks || !start_child()) {
        send_the_rest();
    }
}
