/* What is left to do of a system call that a stop has cut short. */
#pragma once

#include "procfs/tree.h"

#include <sys/socket.h>
#include <sys/uio.h>

struct remainder {
    uint64_t arguments[6];
    /* A call that takes a vector needs a new one, in the thread's memory. */
    size_t part_count;
    bool has_message;
    struct msghdr message;
    struct iovec parts[UIO_MAXIOV];
    /* If not 0, the call is sendmmsg, and the vector is the rest of the last message that it has
     * counted. That is to be sent first, and added to the length here. */
    uint64_t length_address;
};

/* The call `number` has returned `done`, which is positive. False if it might have done so anyway.
 * Otherwise the same call with ret->arguments does the rest, and the two results add up. */
bool remainder_find(const struct proc_thread *thread, long number, const uint64_t arguments[6],
                    uint64_t done, struct remainder *ret);
