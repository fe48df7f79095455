include(CheckCSourceCompiles)

# Sanitizers are set for each target, so that the engine, which cannot have them, is left out.
function(assay_sanitize target)
  if(ASSAY_SANITIZE)
    set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(${target} PRIVATE ${flags} $<$<BOOL:${ASSAY_FUZZ}>:-fsanitize=fuzzer-no-link>)
    target_link_options(${target} PUBLIC ${flags})
  endif()
endfunction()

# assay_find(NAME MODULE...): the target PkgConfig::NAME. Loading a dozen shared libraries slows
# every start, so the command links archives where they exist. They do not suit a shared object.
function(assay_find name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
  if(NOT ASSAY_ARCHIVES OR ASSAY_SANITIZE)
    return()
  endif()
  foreach(library IN LISTS ${name}_STATIC_LIBRARIES)
    if(library MATCHES "^(m|dl|pthread|rt|atomic)$")
      list(APPEND libraries ${library})
      continue()
    endif()
    find_library(ARCHIVE_${library} lib${library}.a HINTS ${${name}_STATIC_LIBRARY_DIRS})
    if(NOT ARCHIVE_${library})
      return()
    endif()
    list(APPEND libraries ${ARCHIVE_${library}})
  endforeach()
  # Debian 13 has a libdw.a that lacks some of its own functions.
  list(GET libraries 0 first)
  set(CMAKE_REQUIRED_LIBRARIES -Wl,--whole-archive ${first} -Wl,--no-whole-archive ${libraries})
  set(CMAKE_REQUIRED_QUIET ON)
  check_c_source_compiles("int main(void) { return 0; }" ${name}_ARCHIVES_LINK)
  if(NOT ${name}_ARCHIVES_LINK)
    message(STATUS "${first} does not link, so the shared library is used")
    return()
  endif()
  set(is_command $<STREQUAL:$<TARGET_PROPERTY:NAME>,assay>)
  set_target_properties(PkgConfig::${name} PROPERTIES INTERFACE_LINK_LIBRARIES
                        "$<IF:${is_command},${libraries},${${name}_LINK_LIBRARIES}>")
endfunction()

# assay_component(NAME [LIBRARY...]): the static library assay_NAME, from this folder's C files.
function(assay_component name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(assay_${name} STATIC ${sources})
  target_link_libraries(assay_${name} PUBLIC ${ARGN})
  assay_sanitize(assay_${name})
endfunction()

# assay_embed(TARGET SYMBOL DIRECTORY [FILE...]): builds these files of the directory, or else all
# below it, into an array of struct embedded_file (src/base/embedded.h).
function(assay_embed target symbol directory)
  set(names ${ARGN})
  if(NOT names)
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${directory} ${directory}/*)
  endif()
  set(index 0)
  foreach(name IN LISTS names)
    string(APPEND table "    .quad .Lname${index}, .Lbytes${index}, .Lend${index} - .Lbytes${index}\n")
    string(APPEND contents ".Lname${index}: .asciz \"${name}\"\n.balign 8\n"
           ".Lbytes${index}: .incbin \"${directory}/${name}\"\n.Lend${index}: .byte 0\n")
    list(APPEND paths ${directory}/${name})
    math(EXPR index "${index} + 1")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded.S)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
       ".section .rodata\n@contents@.section .data.rel.ro, \"aw\"\n.balign 8\n\
.globl @symbol@\n@symbol@:\n@table@    .quad 0, 0, 0\n\
.section .note.GNU-stack, \"\", %progbits\n")
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}")
  target_sources(${target} PRIVATE ${source})
endfunction()
