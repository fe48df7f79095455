#include "engine/translator/frames.h"

#include "engine/journal/shared.h"
#include "engine/translator/emit.h"
#include "engine/translator/lookup.h"

/* A landing starts with a nop whose displacement is the low half of the guest's return address. */
struct mark {
    uint8_t opcode[3];
    uint32_t return_address;
} __attribute__((packed));

uint8_t *frames_cleared, *frames_hook;

void frames_init(void)
{
    if (!has_model_part(LEDGER_MODEL_OBJECTS))
        return;
    /* Below 2 GiB, so that one instruction can store its address. */
    struct arena *low = arena_near(lookup_tables - GIB, lookup_tables - GIB);
    if (!predict_returns || !fits_int32((int64_t)low->stray_landing)) {
        ledger_observe(LEDGER_SAW_NO_FRAMES);
        return;
    }
    frames_cleared = low->stray_landing;
    frames_hook = arena_new_exit(low, EXIT_FRAME_RETURN)->stub;
}

void frames_emit_mark(uintptr_t return_address)
{
    if (!frames_hook)
        return;
    EMIT(0x0f, 0x1f, 0x80);
    emit32(return_address);
}

void frames_emit_clear(void)
{
    if (!frames_hook)
        return;
    struct address twin = TWIN_OF_TOP;
    twin.displacement = -8;
    emit_memory(WIDE | OP_STORE_IMMEDIATE, 0, twin);
    emit32((uintptr_t)frames_cleared);
}

bool frames_expects(uintptr_t twin, uintptr_t return_address)
{
    return twin == (uintptr_t)frames_hook ||
           (arena_holding(twin) &&
            ((const struct mark *)twin)->return_address == (uint32_t)return_address);
}
