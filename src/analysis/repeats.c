#include "analysis/repeats.h"

unsigned result_count_repeats(const struct result *result)
{
    unsigned count = 0;
    for (guint number = 1; number < result->runs->len; number++)
        count += result_run(result, number)->rank == result_run(result, 1)->rank;
    return count;
}

bool run_is_in_first_repeat(const struct result *result, uint32_t run)
{
    for (uint32_t earlier = 1; earlier < run; earlier++) {
        if (result_run(result, earlier)->rank == result_run(result, run)->rank)
            return false;
    }
    return true;
}

bool definition_has_flags(const struct definitions *definitions,
                          const struct definition *definition)
{
    bool is_flag = definition->traits & TRAIT_FLAG;
    SCOPED(names) struct names inputs = { 0 };
    if (definition->kind == DEFINITION_METRIC)
        formula_list_inputs(definitions, definition, &inputs);
    FOR_EACH_NAME (name, names_of(inputs)) {
        const struct definition *input = definitions_find(definitions, DEFINITION_QUANTITY, name);
        is_flag |= input && input->traits & TRAIT_FLAG;
    }
    return is_flag;
}

unsigned summary_repeats_of(const struct summary *summary, const struct definition *definition)
{
    return summary->repeats > 1 && !definition_has_flags(summary->definitions, definition)
               ? summary->repeats
               : 1;
}

bool definition_is_sum(const struct definition *definition)
{
    return definition->kind == DEFINITION_METRIC
               ? definition->traits & TRAIT_ADDITIVE
               : !(definition->traits & (TRAIT_LEVEL | TRAIT_CONSTANT));
}

long double summary_per_run(const struct summary *summary, const struct definition *definition,
                            long double value)
{
    return definition_is_sum(definition) ? value / summary_repeats_of(summary, definition) : value;
}
