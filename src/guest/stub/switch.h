/* Moving between the stub and the code cache. Nothing here touches the program's stack. */
#pragma once

#pragma GCC visibility push(hidden)

/* At context.target. Returns when the cache is left. */
void stub_enter_cache(void);

/* Places that translated code, or the fault handler, goes to. */
extern const char stub_exit[], stub_miss[], stub_mismatch[], stub_check_line[], stub_left[],
    stub_vector_readers[];

#pragma GCC visibility pop
