/* An importer fills the store from another tool's file. import/import.c lists them. */
#pragma once

#include "store/store.h"

struct import {
    const char *name; /* for messages: the path, or "standard input" */
    int descriptor;   /* always a regular file, so it can be mapped and read twice */
    uint64_t size;
    const char *cpu; /* --cpu, which overrides what the file says; or NULL */
};

struct importer {
    const char *name; /* "perf.data", for the list of what was expected */
    /* `head` is the start of the file, up to 64 KiB, with a zero byte after it. */
    bool (*recognises)(const char *head, size_t size);
    /* Ends each run with store_end_run, whose source is "import". Sets the setting "cpu" if the
     * processor is known, to a name that processor_find takes. */
    struct error *(*read)(const struct import *import, struct store *store);
};
