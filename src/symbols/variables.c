#include "symbols/symbol_table.h"

GArray *binary_read_variables(struct binary *binary)
{
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct variable));
    struct symbol_table *table = symbol_table_read(binary, SYMBOLS_OF_DATA);
    uint64_t covered = 0;
    for (size_t i = 0; i < table->sized.count; i++) {
        const struct range *range = &table->sized.ranges[i];
        if (range->start < covered)
            continue;
        uint64_t unused = UINT64_MAX;
        const struct range *last = range_table_find(&table->sized, range->start, &unused);
        if (!last)
            continue;
        const char *name = symbol_spell(
            binary, symbol_best_alias(table, last, range->start, STT_OBJECT)->name, "");
        covered = MAX(range->end, last->end);
        struct variable variable = { range->start, covered - range->start,
                                     g_string_chunk_insert(binary->strings, name) };
        g_array_append_val(variables, variable);
    }
    symbol_table_destroy(table);
    return variables;
}

static int compare_with_variable(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct variable *variable = element;
    return address < variable->address ? -1 : address - variable->address >= variable->size;
}

const struct variable *binary_find_variable(struct binary *binary, uint64_t address)
{
    const GArray *all = binary->variables = binary->variables ?: binary_read_variables(binary);
    return all->len ? bsearch(&address, all->data, all->len, sizeof(struct variable),
                              compare_with_variable)
                    : NULL;
}
