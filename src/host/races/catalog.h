/* The modules and instructions that a search has met, and whose business each is. It lasts through all of the
 * search's replays, so that one can use what another learnt. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/base/whole_file.h"
#include "host/races/known_functions.h"
#include "host/races/source_hints.h"
#include "host/symbols/places.h"

enum standing {
    STANDING_CHECKED,
    STANDING_QUIET,    /* its accesses are not checked, but its locked words give order */
    STANDING_ORDERING, /* not checked, and any store that another thread loads gives order: OpenMP's runtime
                        */
    STANDING_IGNORED,  /* the C library, which counts by its known functions */
};

struct known_entry {
    uint64_t offset;
    uint64_t end;
    const struct known_function *function;
};

struct code_file {
    uint64_t key;          /* the module's address */
    struct module *module; /* NULL for code that is in no file */
    uint64_t number;
    uint32_t id; /* the trace's */
    struct file_hash hash;
    enum standing standing;
    bool has_c_library;
    bool is_cpp_library;
    struct table entries;
    const struct known_entry *aligner; /* posix_memalign, or NULL */
};

enum role {
    ROLE_UNKNOWN, /* so far */
    ROLE_PLAIN,
    ROLE_DOUBTFUL, /* it is atomic if what it meets is */
    ROLE_ATOMIC,
    ROLE_UNCHECKED, /* its result may never be used, or its extent is not known */
};

enum order {
    ORDER_ACQUIRES = 1,
    ORDER_RELEASES = 2,
    ORDER_BOTH = 3,
    ORDER_OF_CALLER = 4, /* it is in a function of the language's library of atomics */
};

/* What there was to go by. */
enum evidence { EVIDENCE_NONE, EVIDENCE_OF_ATOMIC_TYPES, EVIDENCE_OF_NO_SOURCE, EVIDENCE_ENOUGH };

/* One operand of an instruction. A call stands for the accesses of a known function that it calls. */
struct racer {
    uint64_t key;
    const struct code_file *file;
    uint64_t offset; /* in the module */
    uint64_t file_offset;
    struct trail_site code;
    uint32_t number;
    uint8_t standing;
    uint8_t role;
    uint8_t order;
    uint8_t evidence;
    uint8_t used_bytes; /* of those that it loads, from its first; 0 for all */
    bool is_polled;     /* what it loads decides a branch at once */
    bool writes_in_race;
};

/* Begin with only `inquiry` set. */
struct catalog {
    struct inquiry *inquiry;
    struct pool pool;
    struct table files_by_module;
    VECTOR(struct code_file *) files;
    struct table racers_by_key;
    VECTOR(struct racer *) racers;
    struct table units;
    struct source_hints hints;
};

const struct code_file *catalog_file(struct catalog *catalog, const struct code_group *group);

/* NULL once there are too many. */
struct racer *catalog_racer(struct catalog *catalog, const struct site *site);

/* The known function that begins at an address, or NULL. */
const struct known_function *catalog_function_at(struct catalog *catalog, const struct code_group *group,
                                                 uint64_t pc);

/* The machine code from an instruction to the end of its file. There may be none. */
struct file_view catalog_code_of(const struct catalog *catalog, const struct racer *racer);

void catalog_close(struct catalog *catalog);
