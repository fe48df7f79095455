# `make fuzz` builds this: the whole command, with libFuzzer's main in place of its own.
if(ASSAY_FUZZ)
  add_executable(fuzz-result fuzz.c $<TARGET_PROPERTY:assay,SOURCES>)
  target_link_libraries(fuzz-result PRIVATE $<TARGET_PROPERTY:assay,LINK_LIBRARIES>)
  target_compile_definitions(fuzz-result PRIVATE $<TARGET_PROPERTY:assay,COMPILE_DEFINITIONS>
                             main=run_command_line)
  target_compile_options(fuzz-result PRIVATE -Wno-missing-prototypes)
  target_link_options(fuzz-result PRIVATE -fsanitize=fuzzer)
  assay_sanitize(fuzz-result)
endif()
