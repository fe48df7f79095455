#include "engine/loader/image.h"

#include <sys/mman.h>

#include "engine/journal/shared.h"
#include "engine/model/objects.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"
#include "engine/translator/instruction.h"
#include "engine/translator/zone.h"

enum {
    ENTRY_CODE_LENGTH = 16
};

static uintptr_t map(uintptr_t address, size_t size, int protection, int flags, int descriptor,
                     uint64_t offset)
{
    long result = sys(SYS_mmap, address, size, protection, MAP_PRIVATE | flags, descriptor, offset);
    if (sys_failed(result))
        engine_fail("the program cannot be mapped into memory",
                    "check that it runs without assay, and has room under ulimit -v", (int)-result);
    return result;
}

static int protection_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & (PF_R | PF_X) ? PROT_READ : 0) |
           (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static void load_segment(int ledger_descriptor, int descriptor, const Elf64_Phdr *segment,
                         uintptr_t bias)
{
    uintptr_t address = bias + segment->p_vaddr, start = align_down(address, PAGE);
    uintptr_t file_end = address + segment->p_filesz;
    uintptr_t zeros = segment->p_filesz ? align_up(file_end, PAGE) : start;
    uintptr_t end = align_up(address + segment->p_memsz, PAGE);
    int protection = protection_of(segment);
    struct object *object =
        has_model_part(LEDGER_MODEL_OBJECTS) ? object_for_file(descriptor) : NULL;
    if (segment->p_filesz) {
        map(start, zeros - start, protection, MAP_FIXED, descriptor,
            segment->p_offset - (address - start));
        if ((protection & PROT_WRITE) && segment->p_memsz > segment->p_filesz)
            memset((void *)file_end, 0, zeros - file_end);
        struct module *module =
            protection & PROT_EXEC
                ? module_from_file(ledger_descriptor, descriptor, address, segment->p_offset)
                : NULL;
        if (module)
            objects_add_variables(module);
        space_add((struct mapping){ start, zeros, module, protection, .paging = PAGING_ALWAYS_SMALL,
                                    .object = object });
    }
    if (end > zeros) {
        map(zeros, end - zeros, protection, MAP_FIXED | MAP_ANONYMOUS, -1, 0);
        space_add((struct mapping){ zeros, end, NULL, protection, .object = object });
    }
}

/* Holds the whole range while the segments go in, and gives its start. */
static uintptr_t reserve(const struct elf_file *file, uintptr_t start, size_t size,
                         uint64_t alignment, enum code_role role)
{
    int flags = MAP_ANONYMOUS | MAP_NORESERVE;
    if (file->header.e_type == ET_EXEC)
        return map(start, size, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0);
    size_t padded = size + alignment - PAGE;
    uintptr_t chosen = space_choose_for_code(padded, role);
    uintptr_t held =
        map(chosen, padded, PROT_NONE, flags | (chosen ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    start = align_up(held, alignment);
    sys(SYS_munmap, held, start - held);
    sys(SYS_munmap, start + size, held + padded - (start + size));
    return start;
}

struct image image_load(const struct elf_file *file, enum code_role role, int ledger_descriptor)
{
    const Elf64_Ehdr *header = &file->header;
    const Elf64_Phdr *first = file->segments, *last = first + header->e_phnum;
    uintptr_t low = UINTPTR_MAX, high = 0, alignment = PAGE, headers = 0;
    for (const Elf64_Phdr *segment = first; segment < last; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        low = smaller(low, align_down(segment->p_vaddr, PAGE));
        high = larger(high, align_up(segment->p_vaddr + segment->p_memsz, PAGE));
        if (__builtin_popcountll(segment->p_align) == 1)
            alignment = larger(alignment, segment->p_align);
        if (header->e_phoff - segment->p_offset < segment->p_filesz)
            headers = segment->p_vaddr + header->e_phoff - segment->p_offset;
    }
    uintptr_t bias = reserve(file, low, high - low, alignment, role) - low, loaded = bias + low;
    for (const Elf64_Phdr *segment = first; segment < last; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        uintptr_t start = align_down(bias + segment->p_vaddr, PAGE);
        if (start > loaded)
            sys(SYS_munmap, loaded, start - loaded);
        load_segment(ledger_descriptor, file->descriptor, segment, bias);
        loaded = larger(loaded, align_up(bias + segment->p_vaddr + segment->p_memsz, PAGE));
    }
    return (struct image){ bias,           bias + low,     bias + high, bias + header->e_entry,
                           bias + headers, header->e_phnum };
}

void image_note_vdso(uintptr_t address)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)address;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(address + header->e_phoff);
    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD)
            space_add((struct mapping){ address, address + align_up(segments[i].p_memsz, PAGE),
                                        module_vdso(address), PROT_READ | PROT_EXEC });
    }
}

/* crt1 clears rbp, and passes main in rdi to the first thing that it calls. */
uintptr_t image_find_main(const struct image *image)
{
    const struct zone *zone = zone_at(image->entry);
    uintptr_t address = image->entry, named = 0;
    bool clears_rbp = false;
    struct instruction instruction;
    for (unsigned i = 0; zone && i < ENTRY_CODE_LENGTH && zone_holds(zone, address) &&
                         instruction_decode(address, zone->end, &instruction);
         i++) {
        const struct shape *shape = instruction.shape;
        if (shape->kind >= KIND_CONDITIONAL)
            break;
        clears_rbp |= shape->registers_set == 1U << RBP && !shape->registers_read;
        if (shape->first_register == RDI && (shape->traits & TRAIT_NAMES_DATA))
            named = instruction_named_address(&instruction);
        address += shape->length;
    }
    return clears_rbp && zone_holds(zone, named) ? named : image->entry;
}
