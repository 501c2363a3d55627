#include "host/cli/recording_flags.h"

#include "core/channel/tables.h"

#define MOST_CORES 64 /* what the kernel's smallest affinity mask holds */

static bool add_setting(char *setting, struct recording_options *options) {
    if (strchr(setting, '=') == NULL || *setting == '=') {
        report("--env takes NAME=VALUE, not '%s'", setting);
        return false;
    }
    VECTOR_PUSH(&options->environment, setting);
    return true;
}

static bool choose_level(const char *name, struct recording_options *options) {
    options->cpu_level = strcmp(name, "x86-64-v2") == 0 ? LEVEL_V2 : LEVEL_V3;
    if (options->cpu_level == LEVEL_V3 && strcmp(name, "x86-64-v3") != 0) {
        report("--cpu takes x86-64-v2 or x86-64-v3, not '%s'", name);
        return false;
    }
    return true;
}

static bool do_without(const char *feature, struct recording_options *options) {
    if (strcmp(feature, "pagemap-scan") == 0) {
        options->runtime_options |= OPTION_NO_PAGEMAP_SCAN;
    } else if (strcmp(feature, "breakpoints") == 0) {
        options->runtime_options |= OPTION_NO_BREAKPOINTS;
    } else if (strcmp(feature, "cpuid-faulting") == 0) {
        options->runtime_options |= OPTION_NO_CPUID_FAULTING;
    } else if (strcmp(feature, "userfaultfd") == 0) {
        options->runtime_options |= OPTION_NO_USERFAULTFD;
    } else if (strcmp(feature, "memfd") == 0) {
        options->runtime_options |= OPTION_SYSTEM_V;
    } else {
        report("--without takes pagemap-scan, userfaultfd, cpuid-faulting, memfd or breakpoints, not '%s'",
               feature);
        return false;
    }
    return true;
}

bool recording_flags_apply(int flag, struct recording_options *options) {
    uint64_t number = 0;
    bool is_valid = true;
    switch (flag) {
    case 'v':
        return add_setting(optarg, options);
    case 'w':
        options->waits_for_all = true;
        return true;
    case 'n':
        options->runtime_options |= OPTION_NO_PATCHING;
        return true;
    case FLAG_CORES:
        is_valid = flags_parse_number("--num-cores", optarg, 1, MOST_CORES, &number);
        options->shown_cores = (uint32_t)number;
        return is_valid;
    case FLAG_CPU:
        return choose_level(optarg, options);
    case FLAG_NO_AVX_512:
        options->runtime_options |= OPTION_NO_AVX_512;
        return true;
    case FLAG_WITHOUT:
        return do_without(optarg, options);
    default:
        return false;
    }
}

bool recording_flags_take_command(int count, char **words, struct recording_options *options) {
    if (optind == count) {
        report("%s needs a command to run; see `reprise %s --help`", words[0], words[0]);
        return false;
    }
    options->command = words + optind;
    return true;
}
