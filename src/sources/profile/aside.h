/* Keeps assay off the processors that the program is using, as long as there are others. Unwinding
 * takes 1 to 3% of a processor, and the scheduler may wake it on the program's. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* All zero does nothing. */
struct aside {
    bool is_active;
    cpu_set_t allowed, chosen;
};

void aside_begin(struct aside *aside);
void aside_avoid(struct aside *aside, const cpu_set_t *busy);
/* Call it before another program is started, which would inherit the choice. */
void aside_end(struct aside *aside);
