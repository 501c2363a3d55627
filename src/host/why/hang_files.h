/* Who has the other end of a pipe or a pair of sockets, and who has locked a file. It follows descriptors
 * through the walk of hang_words.c. Files are told apart by the paths that they were opened by. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/why/hang_waits.h"

struct hang_files;

/* NULL if no thread waits on a descriptor. */
struct hang_files *hang_files_open(struct hang *hang);

/* Gives those that do their names and holds. */
void hang_files_close(struct hang_files *files);

bool hang_files_want(const struct event_record *event);
void hang_files_meet_turn(struct hang_files *files, const struct turn *turn);
void hang_files_before(struct hang_files *files, struct walk *walk, const struct event_record *event,
                       struct deed deed);
void hang_files_after(struct hang_files *files, struct walk *walk, const struct event_record *event);
