#include "host/cli/commands.h"

/* The build makes these from completion.bash and completion.zsh. */
static const unsigned char bash_script[] = {
#include <completion.bash.inc>
};
static const unsigned char zsh_script[] = {
#include <completion.zsh.inc>
};

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    if (flags_next(count, words) != FLAGS_END || !flags_limit_operands(count, words, 1)) {
        return EXIT_USAGE;
    }
    const char *shell = optind < count ? words[optind] : "";
    if (strcmp(shell, "bash") == 0) {
        fwrite(bash_script, 1, sizeof bash_script, stdout);
    } else if (strcmp(shell, "zsh") == 0) {
        fwrite(zsh_script, 1, sizeof zsh_script, stdout);
    } else {
        report("completion takes the name of a shell, which is bash or zsh");
        return EXIT_USAGE;
    }
    return 0;
}

static const struct example examples[] = {
    {"source <(reprise completion bash)", "complete in this bash"},
    {"source <(reprise completion zsh)", "complete in this zsh, after compinit"},
    {0},
};

COMMAND("completion", .rank = 140, .operands = "bash|zsh", .summary = "print a shell's completion script",
        .description =
            "Prints the script that completes commands, flags and traces. Installing Reprise puts it\n"
            "where the shell looks.",
        .examples = examples, .run = run);
