/* Writing a result. Sources call these functions; they never see SQLite or the packing.
 *
 * Nothing here fails on the spot: the first failure (a full disk) is kept, later calls do little,
 * and store_commit reports it. Arguments are copied. One thread at a time may use a store.
 * The store itself names the functions and lines of the code that has values, when it commits. */
#pragma once

#include "base/error.h"
#include "base/scoped.h"
#include "store/model.h"

#include <stddef.h>

struct binary;
struct store;

/* ---- Who ran. Each of these returns the number of what it added. ---- */

/* The first process is the program itself. Add a parent before its children. */
uint32_t store_add_process(struct store *store, const struct process *process);
uint32_t store_add_thread(struct store *store, const struct thread *thread);
/* How many there are so far, which is the number of the last. */
uint32_t store_process_count(const struct store *store);
uint32_t store_thread_count(const struct store *store);
/* The number that the run under way will have. */
uint32_t store_present_run(const struct store *store);
uint32_t store_add_label(struct store *store, const struct label *label);
/* For a label whose size or facts are known only after its values. */
void store_replace_label(struct store *store, uint32_t number, const struct label *label);
/* Equal scopes get the same number. */
uint32_t store_scope(struct store *store, const struct scope *scope);

/* ---- What code. ---- */

/* Add a file once, however many processes map it. Addresses in it are the binary's own. The store
 * takes over `binary`, which stays open as long as the store does. With NULL, addresses are
 * offsets in the file, or run-time addresses in generated code, and have no names. */
uint32_t store_add_module(struct store *store, const char *path, struct binary *binary);

/* The path of the first module whose binary passes the test, or NULL. */
const char *store_find_module(struct store *store, bool (*test)(const struct binary *binary));

/* A module of another result. Its names are those that the second call gives, as often as there are
 * results; either list of spans may be NULL. */
uint32_t store_add_known_module(struct store *store, const struct module *module);
void store_add_known_names(struct store *store, uint32_t module, const GArray *functions,
                           const GArray *lines);

/* Names code in a module that has no binary, as a JIT's map file does. Where ranges overlap, the
 * later call wins. Only functions that have values are stored. */
void store_name_code(struct store *store, uint32_t module, uint64_t start, uint64_t end,
                     const char *symbol);

/* Each address of such a module that has no name becomes a function of its own, MODULE+0xADDRESS.
 */
void store_name_by_offset(struct store *store, uint32_t module);

/* Keeps those of another result: struct fingerprint. */
void store_add_fingerprints(struct store *store, const GArray *files);

/* ---- Values. ---- */

/* Declares that `name` was measured, so that having no values means 0, or else that it is
 * unavailable and why. Returns its number; a second call replaces the provenance. Values are whole
 * numbers: times are in nanoseconds. */
uint32_t store_quantity(struct store *store, const char *name, const struct provenance *provenance);

uint32_t store_find_quantity(const struct store *store, const char *name); /* or 0 */

/* A quantity's total is the sum of its values, unless this gives a better one, as when a counter
 * has the total and samples have the places. Reports show the rest as [unattributed]. */
void store_set_total(struct store *store, uint32_t quantity, long double total,
                     const struct provenance *provenance);

/* A form is an instruction's length in bytes with what each execution adds. Equal forms get the
 * same number, at the cost of a hash lookup: keep the answer for each distinct instruction. */
uint32_t store_form(struct store *store, uint8_t length, const struct weight *weights,
                    size_t weight_count);

/* The `count` instructions that follow each other from `address` each ran `executions` times.
 * Runs may come in any order and overlap, and then they add up. They pack best if those of one
 * scope and module come together. */
void store_add_executions(struct store *store, uint32_t scope, uint32_t module, uint64_t address,
                          uint64_t executions, const uint32_t *forms, size_t count);

/* Any other value: rounds of a rep instruction, denormals, misses, samples. Repeats add up.
 * `scope` or `module` may be 0 where it is not known. */
void store_add_value(struct store *store, uint32_t scope, uint32_t module, uint64_t address,
                     uint32_t quantity, uint64_t value);

/* A value of 1, in no scope, that a place has once however often and in however many runs it is
 * added. */
void store_add_flag(struct store *store, uint32_t module, uint64_t address, uint32_t quantity);

/* ---- Stacks. Equal ones get the same number. ---- */

/* The stack `caller`, which may be 0, with one more frame inside it. A frame that has called has an
 * address within its call instruction. */
uint32_t store_frame(struct store *store, uint32_t caller, struct stack_frame frame);

/* `frames` are innermost first. A cut stack gets "[cut]" as its outermost frame. */
uint32_t store_stack(struct store *store, const struct stack_frame *frames, size_t count,
                     bool is_cut);

/* Like store_add_value at the stack's innermost frame; it also counts for the frames around that.
 */
void store_add_stack_value(struct store *store, uint32_t scope, uint32_t stack, uint32_t quantity,
                           uint64_t value);

/* ---- Raw counters. ---- */

/* Until it is called with NULL, values and executions are not stored, but added to `sums` under the
 * number of their quantity. Returns the highest such number so far. */
uint32_t store_divert(struct store *store, uint64_t *sums);

void store_add_event(struct store *store, const struct event_count *event);

/* ---- About the run. ---- */

/* What decides whether two results can be compared, such as "cpu" and "random_bytes". Never the
 * value of an environment variable. The options of the request are stored already. */
void store_set_setting(struct store *store, const char *name, const char *value);

void store_add_finding(struct store *store, const char *id, enum severity severity,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);
