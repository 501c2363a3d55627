/* The child that takes a snapshot counts in what the kernel says that the program's children have used. That
 * is lost in the noise once there has been a real child, and until then it is hidden. */
#pragma once

/* Called before the runtime waits for a child of its own, and after the program has waited for one. */
void child_usage_note_own_child(void);
void child_usage_note_real_child(void);
