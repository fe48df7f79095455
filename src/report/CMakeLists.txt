assay_find(JANSSON jansson>=2.13)
assay_component(report assay_analysis assay_validate assay_events PkgConfig::JANSSON)
add_subdirectory(html)
