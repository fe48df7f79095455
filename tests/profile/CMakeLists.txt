# `make fuzz` builds this.
if(ASSAY_FUZZ)
  add_executable(fuzz-perf-data fuzz.c)
  target_link_libraries(fuzz-perf-data PRIVATE assay_report assay_import)
  target_link_options(fuzz-perf-data PRIVATE -fsanitize=fuzzer)
  assay_sanitize(fuzz-perf-data)
endif()
