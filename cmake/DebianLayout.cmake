# CPack runs this on the files that it is about to pack, to follow Debian's policy.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/assay)

file(READ ${CPACK_ASSAY_SOURCE}/LICENSE licence)
file(READ ${CMAKE_CURRENT_LIST_DIR}/third-party.txt others)
file(WRITE ${doc}/copyright "${licence}\n${others}")

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "assay (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * NEWS lists the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
file(COPY_FILE ${CPACK_ASSAY_SOURCE}/CHANGELOG.md ${doc}/NEWS)

file(GLOB pages ${share}/man/*/*)
foreach(path IN LISTS pages ITEMS ${doc}/changelog ${doc}/NEWS)
  if(IS_SYMLINK ${path})
    file(READ_SYMLINK ${path} target)
    file(CREATE_LINK ${target}.gz ${path}.gz SYMBOLIC)
    file(REMOVE ${path})
  else()
    execute_process(COMMAND gzip -9n ${path} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

# Debian's zsh looks in site-functions only below /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}/usr COMMAND_ERROR_IS_FATAL ANY)
