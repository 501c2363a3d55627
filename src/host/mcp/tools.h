/* The tools that the server offers. Each is a command of Reprise's, with its flags as parameters, so that an
 * agent gets the answers that a person does. */
#pragma once

#include "host/base/directory.h"
#include "host/base/json.h"
#include "host/mcp/catalog.h"

/* A call whose arguments have been checked. */
struct tool_call {
    struct name_list words; /* the command line, after `reprise` */
    enum tool_output output;
    bool runs_program;
    uint64_t first_row;
    uint64_t row_count;
    char *directory;  /* to run in, or NULL */
    uint64_t seconds; /* after which a recorded program is told to end, or 0 */
};

/* The descriptor on which a recording gives its trace's path, and a question its progress. */
#define SIDE_DESCRIPTOR 3

json_t *tools_list(bool may_run_programs);

enum tool_verdict { TOOL_IS_READY, TOOL_IS_UNKNOWN, TOOL_HAS_BAD_ARGUMENTS };

/* Notes a failure unless it is ready. The caller frees the call either way. */
enum tool_verdict tools_prepare(const char *name, json_t *arguments, bool may_run_programs,
                                struct tool_call *call);
void tool_call_free(struct tool_call *call);
