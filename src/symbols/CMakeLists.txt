assay_find(ELFUTILS libdw libelf)
assay_find(DEBUG_FILE_CODECS libdeflate liblzma libzstd zlib)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
assay_component(symbols assay_base PkgConfig::ELFUTILS PkgConfig::DEBUG_FILE_CODECS
                ${IBERTY_LIBRARY} ${ZYDIS_LIBRARY})
