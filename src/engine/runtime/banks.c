/* One mapping holds a bank, from low to high: models, slab, GS area and window. */
#include "engine/runtime/banks.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/model/model.h"
#include "engine/runtime/calls.h"
#include "engine/runtime/models.h"
#include "engine/runtime/regions.h"
#include "engine/support/failure.h"
#include "engine/support/lock.h"
#include "engine/support/memory.h"
#include "engine/support/text.h"

enum {
    BANK_BUCKETS = 1024,
    READ_WRITE = PROT_READ | PROT_WRITE,
    ANONYMOUS = MAP_ANONYMOUS | MAP_NORESERVE
};

#define UNCOUNTED LEDGER_NONE /* as a region */

static struct bank *spare_banks;

static size_t bank_size(void)
{
    return model_size + slab_size + GS_AREA_SIZE + (predict_returns ? WINDOW_SIZE : 0);
}

static uint64_t *slab_of(const struct bank *bank)
{
    return (uint64_t *)((char *)bank->area - slab_size);
}

static struct model_memory *start_of(const struct bank *bank)
{
    return (struct model_memory *)((char *)slab_of(bank) - model_size);
}

static void require(bool mapped)
{
    if (!mapped)
        engine_fail("the engine has no room for the counts of a thread or region",
                    "raise the limits (ulimit -v, vm.max_map_count), or use fewer regions", ENOMEM);
}

static bool map_slab(struct bank *bank, struct process *process)
{
    bank->stretch = LEDGER_NONE;
    bank->slab_offset = ledger_claim(slab_size);
    if (sys_failed(sys(SYS_mmap, slab_of(bank), slab_size, READ_WRITE, MAP_SHARED | MAP_FIXED,
                       process_ledger(process), bank->slab_offset)))
        return false;
    sys(SYS_madvise, slab_of(bank), slab_size, MADV_DONTDUMP);
    return true;
}

bool bank_map(struct bank *bank, struct process *process, size_t extra)
{
    char *memory = memory_try_map(0, bank_size() + extra, READ_WRITE);
    if (!memory)
        return false;
    sys(SYS_madvise, memory, bank_size() + extra, MADV_DONTDUMP);
    sys(SYS_madvise, memory, bank_size() + extra, MADV_NOHUGEPAGE);
    *bank = (struct bank){ (struct gs_area *)(memory + model_size + slab_size), LEDGER_NONE };
    if (!process || map_slab(bank, process))
        return true;
    bank_unmap(*bank, extra);
    return false;
}

uintptr_t bank_end(const struct bank *bank)
{
    return (uintptr_t)start_of(bank) + bank_size();
}

void bank_unmap(struct bank bank, size_t extra)
{
    memory_unmap(start_of(&bank), bank_size() + extra);
}

static void guard_branch_log(const struct bank *bank)
{
    if (models_branches)
        sys(SYS_mprotect, start_of(bank)->guard, PAGE, PROT_NONE);
}

static void renew_models(struct thread *thread)
{
    enum {
        LONG_LIVED = 8
    }; /* clearing huge pages would cost a short thread too much */
    static unsigned made;
    struct model_memory *memory = start_of(&thread->own_bank);
    thread->models_are_shared = false;
    if (!model_size)
        return;
    require(!sys_failed(
        sys(SYS_mmap, memory, model_size, READ_WRITE, ANONYMOUS | MAP_PRIVATE | MAP_FIXED, -1, 0)));
    bool large = models_memory() && made++ < LONG_LIVED;
    sys(SYS_madvise, memory, model_size, large ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    thread->own_bank.area->models = thread->models = models_create(memory);
    thread->models->slab = slab_of(&thread->own_bank);
    guard_branch_log(&thread->own_bank);
}

static bool is_zero(const uint64_t *words, size_t size)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < size / sizeof(*words); i++)
        seen |= words[i];
    return !seen;
}

/* Only shared memory can be mapped twice, but it seldom gets huge pages: so this waits till now. */
static void make_models_shared(struct thread *thread)
{
    char *own = (char *)start_of(&thread->own_bank);
    memory_expect(model_size);
    long shared = sys(SYS_mmap, 0, model_size, READ_WRITE, ANONYMOUS | MAP_SHARED, -1, 0);
    require(!sys_failed(shared));
    for (size_t at = 0; at < model_size; at += PAGE) {
        if (at != offsetof(struct model_memory, guard) && !is_zero((uint64_t *)(own + at), PAGE))
            memcpy((char *)shared + at, own + at, PAGE);
    }
    require(!sys_failed(
        sys(SYS_mremap, shared, model_size, model_size, MREMAP_MAYMOVE | MREMAP_FIXED, own)));
    guard_branch_log(&thread->own_bank);
    thread->models_are_shared = true;
}

