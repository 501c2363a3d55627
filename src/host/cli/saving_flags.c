#include "host/cli/saving_flags.h"

#include "core/base/bytes.h"
#include "host/cli/flags.h"

#include <stdlib.h>

#define DEFAULT_STATES_MIB 2048
#define STATES_VARIABLE "REPRISE_STATES_MIB"

bool saving_flags_default(struct saving_options *saving) {
    const char *setting = getenv(STATES_VARIABLE);
    uint64_t mebibytes = DEFAULT_STATES_MIB;
    const bool is_valid = setting == NULL || *setting == '\0' ||
                          flags_parse_number(STATES_VARIABLE, setting, 0, UINT32_MAX, &mebibytes);
    *saving = (struct saving_options){.disk_limit = mebibytes * MIB};
    return is_valid;
}
