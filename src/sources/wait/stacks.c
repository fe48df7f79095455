#include "sources/wait/stacks.h"

#include "symbols/binary.h"
#include "unwind/unwind.h"

#include <fnmatch.h>

enum {
    INNER_FRAMES = 8, /* in which the waiting routine is looked for */
#ifdef __x86_64__
    IS_X86 = true,
#else
    IS_X86 = false,
#endif
};

/* Patterns for symbols, which are not demangled. The innermost match decides, but see below. */
static const struct {
    const char *pattern;
    enum routine routine;
} routines[] = {
    { "*pthread_mutex_*lock*", ROUTINE_MUTEX },
    { "mtx_*lock", ROUTINE_MUTEX },
    { "*pthread_rwlock_*lock*", ROUTINE_RWLOCK },
    { "*pthread_cond_*wait*", ROUTINE_CONDITION },
    { "cnd_*wait", ROUTINE_CONDITION },
    { "sem_*wait*", ROUTINE_SEMAPHORE },
    { "__new_sem_wait*", ROUTINE_SEMAPHORE },
    { "*pthread_barrier_wait*", ROUTINE_BARRIER },
    { "*pthread_*join*", ROUTINE_JOIN },
    { "thrd_join", ROUTINE_JOIN },
    { "PyThread_acquire_lock*", ROUTINE_PYTHON_LOCK },
    { "_PyMutex_Lock*", ROUTINE_PYTHON_LOCK },
    /* Rust, parking_lot, Abseil, libstdc++'s futures and atomics, Go and OpenMP. */
    { "_[RZ]*Mutex*lock_contended*", ROUTINE_FOREIGN_MUTEX },
    { "_[RZ]*Mutex*[lL]ock_slow*", ROUTINE_FOREIGN_MUTEX },
    { "_[RZ]*RwLock*_contended*", ROUTINE_FOREIGN_RWLOCK },
    { "_[RZ]*RwLock*_slow*", ROUTINE_FOREIGN_RWLOCK },
    { "_[RZ]*Cond[vV]ar*[wW]ait*", ROUTINE_FOREIGN_CONDITION },
    { "_[RZ]*3std*[0-9]park*", ROUTINE_FOREIGN_CONDITION },
    { "_Z*__atomic_futex_unsigned*", ROUTINE_FOREIGN_CONDITION },
    { "_Z*__atomic_wait*", ROUTINE_FOREIGN_CONDITION },
    { "runtime.note*sleep*", ROUTINE_FOREIGN_CONDITION },
    { "runtime.lock2", ROUTINE_FOREIGN_MUTEX },
    { "GOMP_critical*", ROUTINE_FOREIGN_MUTEX },
    { "omp_set_*lock*", ROUTINE_FOREIGN_MUTEX },
    { "GOMP_barrier*", ROUTINE_FOREIGN_BARRIER },
    { "gomp_*barrier_wait*", ROUTINE_FOREIGN_BARRIER },
};

struct sighting {
    uint64_t pc;
    struct location location;
};

struct stacks {
    struct store *store;
    struct tracker *tracker;
    struct unwinder *unwinder;
    GArray *frames;
    GHashTable *known; /* struct walked, by the stack as it was unwound */

    /* Of the walk at hand. */
    struct tracked_process *process;
    pid_t tid;
    struct sighting first[4 * INNER_FRAMES];
    unsigned first_count;
    bool has_left_copy;
    struct proc_window window;
};

