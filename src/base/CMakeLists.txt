# These names are global, so they must differ from those of a project that fetches libassay.
assay_find(ASSAY_GLIB glib-2.0>=2.72)
assay_find(ASSAY_INIH inih)
assay_component(base PkgConfig::ASSAY_GLIB PkgConfig::ASSAY_INIH m)
assay_embed(assay_base embedded_files ${PROJECT_SOURCE_DIR}/data)
