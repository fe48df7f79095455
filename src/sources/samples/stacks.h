/* From what a sample holds to a stack in the store: a call chain, a copy of stack memory with
 * registers, or a record of calls from the CPU. */
#pragma once

#include "counters/sampler.h"
#include "sources/tracker/tracker.h"
#include "unwind/unwind.h"

struct stack_reader {
    struct store *store;
    struct tracker *tracker;
    const struct machine *machine; /* of the recording; NULL if its stack copies cannot be read */
    bool is_live;                  /* the threads can still be read, where a copy is too short */
    bool folds_kernel;             /* all of the kernel is one frame */

    uint64_t count, cut, continued; /* stacks so far; `continued` beyond their copy */
    uint64_t too_deep;              /* of the cut ones, those that outgrew their copy */
    uint64_t lost_in_generated;     /* those that led nowhere from generated code */
    uint64_t lost_without_file;     /* and those whose tables are in a file that is not here */
    bool reached_end_of_copy;       /* the last one did */

    struct unwinder *unwinder;
    GArray *frames, *return_slots;
    struct anchors *anchors;
    uint32_t kernel_module, unknown_module, foreign_module;
};

void stack_reader_clear(struct stack_reader *reader);

/* Sets the size of the copy to suit the sampler's rings, unless those are too small for any. */
struct obstacle stack_copy_fit(const struct sampler *sampler, struct perf_event_attr *attr);

bool attr_gives_stacks(const struct perf_event_attr *attr);

/* All of the kernel, as one function that has no callers. */
uint32_t stack_reader_kernel_stack(struct stack_reader *reader);

/* Where the sample was taken. Code in no mapping gets the module "[unknown]". */
struct stack_frame stack_reader_place(struct stack_reader *reader, struct tracked_thread *thread,
                                      const struct record *sample);

uint32_t stack_reader_sample(struct stack_reader *reader, struct tracked_thread *thread,
                             const struct perf_event_attr *attr, const struct record *record);

/* `copy` starts at the stack pointer. */
uint32_t stack_reader_unwind(struct stack_reader *reader, struct tracked_thread *thread,
                             const struct registers *registers, const uint8_t *copy, size_t size);
