#include "engine/space/module.h"

#include <sys/stat.h>

#include "engine/journal/journal.h"
#include "engine/journal/mailbox.h"
#include "engine/journal/shared.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"

static const struct ledger_file_identity no_file;

static struct module *module_create(enum ledger_module_kind kind, uintptr_t base,
                                    const struct ledger_file_identity *file, const char *path)
{
    size_t path_size = strlen(path) + 1;
    struct module *module = memory_allocate(sizeof(*module) + path_size);
    module->number = journal_module(kind, base, file, path);
    module->kind = kind;
    module->base = base;
    module->file = *file;
    memcpy(module->path, path, path_size);
    return module;
}

void descriptor_path(int descriptor, char path[static LEDGER_PATH_SIZE])
{
    char link[TEXT_NUMBER_SIZE];
    long length = sys(SYS_readlink, text_number(link, "/proc/self/fd/", descriptor), path,
                      LEDGER_PATH_SIZE - 1);
    path[length < 0 ? 0 : length] = '\0';
}

struct module *module_from_file(int ledger_descriptor, int descriptor, uintptr_t start,
                                uint64_t offset)
{
    uintptr_t base = start - offset;
    struct stat status = { 0 };
    if (sys(SYS_fstat, descriptor, &status) < 0 || !S_ISREG(status.st_mode))
        return module_anonymous();
    char path[LEDGER_PATH_SIZE];
    descriptor_path(descriptor, path);
    struct ledger_file_identity file = {
        .device = status.st_dev,
        .inode = status.st_ino,
        .size = status.st_size,
        .modified_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
    };
    struct module *module = module_create(LEDGER_MODULE_FILE, base, &file, path);
    module->changes_unseen = text_after(path, "/memfd:") &&
                             sys(SYS_pread64, descriptor, path, 4, 0) == 4 &&
                             memcmp(path, "\177ELF", 4) != 0;
    if (has_option(LEDGER_SCOPED | LEDGER_CALLS) || has_model_part(LEDGER_MODEL_OBJECTS)) {
        struct mailbox_answer answer = mailbox_ask(ledger_descriptor, &file, module->path, offset);
        for (const struct ledger_hook *hook = answer.hooks + answer.hook_count;
             hook-- > answer.hooks;)
            module_add_hook(module, base + hook->file_offset, 1U << (hook->kind % HOOK_MAIN));
        module->variables = answer.variables;
        module->variable_count = answer.variable_count;
    }
    return module;
}

struct module *module_vdso(uintptr_t base)
{
    return module_create(LEDGER_MODULE_VDSO, base, &no_file, "");
}

struct module *module_anonymous(void)
{
    static struct module *anonymous;
    if (!anonymous)
        anonymous = module_create(LEDGER_MODULE_ANONYMOUS, 0, &no_file, "");
    return anonymous;
}

struct module *module_moved(const struct module *module, intptr_t distance)
{
    struct module *moved =
        module_create(module->kind, module->base + distance, &module->file, module->path);
    moved->changes_unseen = module->changes_unseen;
    for (const struct hook *hook = module->hooks; hook; hook = hook->next)
        module_add_hook(moved, hook->address + distance, hook->kinds);
    return moved;
}

void module_add_hook(struct module *module, uintptr_t address, uint32_t kinds)
{
    struct hook **place = &module->hooks;
    while (*place && (*place)->address < address)
        place = &(*place)->next;
    if (!*place || (*place)->address != address) {
        struct hook *hook = memory_allocate(sizeof(*hook));
        *hook = (struct hook){ .address = address, .next = *place };
        *place = hook;
    }
    (*place)->kinds |= kinds;
}

const struct hook *module_hook_from(const struct module *module, uintptr_t address)
{
    const struct hook *hook = module->hooks;
    while (hook && hook->address < address)
        hook = hook->next;
    return hook;
}

static uintptr_t end_of(const void *module, size_t index)
{
    return module_variable_end(module, index);
}

size_t module_variable_from(const struct module *module, uintptr_t address)
{
    return first_ending_after(address, module->variable_count, module, end_of);
}
