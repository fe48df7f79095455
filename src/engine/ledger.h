/* The ledger: the shared memory through which the engine reports to the assay command.
 *
 * The command creates one sparse memfd of LEDGER_SIZE bytes, fills in the settings and process 0,
 * and executes the engine (see "Starting the engine"). Every measured process maps parts of that
 * file. All is published before the code that it describes can run, so a normal exit and SIGKILL
 * leave the same thing to read. The measured program can scribble on it: readers check bounds.
 *
 *   0                    struct ledger_header
 *   LEDGER_SHAPES        the engine's own; see translator/shapes.h
 *   LEDGER_PROCESSES     struct ledger_process[], by serial number
 *   LEDGER_IMAGES        struct ledger_image[], by serial number
 *   LEDGER_HEAP          logs and counter slabs, handed out through ledger_header.heap_used
 *
 * Starting the engine: argv is { engine, ledger descriptor, process serial, program path,
 * the program's argv... } with numbers in decimal. Each of the program's environment strings has
 * LEDGER_ENVIRONMENT_PREFIX before it, so that LD_PRELOAD and the like do not act on the engine. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "engine/ledger_events.h"

#define LEDGER_MAGIC UINT64_C(0x3172656764656c61)
#define LEDGER_SIZE (UINT64_C(1) << 58)
#define LEDGER_SHAPES (UINT64_C(1) << 22)
#define LEDGER_PROCESSES (UINT64_C(1) << 24)
#define LEDGER_IMAGES (UINT64_C(1) << 34)
#define LEDGER_HEAP (UINT64_C(1) << 35)
#define LEDGER_NONE UINT32_MAX
#define LEDGER_ENVIRONMENT_PREFIX '>'

enum {
    LEDGER_MAX_PROCESSES = 1 << 23,
    LEDGER_MAX_IMAGES = 1 << 24,
    LEDGER_PATH_SIZE = 4096,
    LEDGER_NAME_SIZE = 16,
    LEDGER_MAX_CPUID_RULES = 64,
    LEDGER_MAILBOXES = 8,
    LEDGER_MAX_HOOKS = 4096,
    LEDGER_FAILURE_STATUS = 125, /* exit status of a process in which the engine gave up */
};

/* ---- Settings: written by the command before the program starts. ---- */

enum ledger_option {
    LEDGER_WATCH_FP = 1 << 0,      /* count denormal operands and flushes to zero */
    LEDGER_SCOPED = 1 << 1,        /* count only inside functions hooked as LEDGER_HOOK_SCOPE */
    LEDGER_REPEATABLE = 1 << 2,    /* fix addresses, random bytes and the number of CPUs */
    LEDGER_CPUID_CLOSED = 1 << 3,  /* a cpuid leaf that has no rule reads as zero */
    LEDGER_PLAIN_RETURNS = 1 << 4, /* look every return up; slower, and assumes less */
    LEDGER_AUDIT = 1 << 5,         /* for tests: also count instructions one by one */
    LEDGER_FAR_CODE = 1 << 6,      /* for tests: keep the code cache out of rel32 reach */
    LEDGER_WATCH_TRAPS = 1 << 7,   /* count system calls and signals by place */
    LEDGER_CALLS = 1 << 8,         /* follow calls; uses the mailboxes; not with a model */
    LEDGER_CALL_PATHS = 1 << 9,    /* with that, tell arcs apart by the whole path to them */
    LEDGER_HIGH_CODE = 1 << 10,    /* load code where the kernel would; slower */
};

/* The program sees (real & keep) | set in eax, ebx, ecx and edx. xgetbv follows leaf 0xD. */
struct ledger_cpuid_rule {
    uint32_t leaf, subleaf; /* subleaf LEDGER_NONE matches any; the first match wins */
    uint32_t keep[4], set[4];
};

struct ledger_settings {
    uint32_t options;                               /* enum ledger_option */
    struct ledger_model models[LEDGER_MODEL_KINDS]; /* by kind; any may run together */
    char only_names[LEDGER_ONLY_NAMES_SIZE]; /* regions that start the scope, each with its NUL */
    int32_t command_pid;
    uint32_t cpuid_rule_count;
    struct ledger_cpuid_rule cpuid_rules[LEDGER_MAX_CPUID_RULES];
    char engine_path[LEDGER_PATH_SIZE]; /* absolute; executed again for each exec */
};

/* ---- Questions to the command: which offsets of a file to hook. ---- */

