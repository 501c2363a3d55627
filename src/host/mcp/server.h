/* A Model Context Protocol server on standard input and output, by which a coding agent asks about traces.
 * Messages are JSON-RPC, one to a line. No message ends it; the end of its input does, once every call has
 * been answered. */
#pragma once

#include <stdbool.h>

/* Returns the status to exit with. */
int mcp_serve(bool may_run_programs);
