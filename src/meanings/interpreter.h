/* Which event a name in a file or a result stands for, on the processor that counted it. */
#pragma once

#include "events/recipe.h"

enum privilege {
    PRIVILEGE_BOTH,
    PRIVILEGE_USER,
    PRIVILEGE_KERNEL,
};

struct named_event {
    const char *spelling;
    const char *bare;      /* without its PMU and modifiers */
    const char *core_type; /* "cpu_atom" on a hybrid, else "" */
    enum privilege privilege;
    bool is_core;          /* as far as can be told */
    bool is_raw;           /* spelled as a code */
    struct error *refusal; /* why the catalogue does not take it; else `event` is set */
    struct event event;
    const char *quantity; /* that it gives by itself, if no recipe can take it; or NULL */
};

struct interpreter {
    struct catalogue *catalogue;
    const struct processor *processor; /* set it before the first question */
    bool includes_kernel;              /* an event whose name has no scope does */
    GHashTable *events;
};

struct interpreter interpreter_create(void);
void release_interpreter(struct interpreter *interpreter);

/* The processor that `chosen` names, which must be known. Without it, the first of `clues` that the
 * catalogue knows, or else the unknown one. A clue may be NULL. */
MUST_CHECK struct error *interpreter_find_processor(struct interpreter *interpreter,
                                                    const char *chosen, const char *const *clues,
                                                    size_t clue_count);

const struct named_event *interpreter_event(struct interpreter *interpreter, const char *spelling);

/* Whether both count the same thing, if perhaps on other types of core or in other scopes. */
bool named_events_alike(const struct named_event *a, const struct named_event *b);

/* Whether `name` is the vendor's name of the event or the one it was given, ignoring case and
 * punctuation. */
bool named_event_is(const struct named_event *event, const char *name);

/* The quantity under which a result has an event's own values for its rows. For g_free. */
char *event_column_name(const char *spelling);
