#include "host/cli/quantities.h"

#include <strings.h>

#include "core/base/sys.h"

#define SMALLEST_KEPT (1 * MIB)
#define SHORTEST_KEPT (100 * MILLISECOND)
#define LARGEST_QUANTITY 4e18

struct unit {
    const char *name;
    uint64_t size;
};

static const struct unit times[] = {{"ms", MILLISECOND},  {"s", SECOND},        {"sec", SECOND},
                                    {"min", 60 * SECOND}, {"h", 3600 * SECOND}, {0}};
static const struct unit bare_seconds[] = {{"", SECOND}, {0}};
static const struct unit sizes[] = {
    {"K", KIB},  {"KB", KIB},  {"KiB", KIB},    {"M", MIB},       {"MB", MIB},       {"MiB", MIB}, {"G", GIB},
    {"GB", GIB}, {"GiB", GIB}, {"T", KIB *GIB}, {"TB", KIB *GIB}, {"TiB", KIB *GIB}, {0}};

/* Returns 0 unless the text is a decimal number, and one of the units. */
static uint64_t parse(const char *text, const struct unit *units) {
    char *end;
    double number = strtod(text, &end);
    if (end != text + strspn(text, "0123456789.")) {
        return 0;
    }
    while (units->name != NULL && strcasecmp(end, units->name) != 0) {
        units++;
    }
    return number * (double)units->size < LARGEST_QUANTITY ? (uint64_t)(number * (double)units->size) : 0;
}

bool quantities_parse_time(const char *flag, const char *text, uint64_t *nanoseconds) {
    *nanoseconds = parse(text, times) + parse(text, bare_seconds);
    if (*nanoseconds == 0) {
        report("%s takes a time, such as 30, 0.5s, 10min or 2h, not '%s'", flag, text);
    }
    return *nanoseconds != 0;
}

bool quantities_parse_keep(const char *text, struct keep_limit *keep) {
    keep->bytes = parse(text, sizes);
    keep->time = parse(text, times);
    if (keep->bytes == 0 && keep->time == 0) {
        report("--keep-last takes a size, such as 64M or 2G, or a time, such as 30s or 5min, not '%s'", text);
    } else if (keep->bytes != 0 && text[strlen(text) - 1] == 'm') {
        report("--keep-last %s could be megabytes or minutes; write M or min", text);
    } else if (keep->bytes < SMALLEST_KEPT && keep->time < SHORTEST_KEPT) {
        report("--keep-last %s is too small for one snapshot; give it at least 1M, or 100ms", text);
    } else {
        return true;
    }
    return false;
}
