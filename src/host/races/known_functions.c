#include "host/races/known_functions.h"

#include "host/symbols/tables.h"

#include <fnmatch.h>
#include <string.h>

#define FIRST(size)                                                                                          \
    { VALUE_FIRST, VALUE_##size }
#define SECOND(size)                                                                                         \
    { VALUE_SECOND, VALUE_##size }

static const struct known_function of_c_library[] = {
    {"pthread_mutex_lock", .action = ACTION_LOCK},
    {"pthread_mutex_trylock", .action = ACTION_LOCK},
    {"pthread_mutex_timedlock", .action = ACTION_LOCK},
    {"pthread_mutex_clocklock", .action = ACTION_LOCK},
    {"pthread_mutex_unlock", .action = ACTION_RELEASE},
    {"pthread_spin_lock", .action = ACTION_LOCK},
    {"pthread_spin_trylock", .action = ACTION_LOCK},
    {"pthread_spin_unlock", .action = ACTION_RELEASE},
    {"pthread_rwlock_rdlock", .action = ACTION_READ_LOCK},
    {"pthread_rwlock_tryrdlock", .action = ACTION_READ_LOCK},
    {"pthread_rwlock_timedrdlock", .action = ACTION_READ_LOCK},
    {"pthread_rwlock_clockrdlock", .action = ACTION_READ_LOCK},
    {"pthread_rwlock_wrlock", .action = ACTION_WRITE_LOCK},
    {"pthread_rwlock_trywrlock", .action = ACTION_WRITE_LOCK},
    {"pthread_rwlock_timedwrlock", .action = ACTION_WRITE_LOCK},
    {"pthread_rwlock_clockwrlock", .action = ACTION_WRITE_LOCK},
    {"pthread_rwlock_unlock", .action = ACTION_UNLOCK_EITHER},
    {"pthread_cond_wait", .action = ACTION_WAIT},
    {"pthread_cond_timedwait", .action = ACTION_WAIT},
    {"pthread_cond_clockwait", .action = ACTION_WAIT},
    {"pthread_barrier_init", .action = ACTION_MAKE_BARRIER},
    {"pthread_barrier_wait", .action = ACTION_BARRIER},
    {"pthread_once", .action = ACTION_ONCE},
    {"pthread_join", .action = ACTION_JOIN},
    {"pthread_tryjoin_np", .action = ACTION_JOIN},
    {"pthread_timedjoin_np", .action = ACTION_JOIN},
    {"pthread_clockjoin_np", .action = ACTION_JOIN},
    {"sem_wait", .action = ACTION_LOCK},
    {"sem_trywait", .action = ACTION_LOCK},
    {"sem_timedwait", .action = ACTION_LOCK},
    {"sem_clockwait", .action = ACTION_LOCK},
    {"sem_getvalue", .action = ACTION_LOCK},
    {"sem_post", .action = ACTION_RELEASE},
    {"mtx_lock", .action = ACTION_LOCK},
    {"mtx_trylock", .action = ACTION_LOCK},
    {"mtx_timedlock", .action = ACTION_LOCK},
    {"mtx_unlock", .action = ACTION_RELEASE},
    {"cnd_wait", .action = ACTION_WAIT},
    {"cnd_timedwait", .action = ACTION_WAIT},
    {"call_once", .action = ACTION_ONCE},
    {"thrd_join", .action = ACTION_JOIN},
    {"flockfile", .action = ACTION_ACQUIRE},
    {"ftrylockfile", .action = ACTION_LOCK},
    {"funlockfile", .action = ACTION_RELEASE},
    {"__cxa_atexit", .action = ACTION_AT_EXIT},
    {"on_exit", .action = ACTION_AT_EXIT},
    {"exit", .action = ACTION_EXIT},
    {"syscall", .action = ACTION_SYSCALL},
    {"longjmp", .action = ACTION_UNWIND},
    {"__longjmp_chk", .action = ACTION_UNWIND},

    {"memcpy", .reads = {SECOND(THIRD)}, .writes = FIRST(THIRD)},
    {"memmove", .reads = {SECOND(THIRD)}, .writes = FIRST(THIRD)},
    {"mempcpy", .reads = {SECOND(THIRD)}, .writes = FIRST(THIRD)},
    {"memset", .writes = FIRST(THIRD)},
    {"bzero", .writes = FIRST(SECOND)},
    {"explicit_bzero", .writes = FIRST(SECOND)},
    {"memcmp", .reads = {FIRST(THIRD), SECOND(THIRD)}},
    {"__memcmpeq", .reads = {FIRST(THIRD), SECOND(THIRD)}},
    {"memchr", .reads = {FIRST(UP_TO_RESULT)}},
    {"strlen", .reads = {FIRST(RESULT_AND_NUL)}},
    {"strnlen", .reads = {FIRST(RESULT)}},
    {"strchr", .reads = {FIRST(UP_TO_RESULT)}},
    {"strrchr", .reads = {FIRST(UP_TO_RESULT)}},
    {"strstr", .reads = {FIRST(UP_TO_RESULT), SECOND(ONE)}},
    {"strcmp", .reads = {FIRST(ONE), SECOND(ONE)}},
    {"strcasecmp", .reads = {FIRST(ONE), SECOND(ONE)}},
    {"strcpy", .reads = {SECOND(ONE)}, .writes = FIRST(ONE)},
    {"__strcpy_chk", .reads = {SECOND(ONE)}, .writes = FIRST(ONE)},
    {"stpcpy", .reads = {SECOND(UP_TO_RESULT)}, .writes = FIRST(UP_TO_RESULT)},
    {"strncpy", .writes = FIRST(THIRD)},
    {"strcat", .reads = {SECOND(ONE)}, .writes = FIRST(ONE)},
    {"strncat", .writes = FIRST(ONE)},
    {"sprintf", .writes = FIRST(ONE)},
    {"__sprintf_chk", .writes = FIRST(ONE)},
    {"snprintf", .writes = FIRST(PRINTED)},
    {"vsnprintf", .writes = FIRST(PRINTED)},
    {"__snprintf_chk", .writes = FIRST(PRINTED)},
    {"fread", .writes = FIRST(RESULT_BY_SECOND)},
    {"fwrite", .reads = {FIRST(SECOND_BY_THIRD)}},
    {"rand_r", .writes = FIRST(ONE)},
};

static const struct known_function of_any_module[] = {
    {"malloc", ACTION_ALLOCATE, .size = VALUE_FIRST},
    {"valloc", ACTION_ALLOCATE, .size = VALUE_FIRST},
    {"pvalloc", ACTION_ALLOCATE, .size = VALUE_FIRST},
    {"mallocx", ACTION_ALLOCATE, .size = VALUE_FIRST},
    {"calloc", ACTION_ALLOCATE, .size = VALUE_FIRST_BY_SECOND},
    {"memalign", ACTION_ALLOCATE, .size = VALUE_SECOND},
    {"aligned_alloc", ACTION_ALLOCATE, .size = VALUE_SECOND},
    {"posix_memalign", ACTION_ALLOCATE_INTO, .size = VALUE_THIRD},
    {"realloc", ACTION_REALLOCATE, .size = VALUE_SECOND},
    {"rallocx", ACTION_REALLOCATE, .size = VALUE_SECOND},
    {"reallocarray", ACTION_REALLOCATE, .size = VALUE_SECOND_BY_THIRD},
    {"malloc_usable_size", .action = ACTION_MEASURE},
    {"free", .action = ACTION_FREE},
    {"dallocx", .action = ACTION_FREE},
    {"sdallocx", .action = ACTION_FREE},
    {"__cxa_guard_acquire", .action = ACTION_ACQUIRE},
    {"__cxa_guard_release", .action = ACTION_RELEASE},
    {"__cxa_guard_abort", .action = ACTION_RELEASE},
    {"_Unwind_ForcedUnwind", .action = ACTION_UNWIND},
    {"__cxa_throw", .action = ACTION_UNWIND},
};

/* These are globs. */
static const struct known_function of_families[] = {
    {"_Zn[wa]m", ACTION_ALLOCATE, .size = VALUE_FIRST},
    {"_Zn[wa]m[SR][tK][1S]*", ACTION_ALLOCATE, .size = VALUE_FIRST},
    {"_Zd[la]Pv", .action = ACTION_FREE},
    {"_Zd[la]Pvm", .action = ACTION_FREE},
    {"_Zd[la]Pv*St11align_val_t", .action = ACTION_FREE},

    /* Handing out work orders nothing in OpenMP, although it takes atomic instructions. */
    {.name = "GOMP_loop_!(*ordered*)_next"},
    {.name = "GOMP_loop_end_nowait"},
    {.name = "GOMP_sections_next"},
    {.name = "GOMP_sections_end_nowait"},
    {.name = "GOMP_single_start"},
    {.name = "__kmpc_for_static_*"},
    {.name = "__kmpc_dispatch_next_*"},
    {.name = "__kmpc_single"},
    {.name = "__kmpc_end_single"},

    /* Rust takes these locks for itself, as it prints, and as each thread begins and ends. */
    {.name = "_[RZ]*3std*2io5stdio[67]_*print*"},
    {.name = "_[RZ]*3std*14stack_overflow*_info*"},
};

static struct table index_of(const struct known_function *functions, size_t count) {
    struct table table = {0};
    for (size_t index = 0; index < count; index++) {
        table_put_named(&table, (void *)&functions[index]);
    }
    return table;
}

const struct known_function *known_function_named(const char *name, bool is_in_c_library) {
    static struct table c_library;
    static struct table any_module;
    if (c_library.items == NULL) {
        c_library = index_of(of_c_library, COUNT_OF(of_c_library));
        any_module = index_of(of_any_module, COUNT_OF(of_any_module));
    }
    const struct known_function *found = table_find_name(is_in_c_library ? &c_library : &any_module, name);
    found = found == NULL && is_in_c_library ? table_find_name(&any_module, name) : found;
    for (size_t index = 0; found == NULL && index < COUNT_OF(of_families); index++) {
        const char *glob = of_families[index].name;
        found = *glob == *name && fnmatch(glob, name, FNM_EXTMATCH) == 0 ? &of_families[index] : NULL;
    }
    return found;
}
