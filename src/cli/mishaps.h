/* What would otherwise end assay without a word: memory running out inside a library, a limit on
 * file or stack size, or a mapped file being cut short. A measured program inherits none of this.
 */
#pragma once

/* `failure_status` is read when one happens, and must last. */
void mishaps_prepare(const int *failure_status);
