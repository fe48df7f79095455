#include "sources/samples/stacks.h"

#include "sources/samples/anchors.h"
#include "symbols/binary.h"

#include <errno.h>

enum {
    MAX_EARLY_CODE = 1 << 25,
    MAX_COPY_SIZE = 65528, /* a record's size has 16 bits */
    MIN_COPY_SIZE = 4096,
    SAMPLES_IN_RING = 16,
};

struct unwinding {
    struct stack_reader *reader;
    struct tracked_thread *thread;
    uint32_t named_module; /* of the frame before */
    bool lacks_binary;     /* at the last frame */
};

void stack_reader_clear(struct stack_reader *reader)
{
    g_clear_pointer(&reader->unwinder, unwinder_destroy);
    g_clear_pointer(&reader->frames, g_array_unref);
    g_clear_pointer(&reader->return_slots, g_array_unref);
    g_clear_pointer(&reader->anchors, anchors_destroy);
}

struct obstacle stack_copy_fit(const struct sampler *sampler, struct perf_event_attr *attr)
{
    size_t size = sampler_health(sampler).ring_size / SAMPLES_IN_RING;
    attr->sample_stack_user = MIN(size, MAX_COPY_SIZE);
    return size < MIN_COPY_SIZE ? obstacle_of_ring(-EPERM) : (struct obstacle){ OBSTACLE_NONE };
}

