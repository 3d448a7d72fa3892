# The .deb, which `cpack` makes of the components `program` and `debian`, and the wheel's notices.

# Both packages hold other libraries' code, so they carry those libraries' licences.
function(rankfold_install_licences folder component)
  set(indirect coinor-libcoinutils-dev libbz2-dev liblz4-dev liblzma-dev libsnappy-dev)
  list(REMOVE_ITEM rankfold_packages catch2)
  foreach(package IN LISTS rankfold_packages indirect)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} RENAME ${package} DESTINATION ${folder} OPTIONAL
            COMPONENT ${component} EXCLUDE_FROM_ALL)
  endforeach()
endfunction()

if(SKBUILD)
  rankfold_install_licences(rankfold/licences python)
  return()
endif()

set(debian COMPONENT debian EXCLUDE_FROM_ALL)
rankfold_install_licences(share/doc/rankfold/licences debian)
install(FILES LICENSE RENAME copyright DESTINATION share/doc/rankfold ${debian})
install(FILES configs/build.toml configs/nginx.conf DESTINATION share/doc/rankfold/examples ${debian})
install(FILES configs/rankfold.service DESTINATION lib/systemd/system ${debian})
install(FILES configs/serve.toml DESTINATION /etc/rankfold ${debian})
# Debian compresses manual pages, and its zsh looks in another folder under /usr.
install(CODE [[
  set(share "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share")
  execute_process(COMMAND gzip -9n "${share}/man/man1/rankfold.1" COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
]] ${debian})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} rankfold program /
                                 ${PROJECT_BINARY_DIR} rankfold debian /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rankfold authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "recommendation and similarity engine")
set(CPACK_PACKAGE_DESCRIPTION
    "Recommends items, predicts ratings, finds similar things and searches text,
by truncated SVD and least squares, from the command line or over HTTP.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/debian/)
include(CPack)
