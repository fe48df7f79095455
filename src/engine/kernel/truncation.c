/* Truncating a file, or punching a hole in it, takes pages away from its mappings. The engine looks
 * for a fault only at the first touch of a page, so it must take these for untouched again. */
#include <fcntl.h>
#include <sys/stat.h>

#include "engine/journal/shared.h"
#include "engine/kernel/calls.h"
#include "engine/runtime/models.h"
#include "engine/space/space.h"
#include "engine/support/lock.h"

/* `how` is stat or fstat. */
static uint64_t inode_of(long how, long file)
{
    struct stat status = { 0 };
    if (has_model_part(LEDGER_MODEL_FAULTS))
        sys(how, file, &status);
    return status.st_ino;
}

uint64_t truncation_inode_of(int descriptor)
{
    return inode_of(SYS_fstat, descriptor);
}

/* To forget too much, as for the same number on another device, costs only time. */
static void forget_pages(struct thread *thread, uint64_t inode, uint64_t from, uint64_t to)
{
    if (!inode)
        return;
    ENGINE_LOCKED;
    for (const struct mapping *it = space_from(0); it; it = space_from(it->end)) {
        uint64_t first = larger(align_down(from, PAGE), it->start - it->file_base);
        uint64_t last = smaller(align_up(to, PAGE), it->end - it->file_base);
        if (it->inode == inode && first < last)
            models_forget(thread, it->file_base + first, it->file_base + last, MEMORY_EMPTIED);
    }
}

long call_truncate(struct call *call)
{
    const long *arguments = call->arguments;
    long result = TIMED(call, call_pass(call));
    if (result < 0)
        return result;
    switch (call->number) {
    case SYS_truncate:
    case SYS_ftruncate:
        forget_pages(call->thread,
                     inode_of(call->number == SYS_truncate ? SYS_stat : SYS_fstat, arguments[0]),
                     arguments[1], INT64_MAX);
        break;
    case SYS_fallocate: {
        bool shifts = arguments[1] & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE);
        forget_pages(call->thread, inode_of(SYS_fstat, arguments[0]), arguments[2],
                     shifts ? INT64_MAX : arguments[2] + arguments[3]);
        break;
    }
    default: /* it has opened the file */
        forget_pages(call->thread, inode_of(SYS_fstat, result), 0, INT64_MAX);
    }
    return result;
}
