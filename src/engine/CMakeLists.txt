enable_language(ASM)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_executable(assay-engine ${sources} ../isa/scaling.c)

# The thread pointer and the vector registers belong to the measured program. These flags come after
# a user's or a distribution's, so the engine is the same in every kind of build.
target_compile_options(assay-engine PRIVATE
  -O2 -fno-lto -mgeneral-regs-only -fno-stack-protector -fcf-protection=none -Wp,-U_FORTIFY_SOURCE
  -fno-strict-aliasing -fvisibility=hidden -fPIE
  $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
# It joins conditions with | on purpose, to spare branches.
target_compile_options(assay-engine PRIVATE
  $<$<C_COMPILER_ID:Clang>:-Wno-bitwise-instead-of-logical -Wno-bitwise-conditional-parentheses>)
# The map keeps the engine's own memcpy and its kin from replacing libc's in Zydis.
target_link_options(assay-engine PRIVATE
  -pie -Wl,-z,now -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/private.map)
target_link_libraries(assay-engine PRIVATE ${ZYDIS_LIBRARY})
set_target_properties(assay-engine PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ASSAY_LIBEXEC_DIR})
install(TARGETS assay-engine DESTINATION ${ASSAY_LIBEXEC_DIR})
