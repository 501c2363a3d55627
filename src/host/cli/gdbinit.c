#include <stdio.h>

#include "host/cli/commands.h"
#include "host/gdb/launch.h"

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    if (flags_next(count, words) != FLAGS_END || !flags_limit_operands(count, words, 0)) {
        return EXIT_USAGE;
    }
    fputs(launch_script(), stdout);
    return 0;
}

static const struct example examples[] = {
    {"reprise gdbinit > reprise.gdb", "save the script, for `gdb -x reprise.gdb`"},
    {0},
};

COMMAND("gdbinit", .rank = 130, .operands = "",
        .summary = "print the script that adds Reprise's commands to gdb",
        .description =
            "Prints the script that adds `when`, `checkpoint`, `last` and the rest to gdb. `reprise replay`\n"
            "loads it by itself; source it when you connect to `reprise replay -s`.",
        .examples = examples, .run = run);
