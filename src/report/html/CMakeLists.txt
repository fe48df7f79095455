find_program(ASSAY_ESBUILD esbuild REQUIRED)
find_file(ASSAY_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          NO_CMAKE_FIND_ROOT_PATH DOC "Chart.js 3 or later, as one script")

# The page as index.html takes it in: one script and one style sheet.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${page}/*.js ${page}/*.css)
configure_file(${page}/index.html ${bundle}/index.html COPYONLY)
configure_file(${ASSAY_CHART_JS} ${bundle}/chart.js COPYONLY)
add_custom_command(
  OUTPUT ${bundle}/main.js ${bundle}/style.css DEPENDS ${page_sources} WORKING_DIRECTORY ${page}
  COMMAND ${ASSAY_ESBUILD} main.js style.css --bundle --outdir=${bundle} --log-level=warning)

add_library(assay_page STATIC)
assay_embed(assay_page page_files ${bundle} index.html chart.js main.js style.css)

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(assay_report PRIVATE ${sources})
target_link_libraries(assay_report PRIVATE assay_page)
