# libassay. As with the command, the build tree has the layout of an installation. That has lib/,
# never lib64/ or a triplet, so that the package files can find the rest wherever it is moved.
set(lib ${PROJECT_BINARY_DIR}/lib)
set(include ${PROJECT_BINARY_DIR}/include)

function(library_part name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_options(${name} PRIVATE -fno-lto)  # it calls itself as a program would, for its cost
  assay_sanitize(${name})
endfunction()

library_part(libassay_regions attach.c cost.c fortran_regions.c pin.c recorder.c regions.c tree.c)
library_part(libassay_sets counter_set.c fortran_counters.c)
library_part(libassay_process process.c)
library_part(libassay_error error.c)
library_part(libassay_resolver resolver.c)
library_part(libassay_linked resolver_linked.c)
library_part(libassay_loaded resolver_loaded.c)
target_link_libraries(libassay_resolver PRIVATE assay_events)
target_compile_definitions(libassay_loaded PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
set_target_properties(assay_base assay_cpus assay_events PROPERTIES POSITION_INDEPENDENT_CODE ON)
foreach(component base counters cpus events)  # static_member can hide names only in machine code
  target_compile_options(assay_${component} PRIVATE -fno-lto)
endforeach()

# ---- Shared. It is never unloaded, since threads that end call into it. ----

function(export_only target map)
  set(map ${CMAKE_CURRENT_SOURCE_DIR}/${map})
  target_link_options(${target} PRIVATE LINKER:--version-script=${map},-z,now,-z,nodelete,--as-needed)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
  assay_sanitize(${target})
endfunction()

add_library(libassay SHARED)
target_link_libraries(libassay PRIVATE libassay_regions libassay_sets libassay_process
                                       libassay_error libassay_loaded assay_counters ${CMAKE_DL_LIBS})
set_target_properties(libassay PROPERTIES OUTPUT_NAME assay LIBRARY_OUTPUT_DIRECTORY ${lib}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
export_only(libassay libassay.map)

add_library(libassay_module MODULE)
target_link_libraries(libassay_module PRIVATE libassay_resolver libassay_error assay_events)
set_target_properties(libassay_module PROPERTIES PREFIX ""
                      OUTPUT_NAME resolver-${PROJECT_VERSION}
                      LIBRARY_OUTPUT_DIRECTORY ${lib}/assay)
export_only(libassay_module resolver.map)
add_dependencies(libassay libassay_module)

# ---- Static: two objects, each whole, in which only assay_* is global. So our names cannot clash
# with a program's, and one that has only regions links nothing of the catalogue. ----

function(static_member name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "PARTS;COMPONENTS")
  list(TRANSFORM _PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  list(TRANSFORM _COMPONENTS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_custom_command(OUTPUT ${name} DEPENDS ${objects} ${_PARTS} ${_COMPONENTS}
    COMMAND ${CMAKE_LINKER} -r -o ${name} ${objects} --start-group ${archives} --end-group
    COMMAND ${CMAKE_OBJCOPY} -w -G !assay_private_* -G !assay_board -G assay_* ${name}
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

static_member(regions.o PARTS libassay_regions libassay_process COMPONENTS assay_counters)
static_member(counters.o
              PARTS libassay_sets libassay_process libassay_error libassay_linked libassay_resolver
              COMPONENTS assay_counters assay_events assay_cpus assay_base)
add_library(libassay_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/regions.o
                                   ${CMAKE_CURRENT_BINARY_DIR}/counters.o)
set_target_properties(libassay_static PROPERTIES OUTPUT_NAME assay LINKER_LANGUAGE C
                      ARCHIVE_OUTPUT_DIRECTORY ${lib})

# ---- Headers and package files. ----

configure_file(../include/assay.h ${include}/assay.h COPYONLY)
configure_file(../include/assay.f90 ${include}/assay.f90 COPYONLY)
find_program(GFORTRAN gfortran)
if(GFORTRAN AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT ${include}/assay.mod DEPENDS ${include}/assay.f90
    COMMAND ${GFORTRAN} -fsyntax-only -Wall -std=f2018 -J ${include} ${include}/assay.f90
    COMMAND ${CMAKE_COMMAND} -E touch ${include}/assay.mod)
  add_custom_target(libassay_fortran ALL DEPENDS ${include}/assay.mod)
endif()

set(catalogue_libraries ${ASSAY_GLIB_LIBRARIES} ${ASSAY_INIH_LIBRARIES} ${EVENTS_JANSSON_LIBRARIES} m)
set(static_flags ${ASSAY_GLIB_STATIC_LDFLAGS} ${ASSAY_INIH_STATIC_LDFLAGS}
                 ${EVENTS_JANSSON_STATIC_LDFLAGS} -lm)
foreach(directory IN LISTS CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  list(REMOVE_ITEM static_flags -L${directory})
endforeach()
list(JOIN static_flags " " static_flags)
configure_file(assay.pc.in ${lib}/pkgconfig/assay.pc @ONLY)
configure_file(assay-config.cmake.in ${lib}/cmake/assay/assay-config.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${lib}/cmake/assay/assay-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)

# A project that fetches assay links the same names as one that finds it installed.
target_include_directories(libassay INTERFACE ${include})
target_include_directories(libassay_static INTERFACE ${include})
add_library(libassay_static_counters INTERFACE)
target_link_libraries(libassay_static_counters INTERFACE libassay_static ${catalogue_libraries})
add_library(assay::assay ALIAS libassay)
add_library(assay::static ALIAS libassay_static)
add_library(assay::static_counters ALIAS libassay_static_counters)

install(TARGETS libassay libassay_static DESTINATION lib)
install(TARGETS libassay_module DESTINATION lib/assay)
install(DIRECTORY ${lib}/pkgconfig ${lib}/cmake DESTINATION lib)
install(DIRECTORY ${include}/ DESTINATION include)
