/* What has been worked out about the present moment: stacks, and the things that the editor knows by number.
 * All of it is dropped when the session moves. */
#pragma once

#include "host/dap/adapter.h"

#define MOST_FRAMES 10000

/* In one response. An editor that knows how many there are asks for them a page at a time. */
#define MOST_CHILDREN 10000

void present_forget(struct adapter *adapter);

/* These return NULL having noted a failure. A stack has at least one frame. */
struct stack *present_stack(struct adapter *adapter, uint32_t tid);

/* The one that `frameId` names. Without that, the stopped thread's first that is not foreign. */
const struct shown_frame *present_frame(struct adapter *adapter, const json_t *arguments);

/* Its first frame that is not foreign, or else its first. */
const struct shown_frame *present_own_frame(const struct stack *stack);

json_int_t present_keep(struct adapter *adapter, struct handle handle);

/* The one that `variablesReference` names. Returns false having noted a failure. */
bool present_handle(const struct adapter *adapter, const json_t *arguments, struct handle *handle);
