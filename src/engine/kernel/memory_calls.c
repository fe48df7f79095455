/* Calls that change the address space. Translations are dropped before their code goes, and the
 * engine's own memory is kept out of the program's reach. */
#include <sys/mman.h>
#include <sys/shm.h>

#include "engine/journal/shared.h"
#include "engine/kernel/calls.h"
#include "engine/model/objects.h"
#include "engine/runtime/allocations.h"
#include "engine/runtime/models.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/lock.h"
#include "engine/support/memory.h"
#include "engine/translator/zone.h"

enum {
    ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC,
    MADV_GUARD_PAGES = 102
};

struct range {
    uintptr_t start, end;
};

/* Empty if the kernel would refuse it. */
static struct range range_of(long address, long length)
{
    uintptr_t start = address, end = start + align_up(length, PAGE);
    return start % PAGE || end < start ? (struct range){ 0 } : (struct range){ start, end };
}

static bool first_engine_part(struct range *range)
{
    return !space_covers(range->start, range->end) &&
           memory_first_overlap(&range->start, &range->end);
}

static bool touches_engine(struct range range)
{
    return first_engine_part(&range);
}

static void prepare_to_replace(struct range range)
{
    if (touches_engine(range))
        engine_fail("the program maps memory at a fixed address that the engine is using",
                    "measure this program with hardware counters", 0);
    /* A program that means to replace its own code stays within what it has mapped. */
    if (!space_covers(range.start, range.end) && space_has_low_code(range.start, range.end))
        engine_fail("the program maps memory at a fixed address where the engine has put its code",
                    "set ASSAY_ENGINE=high-code in the environment", 0);
    zones_discard(range.start, range.end);
}

/* The translator has to read code, and protection keys could forbid that. */
static long readable_if_executable(long protection)
{
    return protection & PROT_EXEC ? protection | PROT_READ : protection;
}

static void note_mapping(const struct call *call, struct caller *callers, uintptr_t start)
{
    const long *arguments = call->arguments;
    bool anonymous = arguments[3] & MAP_ANONYMOUS;
    struct mapping mapping = {
        .start = start,
        .end = start + align_up(arguments[1], PAGE),
        .protection = arguments[2] & ACCESS,
        .shared = arguments[3] & MAP_SHARED,
        .paging = arguments[3] & MAP_HUGETLB                 ? PAGING_ALWAYS_HUGE
                  : anonymous && !(arguments[3] & MAP_STACK) ? PAGING_BY_POLICY
                                                             : PAGING_ALWAYS_SMALL,
        .object = mapping_object(call->thread, callers, arguments, start),
    };
    if (!anonymous && (mapping.inode = truncation_inode_of((int)arguments[4])))
        mapping.file_base = start - arguments[5];
    models_forget(call->thread, mapping.start, mapping.end, MEMORY_MAPPED);
    if ((arguments[2] & PROT_EXEC) && !anonymous)
        mapping.module = module_from_file(process_ledger(call->thread->process), (int)arguments[4],
                                          start, arguments[5]);
    if (mapping.module && mapping.module->kind == LEDGER_MODULE_ANONYMOUS)
        mapping.module = NULL;
    if (mapping.module)
        objects_add_variables(mapping.module);
    space_add(mapping);
}

static void note_unmapped(uintptr_t start, uintptr_t end)
{
    models_forget(thread_current(), start, end, MEMORY_UNMAPPED);
    space_remove(start, end);
}

/* glibc's loader is alone in asking for MAP_DENYWRITE, which the kernel ignores. */
static bool loads_library(const long arguments[static 6])
{
    return (arguments[3] & (MAP_DENYWRITE | MAP_ANONYMOUS)) == MAP_DENYWRITE;
}

static bool is_ours_to_place(const long arguments[static 6])
{
    return !arguments[0] && !(arguments[3] & (MAP_32BIT | MAP_FIXED | MAP_FIXED_NOREPLACE)) &&
           (has_option(LEDGER_REPEATABLE) || loads_library(arguments));
}

/* As a mere hint, the kernel might move the address to suit huge pages. */
static long map_at_chosen_address(struct call *call)
{
    const long *arguments = call->arguments;
    size_t size = align_up(arguments[1], PAGE);
    uintptr_t address =
        loads_library(arguments) ? space_choose_for_code(size, CODE_LIBRARY) : space_choose(size);
    long result =
        address ? TIMED(call, sys(SYS_mmap, address, arguments[1], arguments[2],
                                  arguments[3] | MAP_FIXED_NOREPLACE, arguments[4], arguments[5]))
                : -EEXIST;
    return result == -EEXIST ? call_now(call) : result;
}

