#include "engine/runtime/random.h"

#include "engine/support/sys.h"
#include "engine/support/text.h"

/* SplitMix64. */
uint64_t random_next(struct process *process)
{
    uint64_t value = __atomic_add_fetch(&process->random_state, GOLDEN_RATIO, __ATOMIC_RELAXED);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

void random_fill(struct process *process, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t value = random_next(process);
        memcpy((char *)bytes + done, &value, smaller(size - done, sizeof(value)));
    }
}

void random_replace_register(struct thread *thread, enum reg reg, size_t size)
{
    random_fill(thread->process, &thread->guest.r[reg], size);
    thread->guest.flags |= FLAG_CARRY; /* it never runs dry */
}
