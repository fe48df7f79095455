/* Which function holds an address: sized symbols first, then the PLT, labels and unwind entries. */
#include <Zydis/Zydis.h>

#include "symbols/symbol_table.h"

static void name_function(struct binary *binary, const struct range *range, uint64_t address,
                          struct function_range *ret)
{
    const struct symbol *symbol = symbol_best_alias(binary->symbols, range, address, STT_FUNC);
    ret->start = range->start;
    /* The code at an indirect function's symbol only picks the implementation. */
    ret->symbol =
        symbol_spell(binary, symbol->name, symbol->type == STT_GNU_IFUNC ? ".resolver" : "");
}

/* A label has no size, so it reaches only until something else is known to start. */
static bool label_reaches(struct binary *binary, const struct range *label, uint64_t address)
{
    uint64_t unused = 0;
    const struct range *sized = range_table_preceding(&binary->symbols->sized, address, &unused);
    const struct range *frame = range_table_preceding(binary_frames(binary), address, &unused);
    return (!sized || sized->end <= label->start) && (!frame || frame->start <= label->start);
}

static bool decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *ret)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, ret));
}

/* The end of the x86-64 code that runs on from `start`, or `limit`. A long jump may be a call. */
static uint64_t end_of_flow(const struct binary *binary, uint64_t start, uint64_t limit)
{
    const uint8_t *code = binary_bytes(binary, start, limit - start);
    ZydisDecodedInstruction it;
    uint64_t at = start;
    for (uint64_t reached = start; code && at <= reached && at < limit;) {
        if (!decode(code + (at - start), limit - at, &it))
            break;
        at += it.length;
        bool is_jump = it.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
        if (!is_jump && it.meta.category != ZYDIS_CATEGORY_RET)
            reached = MAX(reached, at);
        if ((it.meta.category == ZYDIS_CATEGORY_COND_BR ||
             (is_jump && it.meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT)) &&
            it.raw.imm[0].value.s > 0 && at + it.raw.imm[0].value.s < limit)
            reached = MAX(reached, at + it.raw.imm[0].value.s);
    }
    return code ? at : limit;
}

bool binary_find_function(struct binary *binary, uint64_t address, struct function_range *ret)
{
    const struct symbol_table *symbols = binary_symbols(binary);
    *ret = (struct function_range){ .start = address, .end = UINT64_MAX };
    const struct range *sized = range_table_find(&symbols->sized, address, &ret->end);
    if (sized) {
        name_function(binary, sized, address, ret);
        return true;
    }
    if (binary_find_stub(binary, address, ret))
        return true;
    const struct range *frame = range_table_find(binary_frames(binary), address, &ret->end);
    const struct range *label = range_table_find(&symbols->sizeless, address, &ret->end);
    if (label && label_reaches(binary, label, address)) {
        /* Strip has removed the labels that would have ended this one. */
        bool is_open = symbols->has_exports_only && !frame && binary_is_x86_64(binary);
        uint64_t end = is_open ? end_of_flow(binary, label->start, ret->end) : ret->end;
        if (address >= end)
            return false;
        ret->end = end;
        name_function(binary, label, address, ret);
        return true;
    }
    if (frame)
        ret->start = frame->start;
    return frame != NULL;
}

bool binary_function_returns(struct binary *binary, uint64_t address)
{
    struct function_range function;
    if (!binary_is_x86_64(binary) || !binary_find_function(binary, address, &function))
        return false;
    uint64_t size = function.end - function.start;
    const uint8_t *code = binary_bytes(binary, function.start, size);
    ZydisDecodedInstruction it;
    for (uint64_t at = 0; code && decode(code + at, size - at, &it); at += it.length) {
        if (it.meta.category == ZYDIS_CATEGORY_RET)
            return true;
    }
    return false;
}
