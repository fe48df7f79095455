/* Waits on file descriptors. */
#pragma once

#include "sources/wait/cause.h"

struct cause descriptor_cause(const struct blocked *blocked, int descriptor);
struct cause file_lock_cause(const struct blocked *blocked);
struct cause open_cause(const struct blocked *blocked);

/* The end that holds up a copy between two descriptors. */
struct cause transfer_cause(const struct blocked *blocked, int from, int to);

/* A wait on several is of their kind if they have only one. A wait on none is a sleep. */
struct cause poll_cause(const struct blocked *blocked);
struct cause select_cause(const struct blocked *blocked);
struct cause epoll_cause(const struct blocked *blocked);
