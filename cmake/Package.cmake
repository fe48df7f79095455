# The .deb. `make package` configures a build for it.
if(ASSAY_ARCHIVES OR ASSAY_SANITIZE)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The assay authors <root@localhost>")
if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"assay shows where a Linux program loses its time. It reads hardware counters
where they exist, and elsewhere counts exactly with its own binary translator.
It needs neither root nor a rebuild. The package also holds libassay, which
marks regions and reads counters from C, C++ and Fortran.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(control ${PROJECT_BINARY_DIR}/control)
file(WRITE ${control}/shlibs "libassay ${PROJECT_VERSION_MAJOR} assay (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libpfm4) # loaded on demand, so dpkg-shlibdeps cannot see it
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dbg, libglib2.0-dev, libinih-dev, libjansson-dev")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_ASSAY_SOURCE ${PROJECT_SOURCE_DIR})
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
