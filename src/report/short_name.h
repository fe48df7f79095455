/* A function's name in little room. A cut in the middle would keep "std::" and the last argument's
 * type, and lose the name itself. */
#pragma once

#include <stddef.h>

/* Like text_fit, but first leaves out argument types, template arguments, a clone's suffix and the
 * outer scopes, in that order. `name` may be a call, "caller > callee". For g_free. */
char *name_fit(const char *name, size_t width);
