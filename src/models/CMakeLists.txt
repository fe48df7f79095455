assay_component(models assay_cpus)
# The kernels time the processor, so they are the same in every kind of build.
set_source_files_properties(latency.c lines.c throughput.c PROPERTIES
                            COMPILE_OPTIONS "-O2;-fno-lto;-fno-sanitize=all;-ffp-contract=fast")
