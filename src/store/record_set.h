/* Numbers packed records, so that each distinct one is stored once. Private to the store. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct record_set {
    GHashTable *numbers; /* by a record's size, and then its bytes */
    GStringChunk
        *keys;      /* together: as blocks of their own they broke up the heap of a long merge */
    GString *bytes; /* the records, in the order of their numbers */
};

struct record_set record_set_create(void);
void record_set_destroy(struct record_set *set);

/* Takes over `record`. */
uint32_t record_set_add(struct record_set *set, GString *record);
