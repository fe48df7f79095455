/* The outer frames of a stack that is deeper than the kernel's copy of it.
 *
 * By the time a sample is read its thread has run on, so its memory proves nothing: it may have
 * returned and come back by other calls. But every call writes its return address. A watchpoint on
 * one frame's return address is an anchor. While that is untouched, all samples that have the frame
 * are of one and the same call, and so is whatever was read from the thread between two of them. */
#pragma once

#include "unwind/unwind.h"

#include <sys/types.h>

/* A walk that has left its copy, with the return slot of each of its frames. */
struct deep_walk {
    pid_t tid;
    uint64_t time_ns; /* of the sample, on CLOCK_MONOTONIC */
    const struct unwind_target *target;
    const struct registers *registers;
};

struct anchors;

struct anchors *anchors_create(struct unwinder *unwinder);
void anchors_destroy(struct anchors *anchors); /* accepts NULL */

/* `frames` ends with those of the walk. Adds the rest, if they are known for certain. */
bool anchors_complete(struct anchors *anchors, const struct deep_walk *walk, GArray *frames);
