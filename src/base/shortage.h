/* Running out of memory or descriptors. That is never the fault of the file in hand, so
 * it has remedies of its own, and must not pass for a file that is missing. */
#pragma once

/* NULL unless the errno value means a shortage. */
const char *shortage_remedy(int number);

/* For a step that does without what it cannot read. Other errno values are ignored. */
void shortage_note(int number);

/* What has been noted since the last call, or 0. The caller tells the user. */
int shortage_take(void);