struct ledger_file_identity {
    uint64_t device, inode, size;
    int64_t modified_ns;
};

enum ledger_hook_kind {
    LEDGER_HOOK_SCOPE, /* entry of a function that --only names */
    /* With LEDGER_MODEL_OBJECTS: entries of allocators, by how they are called. */
    LEDGER_HOOK_MALLOC,         /* (size): also valloc and operator new */
    LEDGER_HOOK_CALLOC,         /* (count, size) */
    LEDGER_HOOK_REALLOC,        /* (block, size) */
    LEDGER_HOOK_MEMALIGN,       /* (alignment, size): also aligned_alloc */
    LEDGER_HOOK_POSIX_MEMALIGN, /* (&block, alignment, size) */
    LEDGER_HOOK_FREE,           /* (block): also operator delete */
};

struct ledger_hook {
    uint64_t file_offset;
    uint32_t kind; /* enum ledger_hook_kind */
    uint32_t padding;
};

/* Used only with LEDGER_SCOPED, LEDGER_CALLS or LEDGER_MODEL_OBJECTS. The engine moves a mailbox
 * from FREE through CLAIMED to ASKED, then raises ledger_header.doorbell and wakes its futex. The
 * command fills in the hooks, stores ANSWERED and wakes the futex on `state`. The engine copies the
 * answer and stores FREE. */
enum ledger_mailbox_state {
    LEDGER_MAILBOX_FREE,
    LEDGER_MAILBOX_CLAIMED,
    LEDGER_MAILBOX_ASKED,
    LEDGER_MAILBOX_ANSWERED,
};

struct ledger_mailbox {
    _Atomic uint32_t state;
    uint32_t hook_count;
    struct ledger_file_identity file;
    uint64_t mapped_offset; /* in the file, of the executable mapping that is asked about */
    /* With LEDGER_MODEL_OBJECTS: where the command has written the file's struct ledger_variable[],
     * ascending and not overlapping, in whole pages that it took through heap_used. */
    uint64_t variables_offset, variable_count;
    char path[LEDGER_PATH_SIZE];
    struct ledger_hook hooks[LEDGER_MAX_HOOKS];
};

/* ---- The header. ---- */

enum ledger_observation {
    LEDGER_SAW_DAZ = 1 << 0, /* denormals-are-zero mode was on, which hides denormal operands */
    /* Only with LEDGER_REPEATABLE: what the program read that can still vary. */
    LEDGER_SAW_CLOCK = 1 << 1,
    LEDGER_SAW_PID = 1 << 2,
    LEDGER_SAW_DIRECTORY = 1 << 3,
    LEDGER_SAW_SYSTEM_STATE = 1 << 4, /* files under /proc or /sys, sysinfo, getcpu */
    /* Only with a model. */
    LEDGER_SAW_NO_FRAMES = 1 << 5, /* returns were plain, so blocks have no call sites */
    LEDGER_SAW_TOO_MUCH_SHARING = 1 << 6,
};

/* The first reason why the engine could not go on in some process. */
struct ledger_failure {
    _Atomic uint32_t claimed;
    _Atomic uint32_t written;
    uint32_t process;
    int32_t error_number; /* errno, or 0 */
    uint64_t address;     /* of the guest instruction; 0 if the program had not started */
    uint64_t file_offset; /* of that instruction in `module` */
    char module[256];     /* empty if unknown */
    char cause[256], remedy[256];
};

struct ledger_header {
    uint64_t magic;
    struct ledger_settings settings;
    _Atomic uint64_t heap_used;     /* bytes past LEDGER_HEAP */
    _Atomic uint32_t process_count; /* the command starts it at 1 */
    _Atomic uint32_t image_count;
    _Atomic uint32_t thread_count;
    _Atomic uint32_t observations; /* enum ledger_observation */
    int32_t command_descriptor;    /* of this file, in the command; noted by the first engine */
    _Atomic uint32_t doorbell;
    _Atomic uint32_t closed; /* set by the command when it answers no more questions */
    struct ledger_failure failure;
    struct ledger_mailbox mailboxes[LEDGER_MAILBOXES];
};

/* ---- Processes and images. ---- */

/* Why a process left the engine at an exec and ran natively, uncounted. */
enum ledger_escape {
    LEDGER_ESCAPE_NONE,
    LEDGER_ESCAPE_PRIVILEGED, /* setuid, setgid or file capabilities */
    LEDGER_ESCAPE_FOREIGN,    /* 32-bit, another architecture, or a binfmt_misc format */
    LEDGER_ESCAPE_UNREADABLE, /* execute-only */
    LEDGER_ESCAPE_NO_ENGINE,  /* the engine cannot be reached, as after chroot */
};

