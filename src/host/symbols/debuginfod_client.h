/* Fetches files from the servers in DEBUGINFOD_URLS, through elfutils' client and its cache. The client is
 * loaded only then, since it brings in libcurl and all that that needs. */
#pragma once

/* The path of a copy of the debug file, or of `source` if that is not NULL. It is the caller's to free. NULL
 * if there is none. */
char *debuginfod_client_fetch(const char *build_id, const char *source);
