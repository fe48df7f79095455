assay_component(procfs assay_base)
# LTO cannot see the names that top-level assembly defines.
target_compile_options(assay_procfs PRIVATE -fno-lto)

# The names of the system calls, from the kernel's headers.
if(CMAKE_SYSROOT)
  set(sysroot --sysroot=${CMAKE_SYSROOT})
endif()
execute_process(COMMAND ${CMAKE_C_COMPILER} ${sysroot} -E -dM -include asm/unistd.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" names "${macros}")
list(FILTER names EXCLUDE REGEX "__NR_(syscalls|arch_specific_syscall)$")
list(TRANSFORM names REPLACE "#define __NR_(.*)" "[__NR_\\1] = \"\\1\",")
list(JOIN names "\n" rows)
file(CONFIGURE OUTPUT syscall_table.c @ONLY CONTENT
     "#include <asm/unistd.h>\nconst char *const syscall_table[] = {\n@rows@\n};\n\
const unsigned long syscall_table_size = sizeof(syscall_table) / sizeof(*syscall_table);\n")
target_sources(assay_procfs PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/syscall_table.c)
