#include "symbols/frame_rules.h"

#include "symbols/binary_private.h"
#include "symbols/dwarf_file.h"

enum {
    ENTRY_CODE_SIZE = 128
};

Dwarf_Frame *binary_frame_rules(struct binary *binary, uint64_t address)
{
    if (!binary->sought_rules) {
        binary->sought_rules = true;
        binary->eh_rules = dwarf_getcfi_elf(binary->file->elf);
    }
    Dwarf_Frame *rules = NULL;
    if (dwarf_cfi_addrframe(binary->eh_rules, address, &rules) == 0)
        return rules;
    if (!binary->sought_debug_rules) {
        binary->sought_debug_rules = true;
        const struct elf_file *file = binary->file;
        if (!elf_file_has_section(file, ".debug_frame"))
            file = binary_debug_file(binary);
        if (file && elf_file_has_section(file, ".debug_frame"))
            binary->debug_rules = dwarf_file_begin(file);
    }
    return dwarf_cfi_addrframe(dwarf_getcfi(binary->debug_rules), address, &rules) == 0 ? rules
                                                                                        : NULL;
}

bool binary_is_entry_code(const struct binary *binary, uint64_t address)
{
    uint64_t entry = binary->file->header.e_entry;
    return entry && address - entry < ENTRY_CODE_SIZE;
}
