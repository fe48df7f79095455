# What is installed for people and shells to read.
install(FILES completion/assay.bash DESTINATION share/bash-completion/completions RENAME assay)
install(FILES completion/_assay DESTINATION share/zsh/site-functions)
install(FILES ../README.md DESTINATION share/doc/assay)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/assay)
# What the manual links to. The command has its own copy of data/, and reads none of this.
install(DIRECTORY ../data DESTINATION share/doc/assay PATTERN events EXCLUDE)
foreach(path packages.txt data/events/corrections.ini src/store/model.h src/store/schema.h)
  cmake_path(GET path PARENT_PATH folder)
  install(FILES ../${path} DESTINATION share/doc/assay/${folder})
endforeach()

# The manual pages come from the command's own help, so it must be able to run here.
find_program(SCDOC scdoc)
if(NOT SCDOC OR CMAKE_CROSSCOMPILING OR ASSAY_SANITIZE)
  message(STATUS "No manual pages: they need scdoc, and a native build without sanitizers")
  return()
endif()
set(pages ${PROJECT_BINARY_DIR}/share/man)
file(GLOB inputs CONFIGURE_DEPENDS man/* ../docs/*.md)
add_custom_command(OUTPUT ${pages}/man1/assay.1 DEPENDS assay ${inputs} ../include/assay.h
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/make-pages $<TARGET_FILE:assay> ${SCDOC} ${pages}
  COMMENT "Writing the manual pages" VERBATIM)
add_custom_target(assay_manual ALL DEPENDS ${pages}/man1/assay.1)
install(DIRECTORY ${pages} DESTINATION share)
