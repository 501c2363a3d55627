/* The user's directory of traces. What their traces share, such as copies of mapped files, lies in it too. */
#pragma once

/* Returns NULL if the environment names none. The caller frees it. */
char *home_directory(void);
