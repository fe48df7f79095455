/* Follows processes, threads and mappings through the kernel's side-band records, live or from a
 * file, and turns a sample's pid, tid and address into what the store wants.
 *
 * Records must come in order of time. Processes and threads have their numbers at once but are
 * stored by tracker_finish, so nothing else may add any meanwhile. In a run of the whole system
 * they get a number, and are stored, only once they have had a scope. What these functions return
 * lasts as long as the tracker. */
#pragma once

#include "counters/record.h"
#include "sources/source.h"
#include "sources/tracker/space.h"

struct tracked_process {
    uint32_t number; /* in the store */
    int32_t pid;
    struct tracked_process *parent;
    const char *name;
    const char *path; /* of its program, or NULL */
    char **command;   /* or NULL */
    GArray *space;
    bool is_included; /* by --process and --skip-process; drop its samples if not */
    bool has_ended;

    bool awaits_program;
    unsigned known_losses;   /* of the tracker's, those that /proc has made up for */
    int64_t adoption_due_ns; /* when it may do so again */
    bool has_own_program;    /* it is known to be more than a fork */
    bool precedes_fork;      /* it was read from /proc, and a record of its fork may yet come */
    uint64_t started_time;   /* of the record of its exec, or 0 */
    uint32_t generated;      /* the module of its generated code, or 0 */
};

struct tracked_thread {
    uint32_t number;
    int32_t tid;
    struct tracked_process *process;
    const char *name;
    uint32_t scope; /* of the thread alone; see tracker_scope */
    void *user;
};

struct location {
    uint32_t module;
    uint64_t address;
    struct binary *binary; /* the store's; may be NULL */
};

struct tracker;

/* `request` is NULL for a recording: then files are trusted only by build ID, and nothing is taken
 * from this machine's /proc, vDSO or JIT maps. */
struct tracker *tracker_create(struct store *store, const struct request *request);
void tracker_destroy(struct tracker *tracker); /* accepts NULL */
DEFINE_SCOPED(tracker, tracker_destroy)

/* Live, before any record: adds the program, which becomes the first process. What already runs, as
 * with -p and -a, is read from /proc; start sampling first, so that no mapping is missed. */
void tracker_begin(struct tracker *tracker, const struct launch *launch);

/* Takes MMAP, COMM, FORK, EXIT and LOST records, and ignores the rest. Any of those may be among
 * the lost ones, so after a live loss each process is read from /proc when it next appears. */
void tracker_record(struct tracker *tracker, const struct record *record);

/* For a recording whose MMAP records have no build ID. It applies to files that no address has been
 * located in yet. */
void tracker_set_build_id(struct tracker *tracker, const char *path, const char *build_id);

/* For a recording that was made on this machine and last written at `written_ns`. A file without a
 * build ID is then trusted if it is the inode that was mapped and has not changed since; JIT maps
 * are read, and the kernel's symbols if it is the same build at the same address. */
void tracker_set_local(struct tracker *tracker, int64_t written_ns);

/* Whether a process has this name, as far as the kernel keeps it. */
bool tracker_has_process(const struct tracker *tracker, const char *name);

/* Adds the thread and its process if they are new. */
struct tracked_thread *tracker_thread(struct tracker *tracker, int32_t pid, int32_t tid);
uint32_t tracker_scope(struct tracker *tracker, struct tracked_thread *thread);

/* The region that the thread was in at `time_ns`, on CLOCK_MONOTONIC, or with 0 now: as its label,
 * or with the thread as a scope. Drop the sample after false or 0: the thread was paused. */
bool tracker_region(struct tracker *tracker, const struct tracked_thread *thread, uint64_t time_ns,
                    uint32_t *ret);
uint32_t tracker_scope_at(struct tracker *tracker, struct tracked_thread *thread, uint64_t time_ns);

/* False, with module 0, unless a mapping holds `address`. */
bool tracker_locate(struct tracker *tracker, struct tracked_process *process, uint64_t address,
                    struct location *ret);
struct location tracker_locate_kernel(struct tracker *tracker, uint64_t address);
/* One or the other, by the sample's mode. */
struct location tracker_locate_sample(struct tracker *tracker, struct tracked_process *process,
                                      const struct record *sample);

/* The symbol, not demangled, of the variable that holds `address`, and the offset in it; or NULL.
 */
const char *tracker_variable(struct tracker *tracker, struct tracked_process *process,
                             uint64_t address, uint64_t *offset);

/* The LABEL_DATA for an address: a variable by its symbol, else the stack, the heap or a file. */
uint32_t tracker_data_label(struct tracker *tracker, struct tracked_process *process,
                            uint64_t address);

/* Stores processes and threads, and names generated and kernel code. `outcome` is that of the first
 * process, or NULL. */
void tracker_finish(struct tracker *tracker, const struct outcome *outcome);
