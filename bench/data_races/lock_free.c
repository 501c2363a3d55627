/* C11's atomics, and the compiler's own on plain variables. */
#include "cases.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#define PUBLISH(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

struct node {
    struct node *next;
    long value;
};

struct ring {
    _Atomic unsigned head;
    _Atomic unsigned tail;
    long slots[4];
};

struct counted {
    atomic_int references;
    long values[2];
};

long data;
int word;
int tickets[2];
atomic_int flag;
atomic_flag busy = ATOMIC_FLAG_INIT;
_Atomic(struct node *) top;
atomic_long total;

static void *publish(void *unused) {
    data = 1;
    atomic_store_explicit(&flag, 1, memory_order_release);
    return unused;
}

static void *consume(void *unused) {
    while (!atomic_load_explicit(&flag, memory_order_acquire)) {
        sched_yield();
    }
    data++;
    return unused;
}

static void *consume_implicitly(void *unused) {
    while (flag == 0) {
        sched_yield();
    }
    data++;
    return unused;
}

CASE(release_and_acquire) {
    both(consume, publish, NULL);
}
CASE(implicit_load) {
    both(consume_implicitly, publish, NULL);
}

static void *publish_loosely(void *unused) {
    data = 1; /* racy_relaxed */
    atomic_store_explicit(&flag, 1, memory_order_relaxed);
    return unused;
}

static void *consume_loosely(void *unused) {
    while (!atomic_load_explicit(&flag, memory_order_relaxed)) {
        sched_yield();
    }
    data++; /* racy_relaxed */
    return unused;
}

CASE(racy_relaxed) {
    both(consume_loosely, publish_loosely, NULL);
}

static void *count_beside_statistic(void *unused) {
    atomic_fetch_add_explicit(&flag, 1, memory_order_relaxed);
    data++; /* racy_beside_statistic */
    atomic_fetch_add_explicit(&flag, 1, memory_order_relaxed);
    return unused;
}

CASE(racy_beside_statistic) {
    both(count_beside_statistic, count_beside_statistic, NULL);
}

static void *publish_by_macro(void *unused) {
    data = 1;
    PUBLISH(word, 1);
    return unused;
}

static void *consume_by_macro(void *unused) {
    while (PEEK(word) == 0) {
        sched_yield();
    }
    data++;
    return unused;
}

CASE(builtins_in_macros) {
    both(consume_by_macro, publish_by_macro, NULL);
}

static void *add_atomically(void *unused) {
    __atomic_fetch_add(&word, 1, __ATOMIC_SEQ_CST); /* racy_half_atomic */
    return unused;
}

static void *add_plainly(void *unused) {
    word++; /* racy_half_atomic */
    return unused;
}

CASE(racy_half_atomic) {
    both(add_atomically, add_plainly, NULL);
}

static void *count_by_spin_locks(void *unused) {
    for (int round = 0; round < 3; round++) {
        while (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire)) {
        }
        data++;
        atomic_flag_clear_explicit(&busy, memory_order_release);
        total += 2;
    }
    return unused;
}

static void *count_by_old_builtins(void *unused) {
    while (__sync_lock_test_and_set(&word, 1)) {
    }
    data++;
    __sync_lock_release(&word);
    return unused;
}

static void *count_by_ticket(void *unused) {
    const int ticket = __atomic_fetch_add(&tickets[0], 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&tickets[1], __ATOMIC_ACQUIRE) != ticket) {
    }
    data++;
    __atomic_store_n(&tickets[1], ticket + 1, __ATOMIC_RELEASE);
    return unused;
}

static void *count_by_futex(void *unused) {
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE) != 0) {
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL);
    }
    data++;
    PAUSE();
    __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    return unused;
}

CASE(spin_lock) {
    both(count_by_spin_locks, count_by_spin_locks, NULL);
}
CASE(old_builtins) {
    both(count_by_old_builtins, count_by_old_builtins, NULL);
}
CASE(ticket_lock) {
    both(count_by_ticket, count_by_ticket, NULL);
}
CASE(futex_lock) {
    both(count_by_futex, count_by_futex, NULL);
}

static void *push_nodes(void *unused) {
    for (long value = 0; value < 10; value++) {
        struct node *node = malloc(sizeof *node);
        node->value = value;
        node->next = atomic_load_explicit(&top, memory_order_relaxed);
        while (!atomic_compare_exchange_weak_explicit(&top, &node->next, node, memory_order_release,
                                                      memory_order_relaxed)) {
        }
    }
    return unused;
}

static void *take_nodes(void *unused) {
    for (int taken = 0; taken < 10; sched_yield()) {
        for (struct node *node = atomic_exchange(&top, NULL), *next; node != NULL; node = next, taken++) {
            next = node->next;
            use(node->value);
            free(node);
        }
    }
    return unused;
}

CASE(stack_of_nodes) {
    both(take_nodes, push_nodes, NULL);
}

static void *produce(void *argument) {
    struct ring *ring = argument;
    for (unsigned head = 0; head < 20; head++) {
        while (head - atomic_load_explicit(&ring->tail, memory_order_acquire) == 4) {
            sched_yield();
        }
        ring->slots[head % 4] = head;
        atomic_store_explicit(&ring->head, head + 1, memory_order_release);
    }
    return NULL;
}

static void *drain(void *argument) {
    struct ring *ring = argument;
    for (unsigned tail = 0; tail < 20; tail++) {
        while (ring->head == tail) {
            sched_yield();
        }
        use(ring->slots[tail % 4]);
        atomic_store_explicit(&ring->tail, tail + 1, memory_order_release);
    }
    return NULL;
}

CASE(ring_buffer) {
    struct ring ring = {0};
    both(produce, drain, &ring);
}

static void *drop_reference(void *argument) {
    struct counted *counted = argument;
    use(counted->values[1]);
    if (atomic_fetch_sub_explicit(&counted->references, 1, memory_order_acq_rel) == 1) {
        free(counted);
    }
    return NULL;
}

CASE(reference_count) {
    struct counted *counted = calloc(1, sizeof *counted);
    atomic_init(&counted->references, 2);
    both(drop_reference, drop_reference, counted);
}

static void *publish_too_soon(void *unused) {
    atomic_store(&flag, 1);
    data = 2; /* racy_published_too_soon */
    return unused;
}

static void *look_when_told(void *unused) {
    while (!atomic_load(&flag)) {
        sched_yield();
    }
    use(data); /* racy_published_too_soon */
    return unused;
}

CASE(racy_published_too_soon) {
    both(look_when_told, publish_too_soon, NULL);
}
