#include "engine/journal/journal.h"

#include <sys/mman.h>
#include <unistd.h>

#include "engine/journal/shared.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"

#define LOG_LIMIT (8 * GIB)
#define FIRST_VIEW (1 * MIB)
#define PROGRAM_TEXT_LIMIT (8 * KIB)
enum {
    TALLY_BATCH = 4096
};

static struct {
    struct ledger_image *image;
    uint32_t serial;
    char *view;
    size_t view_size, used, released;
    uint32_t stretches;
} own;

/* These carry on across a fork. */
static uint32_t shape_count, module_count, position_count, counter_count, object_count,
    region_count, arc_count;

void journal_start(int descriptor, uint32_t process)
{
    uint32_t parent = own.image ? own.serial : LEDGER_NONE;
    uint64_t inherited = own.used;
    if (own.image) {
        ledger_unmap(own.image, sizeof(*own.image));
        ledger_unmap(own.view, own.view_size);
    }
    own.serial = ledger->image_count++;
    if (own.serial >= LEDGER_MAX_IMAGES)
        engine_fail("the run has started too many programs", "measure a part of it", 0);
    own.image = ledger_map(descriptor, LEDGER_IMAGES + own.serial * sizeof(struct ledger_image),
                           sizeof(struct ledger_image));
    own.image->process = process;
    own.image->parent = parent;
    own.image->inherited = inherited;
    own.image->log_offset = ledger_claim(LOG_LIMIT);
    own.view_size = FIRST_VIEW;
    own.view = ledger_map(descriptor, own.image->log_offset, own.view_size);
    own.used = own.released = own.stretches = 0;
}

static _Noreturn void too_much_code(void)
{
    engine_fail("the program has run more distinct code than the engine can count",
                memory_is_scarce ? "lift the limit on address space (ulimit -v, ulimit -d)"
                                 : "measure a shorter run, or turn its JIT compiler off",
                0);
}

/* Room for a record of up to `size` bytes, which publish() then adds to the log. */
static void *reserve(size_t size)
{
    if (own.used + size > own.view_size) {
        if (own.view_size == LOG_LIMIT)
            too_much_code();
        own.view = memory_resize(own.view, own.view_size, own.view_size * 2);
        own.view_size *= 2;
    }
    if (own.used - own.released >= FIRST_VIEW) { /* keeps it out of the program's resident set */
        sys(SYS_madvise, own.view + own.released, FIRST_VIEW, MADV_DONTNEED);
        own.released += FIRST_VIEW;
    }
    return own.view + own.used;
}

static void publish(enum ledger_record_type type, size_t size)
{
    size = align_up(size, sizeof(uint32_t));
    *(uint32_t *)(own.view + own.used) = LEDGER_TAG(type, size);
    own.used += size;
    atomic_store_explicit(&own.image->log_used, own.used, memory_order_release);
}

#define APPEND(type, ...)                                    \
    do {                                                     \
        __auto_type record = __VA_ARGS__;                    \
        *(typeof(record) *)reserve(sizeof(record)) = record; \
        publish(type, sizeof(record));                       \
    } while (0)

static void append_with_text(enum ledger_record_type type, const void *head, size_t head_size,
                             const char *text)
{
    size_t text_size = strlen(text) + 1;
    char *record = memcpy(reserve(head_size + text_size), head, head_size);
    memcpy(record + head_size, text, text_size);
    publish(type, head_size + text_size);
}

void journal_program(const char *path, char *const *arguments)
{
    struct ledger_program *record = reserve(sizeof(*record) + PROGRAM_TEXT_LIMIT);
    size_t used = 0;
    record->string_count = 0;
    for (const char *text = path; text && used < PROGRAM_TEXT_LIMIT; text = *arguments++) {
        text_copy(record->strings + used, PROGRAM_TEXT_LIMIT - used, text);
        used += strlen(record->strings + used) + 1;
        record->string_count++;
    }
    publish(LEDGER_PROGRAM, sizeof(*record) + used);
}

uint32_t journal_shape(const uint8_t *bytes, size_t length)
{
    struct ledger_shape shape = { .length = (uint8_t)length };
    memcpy(shape.bytes, bytes, length);
    APPEND(LEDGER_SHAPE, shape);
    return shape_count++;
}

uint32_t journal_module(enum ledger_module_kind kind, uint64_t base,
                        const struct ledger_file_identity *file, const char *path)
{
    struct ledger_module module = { .kind = kind, .base = base, .file = *file };
    append_with_text(LEDGER_MODULE, &module, sizeof(module), path);
    return module_count++;
}

uint32_t journal_fragment(uint32_t module, uint64_t address, const uint32_t *shapes, size_t count)
{
    size_t size = sizeof(struct ledger_fragment) + count * sizeof(*shapes);
    struct ledger_fragment *record = reserve(size);
    record->module = module;
    record->address = address;
    for (size_t i = 0; i < count; i++)
        record->shapes[i] = shapes[i];
    publish(LEDGER_FRAGMENT, size);
    position_count += count;
    return position_count - count;
}