static struct bank **bucket_of(const struct thread *thread, uint32_t region)
{
    return &thread->bank_buckets[region % BANK_BUCKETS];
}

static struct bank *find_bank(struct thread *thread, uint32_t region)
{
    if (!region)
        return &thread->own_bank;
    struct bank *bank = thread->bank_buckets ? *bucket_of(thread, region) : NULL;
    while (bank && bank->region != region)
        bank = bank->next_in_bucket;
    return bank;
}

/* All of a thread's banks reach the same models, so code outside the scope warms them. */
static struct bank *add_bank(struct thread *thread, uint32_t region)
{
    struct bank *bank = spare_banks ? spare_banks : memory_allocate(sizeof(*bank));
    spare_banks = bank->next;
    require(bank_map(bank, region == UNCOUNTED ? NULL : thread->process, 0));
    bank->region = region;
    bank->next = thread->own_bank.next;
    thread->own_bank.next = bank;
    if (!thread->bank_buckets)
        thread->bank_buckets = memory_allocate(BANK_BUCKETS * sizeof(void *));
    bank->next_in_bucket = *bucket_of(thread, region);
    *bucket_of(thread, region) = bank;
    *bank->area = *thread->own_bank.area;
    if (model_size && !thread->models_are_shared)
        make_models_shared(thread);
    if (model_size)
        require(!sys_failed(sys(SYS_mremap, start_of(&thread->own_bank), 0, model_size,
                                MREMAP_MAYMOVE | MREMAP_FIXED, start_of(bank))));
    guard_branch_log(bank);
    return bank;
}

static void open_stretch(struct thread *thread, struct bank *bank)
{
    struct ledger_stretch stretch = {
        .process = thread->process->serial,
        .thread = thread->serial,
        .tid = (int32_t)sys(SYS_gettid),
        .phase = thread->phase,
        .region = bank->region,
        .slab_offset = bank->slab_offset,
    };
    sys(SYS_prctl, PR_GET_NAME, thread->name);
    memcpy(stretch.name, thread->name, sizeof(stretch.name));
    bank->stretch = journal_stretch(&stretch);
}

void banks_open(struct thread *thread, enum ledger_phase phase)
{
    if (thread->serial == LEDGER_NONE)
        thread->serial = ledger->thread_count++;
    if (thread->models)
        thread->models->thread_serial = thread->serial;
    thread->phase = phase;
    for (struct bank *bank = &thread->own_bank; bank; bank = bank->next) {
        if (bank->region != UNCOUNTED)
            open_stretch(thread, bank);
    }
}

void banks_close(struct thread *thread)
{
    for (struct bank *bank = &thread->own_bank; bank; bank = bank->next) {
        if (bank->stretch != LEDGER_NONE)
            journal_tally(bank->stretch, &(struct slab){ slab_of(bank), bank->slab_offset,
                                                         thread->process->ledger_descriptor });
        bank->stretch = LEDGER_NONE;
    }
}

void banks_renew(struct thread *thread, enum ledger_phase phase, const char *mark)
{
    models_settle(thread);
    calls_suspend(thread);
    engine_lock();
    banks_close(thread);
    if (mark)
        journal_mark(thread->serial, mark);
    banks_open(thread, phase);
    engine_unlock();
    calls_resume(thread);
}

void banks_drop_others(struct thread *thread)
{
    for (struct bank *bank; (bank = thread->own_bank.next);) {
        thread->own_bank.next = bank->next;
        *bucket_of(thread, bank->region) = NULL;
        bank_unmap(*bank, 0);
        bank->next = spare_banks;
        spare_banks = bank;
    }
}

void banks_reset(struct thread *thread)
{
    banks_drop_others(thread);
    thread->area = thread->own_bank.area;
    renew_models(thread);
}

static void move_to(struct thread *thread, const struct bank *bank)
{
    bank->area->flags_rax = thread->area->flags_rax; /* the check for leaving holds the flags */
    bank->area->calls = thread->area->calls;
    bank->area->guest = thread->area->guest;
    thread->area = bank->area;
    if (thread->models)
        thread->models->slab = slab_of(bank);
    cpu_set_gs_base(area_base(bank->area));
}

void banks_survive_fork(struct thread *thread)
{
    move_to(thread, &thread->own_bank);
    banks_reset(thread);
    thread->serial = LEDGER_NONE;
    require(map_slab(&thread->own_bank, thread->process));
}

void banks_select(struct thread *thread)
{
    uint32_t region = thread_is_counting(thread) ? regions_current(thread) : UNCOUNTED;
    struct bank *bank = find_bank(thread, region);
    if (!bank) {
        ENGINE_LOCKED;
        bank = add_bank(thread, region);
        if (region != UNCOUNTED)
            open_stretch(thread, bank);
    }
    models_settle(thread);
    calls_note_counting(thread);
    move_to(thread, bank);
}
