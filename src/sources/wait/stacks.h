/* The stacks of blocked threads, whose memory holds still, and the routines that they wait in. */
#pragma once

#include "sources/wait/cause.h"

struct stacks;

struct stacks *stacks_create(struct store *store, struct tracker *tracker);
void stacks_destroy(struct stacks *stacks); /* accepts NULL */

struct walked {
    uint32_t stack;
    bool is_cut;
    enum routine routine;
    bool has_left_copy; /* then it holds only if the thread has not run since its glimpse */
};

struct walked stacks_walk(struct stacks *stacks, struct tracked_process *process, pid_t tid,
                          const struct glimpse *glimpse);
