/* Translates x86-64 into x86-64 that counts its instructions and otherwise does exactly the same. One cache
 * serves every process of a replay. */
#pragma once

#include "host/translate/program_code.h"

struct translator;

/* `cache` and `index` are this process's views of the shared memory. */
struct translator *translator_open(uint8_t *cache, struct cache_index *index,
                                   const struct cache_routines *routines);
void translator_close(struct translator *translator);

/* Comes before any translation. The instrumentation must outlive the translator. */
void translator_instrument(struct translator *translator, const struct instrumentation *instrumentation);

/* Says whose code the following calls are about. Empties the cache if it is nearly full. */
void translator_select(struct translator *translator, const struct code_source *source, enum watch_mode mode);

/* Changes whenever the cache is emptied, after which no branch table may point into it. */
uint32_t translator_generation(const struct translator *translator);

/* These return the address at which to enter the cache, or 0 if there is no code at `pc`. */

/* With `is_branch_target`, the block is put in the index too. */
uint64_t translator_enter(struct translator *translator, uint64_t pc, bool is_branch_target);
/* Makes the branch that left by an EXIT_LINK go straight to its target. */
uint64_t translator_link(struct translator *translator, const struct exit_note *note);
/* After an EXIT_STALE. It may empty the cache. */
uint64_t translator_refresh(struct translator *translator, uint64_t pc);
/* Translates again whatever holds `pc`, which has gained a hook. No block that has been left can be resumed
 * afterwards. It may empty the cache. */
void translator_renew(struct translator *translator, uint64_t pc);

/* A block that runs at most `limit` instructions and then leaves, without touching the counters. It lasts
 * until the next. */
uint64_t translator_enter_limited(struct translator *translator, uint64_t pc, unsigned limit);

/* From now on the cache is left before the instruction at each probe, with the count exact. A breakpoint on
 * an instruction that leaves the cache anyway has no exit of its own. It may empty the cache. */
void translator_set_probes(struct translator *translator, const struct probe *probes, size_t count);

const struct fault_site *translator_locate_fault(const struct translator *translator, uint64_t address);
