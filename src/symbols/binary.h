/* An executable or shared library, opened to name the code in it.
 *
 * Addresses are the file's own (ELF virtual addresses, as objdump prints them). Tables are read on
 * first use, so naming functions never touches DWARF. Nothing here uses the network. Strings and
 * structures that a binary returns last until it is closed. One thread at a time may use it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct binary;

/* Tells a file from one that has since taken its place. */
struct file_identity {
    uint64_t device, inode, size;
    int64_t modified_ns;
};

/* These return NULL if the file is gone, unreadable, not ELF, or not the one that is asked for.
 * The caller then shows module and offset, never a name that might be wrong. */
struct binary *binary_open(const char *path, const struct file_identity *expected /* or NULL */);
/* `path` if it still has this build ID, else the separate debug file that has it. */
struct binary *binary_open_build(const char *path, const char *build_id);
/* Our own vDSO, which is that of every 64-bit process on this kernel. */
struct binary *binary_open_vdso(void);
void binary_close(struct binary *binary); /* accepts NULL */

const char *binary_build_id(const struct binary *binary); /* lower-case hexadecimal, or NULL */

/* The whole file, and when it was last written. */
const void *binary_image(const struct binary *binary, size_t *ret_size);
int64_t binary_modified_ns(const struct binary *binary);
/* The part of it from the first byte of code to the last. */
const void *binary_code(const struct binary *binary, size_t *ret_size);
/* A file is mapped, so what is written over it, as cp does, changes what an open binary holds. */
bool binary_was_overwritten(const struct binary *binary);
bool binary_is_x86_64(const struct binary *binary);

/* False if no loaded segment holds the offset or address. */
bool binary_address_of(const struct binary *binary, uint64_t file_offset, uint64_t *ret);
bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *ret);

/* The file's bytes for [address, address + size), or NULL. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size);

/* What an address is beyond its offset, in the code that a mapping from `file_offset` holds. */
bool binary_code_shift(const struct binary *binary, uint64_t file_offset, uint64_t *ret);

/* ---- Functions. ---- */

struct function_range {
    uint64_t start, end;
    const char *symbol; /* not demangled (see demangle.h); NULL if only the range is known */
};

/* False if neither a symbol, a PLT entry nor .eh_frame covers `address`. Every address in
 * [address, ret->end) has the same answer, so a walk in ascending order asks once a function. */
bool binary_find_function(struct binary *binary, uint64_t address, struct function_range *ret);

/* Whether the function that holds `address` has a return instruction. Known only on x86-64. */
bool binary_function_returns(struct binary *binary, uint64_t address);

/* Returns struct function_range, ascending: all that binary_find_function knows. */
GArray *binary_read_functions(struct binary *binary);

/* Returns the addresses (uint64_t) of the conditional branches in `functions`, on x86-64. */
GArray *binary_read_branches(struct binary *binary, const GArray *functions);

/* Whether it is code that the compiler moved out of a function, such as main.cold. */
bool function_is_cold_part(const struct function_range *function);

/* Appends to `entries` (uint64_t) the entry addresses of the functions that a user means by
 * `name`: plain, mangled, or demangled with or without arguments; compiler-made clones; and the
 * implementations behind an indirect function. */
void binary_find_entries(struct binary *binary, const char *name, GArray *entries);

/* Calls `visit` with the symbol, which may end in @VERSION, and the entry of each function. */
void binary_visit_functions(struct binary *binary,
                            void (*visit)(void *context, const char *symbol, uint64_t entry),
                            void *context);

/* ---- Variables. ---- */

struct variable {
    uint64_t address, size;
    const char *symbol;
};

/* Returns struct variable, ascending and not overlapping. Thread-local ones are left out. */
GArray *binary_read_variables(struct binary *binary);

/* The one of those that holds `address`, or NULL. */
const struct variable *binary_find_variable(struct binary *binary, uint64_t address);

/* ---- Linkage. ---- */

struct linkage {
    const char *soname; /* or NULL */
    GPtrArray *needed;  /* the libraries that the loader brings in for it; the caller frees it */
    bool open_ended;    /* it may load further libraries or start other programs */
};

void binary_read_linkage(struct binary *binary, struct linkage *ret);

/* Whether it needs a library whose name starts with `prefix`, or has that library's `section`. */
bool binary_links_to(const struct binary *binary, const char *prefix, const char *section);

/* ---- Source lines. ---- */

struct source_line {
    uint64_t end;     /* every address in [address, end) has the same answer */
    const char *file; /* interned in the binary: equal paths are equal pointers */
    uint32_t line;
    const char *inlined; /* symbol of the innermost inlined function here, or NULL */
};

/* Whether the file itself holds line tables, as against a separate debug file. Cheap. */
bool binary_has_own_lines(const struct binary *binary);
bool binary_has_lines(struct binary *binary); /* in either */

/* False if `address` has no line; ret->end is set even then. Reads only the compilation unit that
 * holds the address, from the file itself or else from its separate debug file. */
bool binary_find_line(struct binary *binary, uint64_t address, struct source_line *ret);

enum return_type {
    RETURNS_UNKNOWN,
    RETURNS_NOTHING,
    RETURNS_VOID_POINTER,
    RETURNS_POINTER, /* of another kind */
    RETURNS_VALUE,
};

struct source_frame {
    const char *symbol;    /* or NULL */
    const char *file;      /* or NULL */
    uint32_t line, column; /* the column is 0 if it is not known */
    enum return_type returns;
};

/* Appends to `frames` (struct source_frame) where `address` is in each inlined function, innermost
 * first, and then in the function that holds those. Nothing if it has no line. */
void binary_find_frames(struct binary *binary, uint64_t address, GArray *frames);