static bool has_call_records(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool attr_gives_stacks(const struct perf_event_attr *attr)
{
    return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
           has_call_records(attr);
}

static uint32_t named_module(struct stack_reader *reader, uint32_t *module, const char *name)
{
    if (!*module) {
        *module = store_add_module(reader->store, name, NULL);
        store_name_code(reader->store, *module, 0, 1, name);
    }
    return *module;
}

/* Reads a binary's symbols while the program runs, so that nobody waits for that afterwards; but
 * not those of a huge one, since samples would be lost meanwhile. Later calls cost a search. */
static void read_names_early(struct tracked_thread *thread, uint64_t pc, struct location location)
{
    const struct tracked_mapping *code = space_find(thread->process->space, pc);
    struct function_range unused;
    if (code && location.binary && code->end - code->start < MAX_EARLY_CODE)
        binary_find_function(location.binary, location.address, &unused);
}

static struct stack_frame kernel_frame(struct stack_reader *reader)
{
    return (struct stack_frame){ named_module(reader, &reader->kernel_module, "[kernel]") };
}

uint32_t stack_reader_kernel_stack(struct stack_reader *reader)
{
    return store_frame(reader->store, 0, kernel_frame(reader));
}

struct stack_frame stack_reader_place(struct stack_reader *reader, struct tracked_thread *thread,
                                      const struct record *sample)
{
    if (record_is_foreign(sample))
        return (
            struct stack_frame){ named_module(reader, &reader->foreign_module, "[other machine]") };
    if (reader->folds_kernel && !record_is_user(sample))
        return kernel_frame(reader);
    /* A sample that skids across a system call has the mode of one side and the address of the
     * other. */
    bool is_torn = !record_is_user(sample) && space_find(thread->process->space, sample->sample.ip);
    struct location location =
        is_torn ? (struct location){ 0 }
                : tracker_locate_sample(reader->tracker, thread->process, sample);
    return (struct stack_frame){ location.module
                                     ?: named_module(reader, &reader->unknown_module, "[unknown]"),
                                 location.address };
}

/* ---- Copies of stack memory. ---- */

static bool locate(void *context, uint64_t pc, struct stack_frame *frame, struct binary **binary)
{
    struct unwinding *it = context;
    struct location location;
    bool found = tracker_locate(it->reader->tracker, it->thread->process, pc, &location);
    *frame = (struct stack_frame){ location.module, location.address };
    *binary = location.binary;
    if (it->reader->is_live && location.module != it->named_module)
        read_names_early(it->thread, pc, location);
    it->named_module = location.module;
    it->lacks_binary = found ? !location.binary : it->lacks_binary;
    return found;
}

/* Returns whether the stack is cut. `time_ns` is that of a live thread's sample, or 0. */
static bool add_unwound(struct stack_reader *reader, struct tracked_thread *thread,
                        const struct registers *registers, const uint8_t *copy, size_t size,
                        uint64_t time_ns)
{
    struct unwinding unwinding = { reader, thread };
    struct unwind_target target = { locate, copy, registers->values[registers->machine->sp], size,
                                    .context = &unwinding };
    if (time_ns) {
        reader->return_slots = reader->return_slots ?: g_array_new(false, false, sizeof(uint64_t));
        target.return_slots = g_array_set_size(reader->return_slots, 0);
    }
    reader->unwinder = reader->unwinder ?: unwinder_create();
    enum stack_end end = unwind(reader->unwinder, &target, registers, reader->frames);
    reader->reached_end_of_copy = end == STACK_OUT_OF_MEMORY;
    uint32_t last =
        g_array_index(reader->frames, struct stack_frame, reader->frames->len - 1).module;
    bool is_generated = last && last == thread->process->generated;
    reader->lost_in_generated += end == STACK_LOST && is_generated;
    reader->lost_without_file += end == STACK_LOST && !is_generated && unwinding.lacks_binary;
    if (end != STACK_OUT_OF_MEMORY)
        return end != STACK_WHOLE;
    if (time_ns && !reader->anchors)
        reader->anchors = anchors_create(reader->unwinder);
    struct deep_walk walk = { thread->tid, time_ns, &target, registers };
    bool is_whole = time_ns && anchors_complete(reader->anchors, &walk, reader->frames);
    reader->continued += is_whole;
    reader->too_deep += !is_whole;
    return !is_whole;
}

/* ---- Lists of addresses. ---- */

static bool add_address(struct stack_reader *reader, struct tracked_thread *thread,
                        uint64_t address, bool is_kernel)
{
    struct location location;
    if (is_kernel)
        location = tracker_locate_kernel(reader->tracker, address);
    else if (!tracker_locate(reader->tracker, thread->process, address, &location))
        return false;
    struct stack_frame frame = { location.module, location.address };
    g_array_append_val(reader->frames, frame);
    return true;
}

/* Returns whether the stack is cut. Without frame pointers a chain soon leads nowhere. */
static bool add_chain(struct stack_reader *reader, struct tracked_thread *thread,
                      const struct perf_event_attr *attr, const struct record *record,
                      bool wants_user)
{
    bool is_kernel = !record_is_user(record), has_called = false;
    for (uint64_t i = 0; i < record->sample.chain_length; i++) {
        uint64_t address = record->sample.chain[i];
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            is_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
            /* What follows is a guest's, or stands for a part that a later record has. */
            if (!is_kernel && address != (uint64_t)PERF_CONTEXT_USER)
                return true;
            has_called = false;
        } else if (is_kernel || wants_user) {
            if (!address && has_called)
                return false;
            if (!add_address(reader, thread, address - has_called, is_kernel))
                return true;
            has_called = true;
        }
    }
    return reader->frames->len >= (guint)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

static bool add_call_records(struct stack_reader *reader, struct tracked_thread *thread,
                             const struct record *record)
{
    enum {
        FEWEST_RECORDS = 16 /* that such a CPU holds; it has 16 or 32 */
    };
    const struct record_sample *sample = &record->sample;
    if (!add_address(reader, thread, record_is_user(record) ? sample->ip : sample->branches[1],
                     false))
        return true;
    for (uint64_t i = 0; i < sample->branch_count; i++) {
        if (!add_address(reader, thread, sample->branches[3 * i], false))
            return true;
    }
    return sample->branch_count % FEWEST_RECORDS == 0;
}

static void begin(struct stack_reader *reader)
{
    reader->frames = reader->frames ?: g_array_new(false, false, sizeof(struct stack_frame));
    reader->frames->len = 0;
}

static uint32_t finish(struct stack_reader *reader, bool is_cut)
{
    reader->count++;
    reader->cut += is_cut;
    return store_stack(reader->store, (const struct stack_frame *)reader->frames->data,
                       reader->frames->len, is_cut);
}

uint32_t stack_reader_sample(struct stack_reader *reader, struct tracked_thread *thread,
                             const struct perf_event_attr *attr, const struct record *record)
{
    const struct record_sample *sample = &record->sample;
    const struct machine *machine = reader->machine;
    if (machine && sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32)
        machine = machine == &machine_aarch64 ? NULL : &machine_i386;
    bool has_copy = attr->sample_type & PERF_SAMPLE_STACK_USER && sample->user_registers.abi;
    bool has_calls = has_call_records(attr) && sample->branch_count;
    struct stack_frame place = stack_reader_place(reader, thread, record);

    begin(reader);
    if (record_is_foreign(record)) {
        g_array_append_val(reader->frames, place);
        return finish(reader, true);
    }
    bool is_cut = add_chain(reader, thread, attr, record,
                            !has_calls && (!has_copy || !attr->exclude_callchain_user));
    if (!reader->frames->len && !record_is_user(record))
        g_array_append_val(reader->frames, place);
    if (has_calls) {
        is_cut = add_call_records(reader, thread, record);
    } else if (has_copy && (attr->exclude_callchain_user || !sample->chain_length)) {
        struct registers registers;
        if (machine)
            registers_from_perf(machine, attr->sample_regs_user, sample->user_registers.values,
                                &registers);
        is_cut = !machine || !registers_have(&registers, machine->sp) ||
                 add_unwound(reader, thread, &registers, sample->stack, sample->stack_size,
                             reader->is_live ? record->time : 0);
    }
    /* A precise sample knows its own address better than its chain does. */
    g_array_set_size(reader->frames, MAX(reader->frames->len, 1));
    g_array_index(reader->frames, struct stack_frame, 0) = place;
    return finish(reader, is_cut);
}

uint32_t stack_reader_unwind(struct stack_reader *reader, struct tracked_thread *thread,
                             const struct registers *registers, const uint8_t *copy, size_t size)
{
    begin(reader);
    return finish(reader, add_unwound(reader, thread, registers, copy, size, 0));
}
