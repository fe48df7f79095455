#include "isa/quantities.h"

const char *isa_quantity_name(enum isa_quantity quantity)
{
#define NAME(identifier, name, meaning) name,
    static const char *const names[] = { ISA_QUANTITIES(NAME) };
    return names[quantity];
}