uint32_t journal_next_position(void)
{
    return position_count;
}

void journal_uncounted_edge(enum ledger_record_type type, uint32_t at, uint32_t to)
{
    APPEND(type, (struct ledger_edge){ .at = at, .to = to });
}

size_t journal_counter_limit(void)
{
    return memory_is_scarce ? 1 << 20 : 1 << 25;
}

static uint32_t take_counters(uint32_t count)
{
    if (counter_count + count > journal_counter_limit())
        too_much_code();
    counter_count += count;
    return counter_count - count;
}

uint32_t journal_counters(enum ledger_record_type type, uint32_t at, uint32_t to, uint32_t count)
{
    journal_uncounted_edge(type, at, to);
    return take_counters(count);
}

uint32_t journal_counter(enum ledger_record_type type, uint32_t at, uint32_t to)
{
    return journal_counters(type, at, to, 1);
}

uint32_t journal_region(uint32_t parent, const char *name, uint32_t *counters)
{
    append_with_text(LEDGER_REGION, &(struct ledger_region){ .parent = parent },
                     sizeof(struct ledger_region), name);
    *counters = take_counters(LEDGER_REGION_COUNTERS);
    return ++region_count;
}

uint32_t journal_arc(const struct ledger_arc *arc, uint32_t *counters)
{
    APPEND(LEDGER_ARC, *arc);
    *counters = take_counters(LEDGER_ARC_COUNTERS);
    return arc_count++;
}

uint32_t journal_shared_write(const struct ledger_shared_write *write)
{
    APPEND(LEDGER_SHARED_WRITE, *write);
    return take_counters(LEDGER_SHARING_COUNTERS);
}

uint32_t journal_object(const struct ledger_object *object, const char *path, uint32_t *counters)
{
    append_with_text(LEDGER_OBJECT, object, sizeof(*object), path);
    *counters = take_counters(LEDGER_OBJECT_COUNTERS);
    return object_count++;
}

void journal_mark(uint32_t thread, const char *name)
{
    struct ledger_mark mark = { .thread = thread, .time = monotonic_ns() };
    append_with_text(LEDGER_MARK, &mark, sizeof(mark), name);
}

void journal_wrapper(uint32_t object, uint32_t depth)
{
    APPEND(LEDGER_WRAPPER, (struct ledger_wrapper){ .object = object, .depth = depth });
}

uint32_t journal_stretch(const struct ledger_stretch *stretch)
{
    APPEND(LEDGER_STRETCH, *stretch);
    return own.stretches++;
}

/* Moves `counter` on to the next page that has been touched, and returns where those pages end.
 * Reading the others would create them, and most threads run little of a large program's code. */
static uint32_t skip_untouched(const struct slab *slab, uint32_t *counter)
{
    long data =
        sys(SYS_lseek, slab->descriptor, slab->offset + *counter * sizeof(uint64_t), SEEK_DATA);
    long hole = data < 0 ? data : sys(SYS_lseek, slab->descriptor, data, SEEK_HOLE);
    if (data == -ENXIO)
        *counter = counter_count;
    if (hole < 0)
        return counter_count;
    *counter = smaller((data - slab->offset) / sizeof(uint64_t), counter_count);
    return smaller((hole - slab->offset) / sizeof(uint64_t), counter_count);
}

void journal_tally(uint32_t stretch, const struct slab *slab)
{
    uint64_t *values = slab->counters;
    uint32_t counter = 0, touched_end = 0;
    do {
        struct ledger_tally *record =
            reserve(sizeof(*record) + TALLY_BATCH * sizeof(struct ledger_count));
        size_t count = 0;
        while (counter < counter_count && count < TALLY_BATCH) {
            if (counter == touched_end)
                touched_end = skip_untouched(slab, &counter);
            for (; counter < touched_end && count < TALLY_BATCH; counter++) {
                if (values[counter])
                    record->counts[count++] = (struct ledger_count){ counter, values[counter] };
            }
        }
        record->stretch = stretch;
        record->last = counter == counter_count;
        publish(LEDGER_TALLY, sizeof(*record) + count * sizeof(struct ledger_count));
    } while (counter < counter_count);
    /* Only now: until the last record is out, a reader would go by the slab. */
    for (counter = 0; counter < counter_count; counter = touched_end) {
        touched_end = skip_untouched(slab, &counter);
        memset(values + counter, 0, (touched_end - counter) * sizeof(*values));
    }
}

void journal_reaped(uint32_t process, int32_t pid, int32_t wait_status)
{
    APPEND(LEDGER_REAPED,
           (struct ledger_reaped){ .process = process, .pid = pid, .wait_status = wait_status });
}

void journal_thread_name(uint32_t thread, const char name[static LEDGER_NAME_SIZE])
{
    struct ledger_thread_name named = { .thread = thread };
    memcpy(named.name, name, sizeof(named.name));
    APPEND(LEDGER_THREAD_NAME, named);
}