/* What the engine carries across an exec. All zero for the first program. */
struct ledger_handover {
    uint64_t blocked_signals, ignored_signals;
    uint64_t random_state;
    uint64_t memory_limits[2][2]; /* RLIMIT_AS and RLIMIT_DATA, as the program sees them */
    uint32_t valid, in_scope;
    int32_t program_descriptor;
};

struct ledger_process {
    _Atomic int32_t pid;  /* 0 if the fork failed; the engine fills it in for process 0 too */
    uint32_t parent;      /* serial, or LEDGER_NONE */
    uint32_t ended;       /* whether wait_status is known; see also LEDGER_REAPED */
    int32_t wait_status;  /* as waitpid gives it */
    uint32_t escape;      /* enum ledger_escape */
    char escaped_to[164]; /* path, perhaps cut short */
    struct ledger_handover handover;
};

/* An image is one address space: a new one starts at each exec and each fork. Its log is a run of
 * records. After a fork, the log continues that of the parent image: read `inherited` bytes of
 * the parent's own log (after what that inherits in turn) and then this one. Inherited records
 * define shapes, modules, fragments, counters and the program; the rest of them do not apply. */
struct ledger_image {
    uint32_t process;
    uint32_t parent; /* image serial, or LEDGER_NONE after an exec */
    uint64_t inherited;
    uint64_t log_offset;       /* in the file */
    _Atomic uint64_t log_used; /* bytes of whole records */
};

/* ---- Log records: 4-byte aligned, each starting with a tag. ---- */

#define LEDGER_TAG(type, bytes) ((uint32_t)(type) | (uint32_t)(bytes) / 4 << 8)
#define LEDGER_TAG_TYPE(tag) ((tag)&0xff)
#define LEDGER_TAG_BYTES(tag) (((tag) >> 8) * 4) /* of the whole record */

/* Shapes, modules, instruction positions and counters are each numbered from 0 in log order.
 *
 * Instructions have no counters of their own. Control flows down a fragment, and the counters
 * say how much joined or left it. With `flow` as what runs on into a position, and c a counter: */
enum ledger_record_type {
    LEDGER_PROGRAM = 1,
    LEDGER_SHAPE,
    LEDGER_MODULE,
    LEDGER_FRAGMENT,
    LEDGER_STRETCH,
    LEDGER_TALLY,
    LEDGER_REAPED,
    LEDGER_THREAD_NAME,

    /* struct ledger_edge, without a counter. Without these, flow ends with its fragment. */
    LEDGER_TAIL, /* all flow past `at`, the last of its fragment, joins `to`. That fragment ends at
                    a higher address, so ascending end addresses are an order of evaluation */
    LEDGER_STUB, /* each execution of the branch `at` also joins `to`, which starts a fragment (a
                    PLT stub, at any address) that has no edges of its own */

    /* struct ledger_edge; each takes the next counter number. */
    LEDGER_ARRIVE,      /* c joined at `to` */
    LEDGER_LEAVE,       /* c left just before `at`, which did not run */
    LEDGER_TAKEN,       /* the conditional branch `at` was taken c times, to `to` or LEDGER_NONE */
    LEDGER_SKIP,        /* the conditional branch `at` fell through c times; the rest were taken, to
                           `to`, later in the same fragment */
    LEDGER_LOOP,        /* c is what ran on from `to` - 1 into `to`, plus the times that the branch
                           `at`, at or after `to` in the same fragment, was taken back to `to`. What
                           joins at `to` by other edges is not in c; a LANDING at `to` is */
    LEDGER_LANDING,     /* `to` follows a call: nothing runs on into it but these c returns */
    LEDGER_UNITS,       /* `at` handled c units in all: rounds or enabled lanes (isa/scaling.h) */
    LEDGER_DENORMALS,   /* `at` raised the denormal-operand flag c times */
    LEDGER_FLUSHES,     /* `at` had a result flushed to zero c times */
    LEDGER_AUDITED,     /* `at` ran c times, counted directly; only with LEDGER_AUDIT */
    LEDGER_SCRATCH,     /* the engine's own per-thread state; readers ignore it */
    LEDGER_MISPREDICTS, /* the branch, call or return `at` was mispredicted c times */

