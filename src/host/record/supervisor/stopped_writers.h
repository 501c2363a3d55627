/* A process that is stopped as it writes to the recording's output keeps the output lock. Others would wait
 * for it, and one of them may be the one that is to continue it. So they are told to go on without the lock.
 */
#pragma once

#include "host/record/supervisor/processes.h"

void stopped_writers_review(const struct segments *segments, const struct processes *processes);
