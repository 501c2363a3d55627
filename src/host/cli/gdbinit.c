#include <stdio.h>

#include "host/cli/commands.h"
#include "host/gdb/launch.h"

static const char usage[] =
    "Usage: reprise gdbinit\n"
    "\n"
    "Prints the script that adds `when`, `checkpoint`, `last` and the rest to gdb. `reprise replay`\n"
    "loads it by itself; source it when you connect to `reprise replay -s`.\n";

int command_gdbinit(int count, char **words, const struct global_options *global) {
    (void)global;
    int status = flags_expect_none(count, words, usage, 0);
    if (status >= 0) {
        return status;
    }
    fputs(launch_script, stdout);
    return 0;
}