long call_mmap(struct call *call)
{
    long *arguments = call->arguments;
    arguments[2] = readable_if_executable(arguments[2]);
    bool replaces = (arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
    struct caller *callers = mapping_callers(call->thread, arguments[3]);
    bool placed = is_ours_to_place(arguments);
    /* MAP_POPULATE can take long. */
    bool unlocked = !replaces && !placed && !has_option(LEDGER_REPEATABLE);
    long result = unlocked ? call_now(call) : 0;
    ENGINE_LOCKED;
    if (replaces)
        prepare_to_replace(range_of(arguments[0], arguments[1]));
    if (!unlocked)
        result = placed ? map_at_chosen_address(call) : call_now(call);
    if (!sys_failed(result))
        note_mapping(call, callers, result);
    return result;
}

static long unmap(struct call *call, struct range range)
{
    zones_discard(range.start, range.end);
    long result = TIMED(call, sys(SYS_munmap, range.start, range.end - range.start));
    if (result == 0)
        note_unmapped(range.start, range.end);
    return result;
}

long call_munmap(struct call *call)
{
    ENGINE_LOCKED;
    struct range range = range_of(call->arguments[0], call->arguments[1]);
    /* Natively, nothing would be where the engine is. */
    for (struct range ours = range; first_engine_part(&ours); ours = range) {
        if (ours.start > range.start)
            unmap(call, (struct range){ range.start, ours.start });
        range.start = ours.end;
        if (range.start == range.end)
            return 0;
    }
    return unmap(call, range);
}

long call_mprotect(struct call *call)
{
    ENGINE_LOCKED;
    struct range range = range_of(call->arguments[0], call->arguments[1]);
    int protection = (int)(call->arguments[2] = readable_if_executable(call->arguments[2]));
    if (touches_engine(range))
        return -ENOMEM;
    const struct mapping *first = space_find(range.start);
    if (first && (protection & PROT_GROWSDOWN))
        range.start = first->start;
    zones_unguard(range.start, range.end);
    long result = call_now(call);
    if (result == -ENOMEM) { /* the kernel has changed all that comes before the first hole */
        uintptr_t end = range.start;
        for (const struct mapping *part; end < range.end && (part = space_find(end));)
            end = part->end;
        range.end = end < range.end ? end : range.start;
    } else if (result < 0) {
        return result;
    }
    zones_reprotect(range.start, range.end, protection);
    space_protect(range.start, range.end, protection);
    return result;
}

static long remap(struct call *call)
{
    long *arguments = call->arguments;
    if (!has_option(LEDGER_REPEATABLE) || arguments[3] != MREMAP_MAYMOVE)
        return call_now(call);
    long result = TIMED(call, sys(SYS_mremap, arguments[0], arguments[1], arguments[2], 0));
    if (result != -ENOMEM)
        return result;
    arguments[4] = (long)space_choose(align_up(arguments[2], PAGE));
    arguments[3] |= arguments[4] ? MREMAP_FIXED : 0;
    return call_now(call);
}

long call_mremap(struct call *call)
{
    ENGINE_LOCKED;
    const long *arguments = call->arguments;
    struct range old = range_of(arguments[0], arguments[1]);
    if (touches_engine(old))
        return -EFAULT;
    if (arguments[3] & MREMAP_FIXED)
        prepare_to_replace(range_of(arguments[4], arguments[2]));
    zones_discard(old.start, old.end);
    const struct mapping *source = space_find(arguments[0]);
    struct mapping moved = source ? *source : (struct mapping){ .protection = PROT_READ };
    long result = remap(call);
    if (sys_failed(result))
        return result;
    moved.file_base += moved.inode ? result - arguments[0] : 0;
    moved.start = result;
    moved.end = result + align_up(arguments[2], PAGE);
    if (moved.start != old.start) {
        models_forget(call->thread, moved.start, moved.end, MEMORY_MAPPED);
        pages_carry_over(old.start, moved.start,
                         smaller(old.end - old.start, moved.end - moved.start));
    }
    uintptr_t gone = moved.start == old.start ? smaller(moved.end, old.end) : old.start;
    if (!(arguments[3] & MREMAP_DONTUNMAP))
        note_unmapped(gone, old.end);
    if (moved.module && result != arguments[0])
        moved.module = module_moved(moved.module, result - arguments[0]);
    space_add(moved);
    return result;
}

long call_madvise(struct call *call)
{
    switch (call->arguments[2]) {
    case MADV_DONTNEED:
    case MADV_DONTNEED_LOCKED:
    case MADV_FREE:
    case MADV_REMOVE:
    case MADV_WIPEONFORK:
    case MADV_DONTFORK:
    case MADV_GUARD_PAGES: {
        ENGINE_LOCKED;
        struct range range = range_of(call->arguments[0], call->arguments[1]);
        if (touches_engine(range))
            return -ENOMEM;
        zones_distrust(range.start, range.end);
        if (call->arguments[2] == MADV_DONTNEED || call->arguments[2] == MADV_REMOVE)
            models_forget(call->thread, range.start, range.end, MEMORY_EMPTIED);
        break;
    }
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE: {
        ENGINE_LOCKED;
        struct range range = range_of(call->arguments[0], call->arguments[1]);
        space_advise(range.start, range.end,
                     call->arguments[2] == MADV_HUGEPAGE ? PAGING_ADVISED_HUGE
                                                         : PAGING_ADVISED_SMALL);
        break;
    }
    default:
        break;
    }
    return TIMED(call, call_pass(call));
}

long call_brk(struct call *call)
{
    static uintptr_t known_end;
    ENGINE_LOCKED;
    if (!known_end)
        known_end = align_up(sys(SYS_brk, 0), PAGE);
    long result = call_now(call);
    uintptr_t end = align_up(result, PAGE);
    if (end > known_end) {
        space_add((struct mapping){ known_end, end, .protection = PROT_READ | PROT_WRITE,
                                    .object = heap_object() });
    } else if (end < known_end) {
        zones_discard(end, known_end);
        note_unmapped(end, known_end);
    }
    known_end = end;
    return result;
}

long call_shmat(struct call *call)
{
    ENGINE_LOCKED;
    long *arguments = call->arguments;
    struct shmid_ds segment = { 0 };
    sys(SYS_shmctl, arguments[0], IPC_STAT, &segment);
    size_t size = align_up(segment.shm_segsz, PAGE);
    if (arguments[2] & SHM_REMAP)
        prepare_to_replace(range_of((long)align_down(arguments[1], PAGE), (long)size));
    else if (!arguments[1] && size)
        arguments[1] = (long)space_choose(size);
    long result = call_now(call);
    int protection = PROT_READ | (arguments[2] & SHM_RDONLY ? 0 : PROT_WRITE) |
                     (arguments[2] & SHM_EXEC ? PROT_EXEC : 0);
    if (!sys_failed(result) && size)
        space_add((struct mapping){ result, result + size, NULL, protection, .shared = true });
    return result;
}

long call_shmdt(struct call *call)
{
    ENGINE_LOCKED;
    const struct mapping *mapping = space_find(call->arguments[0]);
    long result = call_now(call);
    if (result == 0 && mapping) {
        zones_discard(mapping->start, mapping->end);
        note_unmapped(mapping->start, mapping->end);
    }
    return result;
}

/* Without this, the kernel would fill every window. */
long call_mlockall(struct call *call)
{
    if (call->arguments[0] & (MCL_CURRENT | MCL_FUTURE))
        call->arguments[0] |= MCL_ONFAULT;
    return call_pass(call);
}

static long change_limit(struct rlimit *limit, struct rlimit wanted)
{
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    if (wanted.rlim_max > limit->rlim_max && sys(SYS_geteuid) != 0)
        return -EPERM;
    ENGINE_LOCKED;
    *limit = wanted;
    memory_apply_limits(true);
    return 0;
}

long call_limit(struct call *call)
{
    const long *arguments = call->arguments;
    bool general = call->number == SYS_prlimit64;
    struct rlimit *limit = memory_guest_limit((int)arguments[general ? 1 : 0]);
    if (!limit || (general && (int)arguments[0] && (int)arguments[0] != sys(SYS_getpid)))
        return call_pass(call);
    uintptr_t source = general ? arguments[2] : call->number == SYS_setrlimit ? arguments[1] : 0;
    uintptr_t target = general ? arguments[3] : call->number == SYS_getrlimit ? arguments[1] : 0;
    struct rlimit old = *limit, wanted;
    if ((!general && !arguments[1]) || (source && !guest_read(&wanted, source, sizeof(wanted))))
        return -EFAULT;
    long result = source ? change_limit(limit, wanted) : 0;
    return result == 0 && target && !guest_write(target, &old, sizeof(old)) ? -EFAULT : result;
}
