#include "analysis/groupings/call_grouping.h"

static const struct stack_node *caller_at(const struct site *at)
{
    return result_stack(at->result, result_stack(at->result, at->place.stack)->caller);
}

static uint64_t entry_of(const struct result *result, uint32_t module, uint64_t address)
{
    struct span function;
    return result_find_function(result, module, address, &function) ? function.number : 0;
}

uint64_t locate_call(const struct site *at, struct row_key *ret)
{
    const struct stack_node *caller = caller_at(at);
    if (!at->place.stack || !at->place.module)
        return ANY_ADDRESS;
    *ret = (struct row_key){ (uint64_t)caller->module << 32 | at->place.module,
                             entry_of(at->result, at->place.module, at->place.address),
                             GSIZE_TO_POINTER(
                                 entry_of(at->result, caller->module, caller->address) + 1) };
    return ANY_ADDRESS;
}

void describe_call(const struct site *at, struct description *ret)
{
    const struct stack_node *frame = caller_at(at);
    char *caller = result_stack(at->result, at->place.stack)->caller
                       ? function_name(at->result, frame->module, frame->address, at->detail)
                       : g_strdup("[start]");
    char *callee = function_name(at->result, at->place.module, at->place.address, at->detail);
    *ret =
        (struct description){ { { g_strconcat(caller, " > ", callee, NULL) },
                                { caller },
                                { callee },
                                text_field(result_module(at->result, at->place.module)->name) } };
}
