#include "host/trace/moment_name.h"

#include "host/base/report.h"
#include "host/base/text.h"

#include <errno.h>
#include <stdlib.h>

size_t moment_name_format(struct moment_name name, char text[MOMENT_NAME_BYTES]) {
    char *end = text_put_decimal(text, name.pid);
    *end++ = ':';
    end = text_put_decimal(end, name.event);
    *end++ = '.';
    end = text_put_decimal(end, name.steps);
    *end = '\0';
    return (size_t)(end - text);
}

static bool take_number(const char **at, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoul(*at, &end, 10);
    const bool is_number = **at >= '0' && **at <= '9' && errno == 0 && *number <= INT64_MAX;
    *at = end;
    return is_number;
}

bool moment_name_parse(const char *text, struct moment_name *name) {
    const char *at = text;
    uint64_t pid;
    *name = (struct moment_name){0};
    if (!take_number(&at, &pid) || pid == 0 || pid > INT32_MAX || *at++ != ':' ||
        !take_number(&at, &name->event) || name->event == 0 ||
        (*at != '\0' && (*at++ != '.' || !take_number(&at, &name->steps) || *at != '\0'))) {
        return failure("'%s' is not a moment; one looks like 4711:83.1204, and `reprise ask` and gdb's "
                       "`when-moment` print them",
                       text);
    }
    name->pid = (uint32_t)pid;
    return true;
}
