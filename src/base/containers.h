/* Small additions to GLib's containers. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An array for things that are numbered from 1: element 0 is blank. */
static inline GArray *numbered_array_create(size_t element_size)
{
    return g_array_set_size(g_array_new(false, true, element_size), 1);
}

/* For a hash table whose keys have several fields: add them up, shifted apart, and pass the sum. */
static inline guint hash_of_word(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* A growing list of borrowed strings that always ends in NULL, so that it serves as an argv.
 * All zero is an empty list. */
struct names {
    GArray *array;
};

static inline const char *const *names_of(struct names names)
{
    static const char *const none[] = { NULL };
    return names.array ? (const char *const *)names.array->data : none;
}

static inline unsigned names_count(struct names names)
{
    return names.array ? names.array->len : 0;
}

static inline void names_add(struct names *names, const char *name)
{
    if (!names->array)
        names->array = g_array_new(true, false, sizeof(name));
    g_array_append_val(names->array, name);
}

/* Returns the name's index. */
static inline unsigned names_add_once(struct names *names, const char *name)
{
    unsigned index = 0;
    while (index < names_count(*names) && !g_str_equal(names_of(*names)[index], name))
        index++;
    if (index == names_count(*names))
        names_add(names, name);
    return index;
}

/* Also the guard for SCOPED(names). */
static inline void release_names(struct names *names)
{
    g_clear_pointer(&names->array, g_array_unref);
}

/* FOR_EACH_NAME(name, list) walks a list of strings that ends in NULL. */
#define FOR_EACH_NAME(name, list) \
    for (const char *const *name##_at = (list), *name; (name = *name##_at); name##_at++)
