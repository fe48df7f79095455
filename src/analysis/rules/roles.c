#include "analysis/rules/roles.h"

#include "isa/loops.h"
#include "symbols/binary.h"

#include <math.h>

enum {
    INSTRUCTIONS_STUDIED = 16,
    CALLS_STUDIED = 16,
    CALL_OPCODE = 0xe8,
    CALL_LENGTH = 5,
};

static bool find_routine(void *binary, uint64_t address, struct routine *ret)
{
    struct function_range range;
    if (!binary || !binary_find_function(binary, address, &range) || range.start > address)
        return false;
    size_t size = range.end - range.start;
    *ret = (struct routine){ binary_bytes(binary, range.start, size), size, range.start };
    return ret->code != NULL;
}

/* Appends the addresses of what look like direct calls of `entry`. */
static void find_calls(struct routine caller, uint64_t entry, GArray *calls)
{
    const uint8_t *end = caller.code + caller.size;
    for (const uint8_t *at = caller.code;
         (at = memchr(at, CALL_OPCODE, end - at)) && end - at >= CALL_LENGTH; at++) {
        uint64_t address = caller.address + (at - caller.code);
        int32_t distance;
        memcpy(&distance, at + 1, sizeof(distance));
        if (address + CALL_LENGTH + distance == entry)
            g_array_append_val(calls, address);
    }
}

/* A result of misses has no callers, so the loops that call it, in the functions that ran, vote. */
static bool is_accessor_chased(const struct program_code *program, const GArray *functions,
                               struct routine accessor)
{
    struct routine caller;
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(uint64_t));
    if (!functions)
        return false;
    for (guint i = 0; i < functions->len && calls->len < CALLS_STUDIED; i++) {
        if (find_routine(program->context, g_array_index(functions, struct span, i).start, &caller))
            find_calls(caller, accessor.address, calls);
    }
    unsigned looped = 0, chased = 0;
    for (guint i = 0; i < MIN(calls->len, CALLS_STUDIED); i++) {
        struct loop_role role = { 0 };
        loop_role_of(program, g_array_index(calls, uint64_t, i), &role);
        looped += role.is_in_loop;
        chased += role.is_chased;
    }
    return chased && 2 * chased >= looped;
}

/* False without the code. A sample of a division is moved to that. */
static bool find_role(struct locator *locator, enum fact fact, struct place *place, bool *ret)
{
    struct program_code program = {
        find_routine,
        place->module ? originals_program(&locator->originals, place->module)->binary : NULL
    };
    struct routine function;
    struct loop_role role;
    if (!find_routine(program.context, place->address, &function))
        return false;
    if (fact == FACT_ROW_DIVIDING) {
        place->address = division_before(function, place->address);
        *ret = place->address != 0;
        return true;
    }
    if (!loop_role_of(&program, place->address, &role))
        return false;
    if (fact == FACT_ROW_CHASED && role.is_in_accessor)
        role.is_chased = is_accessor_chased(
            &program, result_module(locator->result, place->module)->functions, function);
    *ret = fact == FACT_ROW_CHASED      ? role.is_chased
           : fact == FACT_ROW_RECURRENT ? role.is_recurrent
                                        : role.is_in_loop;
    return true;
}

double percent_in_role(struct locator *locator, const struct focus *focus, enum fact fact,
                       GArray *spots)
{
    double all = 0, part = 0;
    for (guint i = 0; i < MIN(focus->spots->len, INSTRUCTIONS_STUDIED); i++) {
        struct spot spot = *focus_spot(focus, i);
        bool has_role;
        if (!find_role(locator, fact, &spot.place, &has_role))
            continue;
        all += (double)spot.weight;
        part += has_role ? (double)spot.weight : 0;
        if (spots && has_role)
            g_array_append_val(spots, spot);
    }
    return all ? 100 * part / all : NAN;
}
