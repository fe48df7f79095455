/* How the measured program was called. */
#pragma once

#include "store/result.h"

/* What a user types to run it again: its command, and the file that was its standard input. Empty
 * if the result has no command. For g_free. */
char *invocation_text(const struct result *result);