struct stacks *stacks_create(struct store *store, struct tracker *tracker)
{
    struct stacks *stacks = g_new(struct stacks, 1);
    *stacks = (struct stacks){ store, tracker, unwinder_create(),
                               g_array_new(false, false, sizeof(struct stack_frame)),
                               g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
    if (!stacks)
        return;
    unwinder_destroy(stacks->unwinder);
    g_array_unref(stacks->frames);
    g_hash_table_unref(stacks->known);
    g_free(stacks);
}

static bool locate(void *context, uint64_t pc, struct stack_frame *frame, struct binary **binary)
{
    struct stacks *stacks = context;
    struct location location;
    bool is_code = tracker_locate(stacks->tracker, stacks->process, pc, &location);
    *frame = (struct stack_frame){ location.module, location.address };
    *binary = location.binary;
    if (is_code && stacks->first_count < G_N_ELEMENTS(stacks->first))
        stacks->first[stacks->first_count++] = (struct sighting){ pc, location };
    return is_code;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    struct stacks *stacks = context;
    stacks->has_left_copy = true;
    return proc_window_read(&stacks->window, address, bytes, size);
}

static const struct sighting *sighting_of(const struct stacks *stacks, guint index)
{
    struct stack_frame frame = g_array_index(stacks->frames, struct stack_frame, index);
    for (const struct sighting *it = stacks->first; it < stacks->first + stacks->first_count;
         it++) {
        if (it->location.module == frame.module && it->location.address == frame.address)
            return it;
    }
    return NULL;
}

/* The target of the x86-64 call that ends at `end`, if that is direct or through the GOT, and past
 * any PLT stub; otherwise 0. */
static uint64_t call_target(struct stacks *stacks, uint64_t end)
{
    uint8_t code[16];
    int32_t distance;
    uint64_t target = 0;
    if (!IS_X86 || proc_read_memory(stacks->tid, end - 6, code, 6) != 6)
        return 0;
    memcpy(&distance, code + 2, sizeof(distance));
    uint64_t slot = end + distance;
    if (code[1] == 0xe8) {
        size_t size = proc_read_memory(stacks->tid, slot, code, sizeof(code));
        size_t at = size == sizeof(code) && !memcmp(code, "\xf3\x0f\x1e\xfa", 4) ? 4 : 0;
        at += code[at] == 0xf2;
        if (size < sizeof(code) || memcmp(code + at, "\xff\x25", 2) != 0)
            return slot;
        memcpy(&distance, code + at + 2, sizeof(distance));
        slot += at + 6 + distance;
    } else if (memcmp(code, "\xff\x15", 2) != 0) {
        return 0;
    }
    proc_read_memory(stacks->tid, slot, &target, sizeof(target));
    return target;
}

static struct function_range function_at(struct location location)
{
    struct function_range function;
    if (!location.binary || !binary_find_function(location.binary, location.address, &function))
        return (struct function_range){ 0 };
    return function;
}

/* pthread_join and sem_wait end in a jump to a function that a stripped libc does not name. The
 * call into the library still tells which it was, so that gets its frame back. */
static void restore_tail_call(struct stacks *stacks)
{
    const struct sighting *inner = sighting_of(stacks, 0), *outer = NULL;
    guint index = 1;
    for (; inner && index < MIN(stacks->frames->len, INNER_FRAMES); index++, inner = outer) {
        outer = sighting_of(stacks, index);
        if (!outer || outer->location.module != inner->location.module)
            break;
    }
    struct location entry;
    if (!inner || !outer || inner == outer ||
        !tracker_locate(stacks->tracker, stacks->process, call_target(stacks, outer->pc + 1),
                        &entry) ||
        entry.module != inner->location.module || !function_at(entry).symbol ||
        function_at(entry).start == function_at(inner->location).start)
        return;
    g_array_insert_vals(stacks->frames, index, &(struct stack_frame){ entry.module, entry.address },
                        1);
    stacks->first_count = MIN(stacks->first_count + 1, G_N_ELEMENTS(stacks->first));
    stacks->first[stacks->first_count - 1] = (struct sighting){ .location = entry };
}

static enum routine routine_named(const char *symbol)
{
    for (size_t i = 0; symbol && i < G_N_ELEMENTS(routines); i++) {
        if (!fnmatch(routines[i].pattern, symbol, 0))
            return routines[i].routine;
    }
    return ROUTINE_UNKNOWN;
}

/* Python builds its locks on semaphores. */
static enum routine find_routine(const struct stacks *stacks)
{
    enum routine found = ROUTINE_UNKNOWN;
    for (guint i = 0; i < MIN(stacks->frames->len, INNER_FRAMES); i++) {
        const struct sighting *it = sighting_of(stacks, i);
        enum routine routine =
            it ? routine_named(function_at(it->location).symbol) : ROUTINE_UNKNOWN;
        if (!found || (found == ROUTINE_SEMAPHORE && routine == ROUTINE_PYTHON_LOCK))
            found = routine;
    }
    return found;
}

static uint32_t store_frames(const struct stacks *stacks, bool is_cut)
{
    return store_stack(stacks->store, (const struct stack_frame *)stacks->frames->data,
                       stacks->frames->len, is_cut);
}

struct walked stacks_walk(struct stacks *stacks, struct tracked_process *process, pid_t tid,
                          const struct glimpse *glimpse)
{
    stacks->process = process;
    stacks->tid = tid;
    stacks->first_count = 0;
    stacks->has_left_copy = false;
    proc_window_reset(&stacks->window, tid);
    g_array_set_size(stacks->frames, 0);
    struct registers registers = glimpse_registers(glimpse);
    struct unwind_target target = {
        locate,      glimpse->stack, glimpse->registers[GLIMPSE_SP], glimpse->stack_size,
        read_memory, stacks
    };
    bool is_cut = unwind(stacks->unwinder, &target, &registers, stacks->frames) != STACK_WHOLE;
    void *key = GUINT_TO_POINTER(store_frames(stacks, is_cut));
    const struct walked *known = g_hash_table_lookup(stacks->known, key);
    if (!known) {
        restore_tail_call(stacks);
        struct walked walked = { store_frames(stacks, is_cut), is_cut, find_routine(stacks) };
        known = g_memdup2(&walked, sizeof(walked));
        g_hash_table_insert(stacks->known, key, (void *)known);
    }
    return (struct walked){ known->stack, known->is_cut, known->routine, stacks->has_left_copy };
}
