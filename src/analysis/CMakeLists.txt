assay_component(analysis assay_plan assay_meanings assay_isa assay_store assay_symbols assay_verdicts)
file(GLOB parts CONFIGURE_DEPENDS */*.c)
target_sources(assay_analysis PRIVATE ${parts})
