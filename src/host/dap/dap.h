/* `reprise replay --dap`: lets an editor drive a session, by the Debug Adapter Protocol. */
#pragma once

#include "host/dap/options.h"

/* Serves standard input and output until the editor leaves. Returns the status to exit with. */
int dap_serve(const struct dap_options *options);
