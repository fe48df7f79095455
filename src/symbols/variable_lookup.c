#include "symbols/binary_private.h"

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