    /* struct ledger_edge; each takes the next LEDGER_MISS_COUNTERS counter numbers. */
    LEDGER_DATA_MISSES, /* in caches, of the accesses that `at` made to the object `to`, or
                           LEDGER_NONE */
    LEDGER_DATA_TLB_MISSES,
    LEDGER_FETCH_TLB_MISSES,
    LEDGER_FETCH_MISSES, /* in caches, in fetching `at` */

    /* In ledger_model.h. */
    LEDGER_OBJECT,       /* takes the next LEDGER_OBJECT_COUNTERS counter numbers */
    LEDGER_SHARED_WRITE, /* takes the next LEDGER_SHARING_COUNTERS counter numbers */
    LEDGER_WRAPPER,

    /* In ledger_events.h; each takes the counters that are listed there, or else one. */
    LEDGER_SYSCALL,     /* struct ledger_edge: `at` made the system call numbered `to` */
    LEDGER_SIGNAL,      /* struct ledger_edge: signal `to` came at `at`, to a handler or to kill */
    LEDGER_SPLIT_LOCKS, /* struct ledger_edge: `at` locked memory across a line */
    LEDGER_FAULTS,      /* struct ledger_edge: `at` faulted on the object `to`, or LEDGER_NONE */
    LEDGER_REGION,
    LEDGER_ARC,
    LEDGER_MARK, /* takes no counter */
};

struct LEDGER_RECORD ledger_edge {
    uint32_t tag;
    uint32_t at, to; /* positions */
};

/* First in a log that starts at an exec. */
struct LEDGER_RECORD ledger_program {
    uint32_t tag;
    uint32_t string_count;
    char strings[]; /* the path given to exec, then the arguments (long lists are cut short) */
};

/* One instruction that stands for all that differ from it only in displacements and immediates.
 * Zydis may not know it, in which case it ran unclassified. */
struct LEDGER_RECORD ledger_shape {
    uint32_t tag;
    uint8_t length;
    uint8_t bytes[15];
};

enum ledger_module_kind {
    LEDGER_MODULE_FILE,
    LEDGER_MODULE_VDSO,
    LEDGER_MODULE_ANONYMOUS, /* generated code; base is 0 */
};

/* One mapping of code. A file may have several. */
struct LEDGER_RECORD ledger_module {
    uint32_t tag;
    uint32_t kind; /* enum ledger_module_kind */
    uint64_t base; /* an address minus this is its offset in the file */
    struct ledger_file_identity file;
    char path[];
};

/* Instructions that follow each other in memory; each takes the next position. The same
 * instruction may be in several fragments, and then its counts add up. */
struct LEDGER_RECORD ledger_fragment {
    uint32_t tag;
    uint32_t module;
    uint64_t address;
    uint32_t shapes[];
};

enum ledger_phase {
    LEDGER_PHASE_STARTUP, /* the loader and constructors: all before main, or the entry point */
    LEDGER_PHASE_PROGRAM,
};

/* A thread starts to count into a zeroed slab: uint64_t values by counter number. Stretches are
 * numbered from 0 in an image's own log. Until a LEDGER_TALLY closes it, read the slab itself
 * (with pread: mapping would fill its holes). A vfork child counts in its parent's image. */
struct LEDGER_RECORD ledger_stretch {
    uint32_t tag;
    uint32_t process;
    uint32_t thread; /* serial within the run; an exec starts a new one, with the same tid */
    int32_t tid;
    uint32_t phase;  /* enum ledger_phase */
    uint32_t region; /* the innermost, or 0. A thread has one stretch open for each at once */
    uint64_t slab_offset;
    char name[LEDGER_NAME_SIZE];
};

struct LEDGER_RECORD ledger_count {
    uint32_t counter;
    uint64_t value;
};

/* The counters of a stretch that were not zero. A long tally takes several records; only one with
 * `last` set closes the stretch, and without that the others are void. */
struct LEDGER_RECORD ledger_tally {
    uint32_t tag;
    uint32_t stretch;
    uint32_t last;
    struct ledger_count counts[];
};

/* `process` waited for its child `pid`; the only word of a child that a signal killed. */
struct LEDGER_RECORD ledger_reaped {
    uint32_t tag;
    uint32_t process;
    int32_t pid, wait_status;
};

struct LEDGER_RECORD ledger_thread_name {
    uint32_t tag;
    uint32_t thread;
    char name[LEDGER_NAME_SIZE];
};
