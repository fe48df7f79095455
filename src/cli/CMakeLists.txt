file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(assay ${sources})
target_link_libraries(assay PRIVATE assay_export assay_report assay_import)
target_compile_definitions(assay PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
set_target_properties(assay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ASSAY_BIN_DIR})
assay_sanitize(assay)
# Relocating the sanitizers' tables would slow each of the tests' thousands of starts.
target_link_options(assay PRIVATE $<$<BOOL:${ASSAY_SANITIZE}>:-no-pie>)
install(TARGETS assay DESTINATION ${ASSAY_BIN_DIR})
