#pragma once

/* A descriptor of a new file in TMPDIR that has no name, mode 600 and close-on-exec; or -1, with
 * errno. For what may be too large for memory. */
int temporary_file_create(void);
