assay_component(launch assay_procfs)
