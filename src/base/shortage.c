#include "base/shortage.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int noted;

const char *shortage_remedy(int number)
{
    switch (number) {
    case EMFILE:
        return "raise the limit on open files (ulimit -n)";
    case ENFILE:
        return "stop other programs, or raise fs.file-max";
    case ENOMEM:
        return "raise the limits on memory (ulimit -v, ulimit -d), or free some";
    default:
        return NULL;
    }
}

void shortage_note(int number)
{
    if (shortage_remedy(number))
        noted = number;
}

int shortage_take(void)
{
    return atomic_exchange(&noted, 0);
}
