/* Writes this image's log (see ledger.h). All of it needs the lock. */
#pragma once

#include <stddef.h>

#include "engine/ledger.h"

/* Starts the log of a new image. After a fork it continues the log that was open. */
void journal_start(int descriptor, uint32_t process);

void journal_program(const char *path, char *const *arguments);

/* Each returns the number of what it added. */
uint32_t journal_shape(const uint8_t *bytes, size_t length);
uint32_t journal_module(enum ledger_module_kind kind, uint64_t base,
                        const struct ledger_file_identity *file, const char *path);
uint32_t journal_fragment(uint32_t module, uint64_t address, const uint32_t *shapes, size_t count);
uint32_t journal_counter(enum ledger_record_type type, uint32_t at, uint32_t to);
uint32_t journal_stretch(const struct ledger_stretch *stretch);

/* These give the first of several counters. */
uint32_t journal_counters(enum ledger_record_type type, uint32_t at, uint32_t to, uint32_t count);
uint32_t journal_shared_write(const struct ledger_shared_write *write);

/* These give their own number, and the first of their counters. */
uint32_t journal_region(uint32_t parent, const char *name, uint32_t *counters);
uint32_t journal_arc(const struct ledger_arc *arc, uint32_t *counters);
uint32_t journal_object(const struct ledger_object *object, const char *path, uint32_t *counters);

void journal_mark(uint32_t thread, const char *name);
void journal_wrapper(uint32_t object, uint32_t depth);
void journal_uncounted_edge(enum ledger_record_type type, uint32_t at, uint32_t to);

/* Counters, and where they lie in the ledger. The descriptor may be -1. */
struct slab {
    uint64_t *counters;
    uint64_t offset;
    int descriptor;
};

/* Closes a stretch with the values in its slab, and zeroes them. */
void journal_tally(uint32_t stretch, const struct slab *slab);

void journal_reaped(uint32_t process, int32_t pid, int32_t wait_status);
void journal_thread_name(uint32_t thread, const char name[static LEDGER_NAME_SIZE]);

uint32_t journal_next_position(void);

/* How many counters a slab has room for. */
size_t journal_counter_limit(void);
