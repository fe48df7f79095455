/* assay-engine: loads a program into this process and runs it under translation. ledger.h says how
 * it is started. This file is the only one that may call libc. */
#include <asm/hwcap2.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/rseq.h>

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/kernel/calls.h"
#include "engine/loader/stack.h"
#include "engine/model/model.h"
#include "engine/runtime/banks.h"
#include "engine/runtime/calls.h"
#include "engine/runtime/dispatch.h"
#include "engine/runtime/fp_watch.h"
#include "engine/runtime/random.h"
#include "engine/signals/signals.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/lock.h"
#include "engine/support/memory.h"
#include "engine/support/text.h"
#include "engine/translator/translate.h"

enum {
    FIRST_FLAGS = 0x202,
    SMALLEST_RSEQ = 32
};

static struct process first_process;
static struct program program;
static struct start_data start_data;
static bool running;

static struct failure_place locate_failure(void)
{
    if (!running)
        return (struct failure_place){ first_process.serial };
    const struct thread *thread = thread_current();
    struct failure_place place = { thread->process->serial, thread->guest.rip };
    const struct mapping *mapping = space_find(place.address);
    if (mapping && mapping->module) {
        place.module = mapping->module->path;
        place.file_offset = place.address - mapping->module->base;
    }
    return place;
}

static int adopt_own_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t end = 0;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            end = object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    }
    if (object->dlpi_addr != getauxval(AT_SYSINFO_EHDR))
        memory_adopt(object->dlpi_addr, end);
    return 0;
}

/* The kernel takes one rseq area for each thread, and that is to be the program's. */
static void give_up_rseq(void)
{
    if (__rseq_size)
        sys(SYS_rseq, cpu_fs_base() + __rseq_offset, larger(__rseq_size, SMALLEST_RSEQ),
            RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
}

static void join_run(const char *descriptor_text, const char *serial_text)
{
    int descriptor = (int)text_read_number(&descriptor_text);
    first_process.serial = text_read_number(&serial_text);
    ledger_attach(descriptor);
    failure_init(&ledger->failure, locate_failure);
    struct ledger_process *entry = ledger_map_process(descriptor, first_process.serial);
    if (entry->handover.valid) {
        memcpy(memory_guest_limits, entry->handover.memory_limits, sizeof(memory_guest_limits));
    } else {
        entry->pid = (int32_t)sys(SYS_getpid);
        ledger->command_descriptor = descriptor;
        descriptor = descriptor_move_away(descriptor);
    }
    first_process.entry = entry;
    first_process.ledger_descriptor = descriptor;
    first_process.random_state = entry->handover.random_state;
    journal_start(process_ledger(&first_process), first_process.serial);
}

static void open_program(const char *path)
{
    const struct ledger_handover *handover = &first_process.entry->handover;
    long descriptor =
        handover->valid ? handover->program_descriptor : program_open(AT_FDCWD, path, 0, &program);
    long result = descriptor < 0 ? descriptor : program_inspect((int)descriptor, &program);
    if (result < 0)
        engine_fail(
            "the engine cannot load the program",
            "it runs readable 64-bit x86 programs that are not setuid, and scripts for them",
            (int)-result);
    if (descriptor != program.executable.descriptor)
        sys(SYS_close, descriptor);
    descriptor_path(program.executable.descriptor, own_executable);
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/')
        name--;
    sys(SYS_prctl, PR_SET_NAME, name);
}

/* Returns whether there is any start-up before the program's own work. */
static bool load(struct thread *thread)
{
    int ledger_descriptor = process_ledger(thread->process);
    struct image executable = image_load(&program.executable, CODE_EXECUTABLE, ledger_descriptor),
                 interpreter = { 0 };
    if (program.interpreter.descriptor >= 0)
        interpreter = image_load(&program.interpreter, CODE_LIBRARY, ledger_descriptor);
    const struct mapping *loader = space_find(interpreter.entry);
    if (loader && loader->module)
        loader->module->is_loader = true;
    program_close(&program, -1);
    if (has_option(LEDGER_REPEATABLE))
        random_fill(thread->process, start_data.random, sizeof(start_data.random));
    const Elf64_Phdr *stack = elf_segment(&program.executable, PT_GNU_STACK);
    thread->guest = (struct registers){
        .r[RSP] = stack_build(&start_data, &executable, interpreter.bias,
                              stack && (stack->p_flags & PF_X)),
        .flags = FIRST_FLAGS,
        .rip = interpreter.entry ? interpreter.entry : executable.entry,
    };
    thread->stack_base = thread->guest.r[RSP];
    translator_start(thread->guest.rip);
    uintptr_t work = image_find_main(&executable);
    const struct mapping *mapping = space_find(work);
    if (work == thread->guest.rip || !mapping || !mapping->module)
        return false;
    module_add_hook(mapping->module, work, 1U << HOOK_MAIN);
    return true;
}

/* On the thread's own stack, since the program is to have the first one. */
static uint8_t *begin(struct thread *thread)
{
    static const struct xsave_area initial = { .mxcsr = MXCSR_DEFAULT };
    const struct ledger_handover *handover = &thread->process->entry->handover;
    signals_take_over(thread, handover);
    banks_open(thread, load(thread) ? LEDGER_PHASE_STARTUP : LEDGER_PHASE_PROGRAM);
    memory_apply_limits(true);
    engine_unlock();
    thread->area->guest.scope_wanted &= !handover->in_scope;
    calls_start(thread, true);
    banks_select(thread);
    cpu_xrstor(&initial, XSTATE_X87 | XSTATE_VECTORS);
    fp_conceal(thread);
    cpu_set_fs_base(0);
    running = true;
    signals_release(thread);
    return dispatch(thread);
}

int main(int argc, char **argv, char **environment)
{
    if (argc < 4)
        engine_fail("this program is a part of assay", "run 'assay count -- PROGRAM'", 0);
    memory_init();
    dl_iterate_phdr(adopt_own_code, NULL);
    join_run(argv[1], argv[2]);
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        engine_fail("this CPU or kernel does not let programs set their FS and GS bases",
                    "use Linux 5.9 or later, on a CPU from 2012 or later", 0);
    give_up_rseq();
    engine_lock_init();
    engine_lock();
    models_setup();
    calls_setup();
    translator_init(switch_leave_cache, process_ledger(&first_process));
    open_program(argv[3]);
    journal_program(argv[3], argv + 4);
    start_data_gather(&start_data, &program, argv[3], argv + 4, environment);

    struct thread *thread = thread_create(&first_process);
    if (!thread)
        engine_fail("the engine has no room to start", "raise the limit (ulimit -v)", ENOMEM);
    thread->own_process = first_process;
    thread->own_process.actions = &thread->own_actions;
    thread->process = &thread->own_process;
    thread_attach(thread);
    switch_start(thread, begin);
}
