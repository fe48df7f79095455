assay_find(SQLITE sqlite3>=3.35)  # the first with the functions that formulas use
assay_find(ZLIB zlib)
assay_component(store assay_base assay_symbols PkgConfig::SQLITE PkgConfig::ZLIB)
