/* One ELF image: a file on disk, or bytes in memory. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

struct elf_file {
    Elf *elf;
    struct stat status; /* zero for an image in memory */
    char *path;         /* NULL for one */
    char *memory;       /* owned */
    char *build_id;     /* hexadecimal, or NULL */
    GElf_Ehdr header;
    size_t section_names;
};

/* Both return NULL for anything but an ELF image. The second takes `memory`, from g_malloc. */
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_adopt(char *memory, size_t size);
void elf_file_close(struct elf_file *file); /* accepts NULL */

/* Takes what has been read of a file out of our resident memory. Pointers into it stay good. */
void elf_file_release_pages(const struct elf_file *file);

/* In hexadecimal, for g_free; NULL if it is too short to be one. */
char *build_id_text(const void *bytes, ssize_t size);

/* The next section after `section` (NULL for the first) that has this type, with its header. */
Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Word type,
                               GElf_Shdr *header);
/* NULL unless the section is there and has contents. */
Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
bool elf_file_has_section(const struct elf_file *file, const char *name);
