# What the kernels count must be the same in every kind of build, so they have no sanitizers.
add_compile_options(-O2 -fno-lto)
add_library(assay_kernels STATIC loops.S routines.c workload.c)
target_link_libraries(assay_kernels PUBLIC assay_models)

if(ASSAY_HAVE_ENGINE)
  add_executable(assay-kernels main.c loops.S routines.c workload.c ../models/lines.c)
  # Validation finds each kernel by name, and exported names outlast strip.
  set_target_properties(assay-kernels PROPERTIES ENABLE_EXPORTS ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ASSAY_LIBEXEC_DIR})
  install(TARGETS assay-kernels DESTINATION ${ASSAY_LIBEXEC_DIR})
endif()
