assay_find(JANSSON jansson>=2.13)
assay_component(import assay_perf_data assay_store assay_meanings PkgConfig::JANSSON)
