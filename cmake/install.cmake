# What `cmake --install` puts in place: the components `program` and `development`.
include(CMakePackageConfigHelpers)

install(TARGETS rankfold COMPONENT program)

# Installs what `rankfold generate KIND` prints, as share/PATH.
function(rankfold_install_generated kind path)
  string(CONFIGURE [[
    set(file "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@CMAKE_INSTALL_DATADIR@/@path@")
    message(STATUS "Installing: ${file}")
    file(WRITE "${file}" "")
    execute_process(COMMAND "$<TARGET_FILE:rankfold>" generate @kind@ OUTPUT_FILE "${file}"
                    COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/@CMAKE_INSTALL_DATADIR@/@path@")
  ]] code @ONLY)
  install(CODE "${code}" COMPONENT program)
endfunction()

rankfold_install_generated(man man/man1/rankfold.1)
rankfold_install_generated(bash bash-completion/completions/rankfold)
rankfold_install_generated(zsh zsh/site-functions/_rankfold)
rankfold_install_generated(fish fish/vendor_completions.d/rankfold.fish)

# The headers name one another from the source's root, hence the second include directory.
add_library(rankfold_library INTERFACE)
set_target_properties(rankfold_library PROPERTIES EXPORT_NAME rankfold)
target_link_libraries(rankfold_library INTERFACE rankfold_api)
target_compile_features(rankfold_library INTERFACE cxx_std_20)
install(TARGETS rankfold_library rankfold_api rankfold_storage rankfold_formats rankfold_engine
        EXPORT rankfold-targets
        ARCHIVE COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${CMAKE_INSTALL_INCLUDEDIR}/rankfold)
install(DIRECTORY api engine storage DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/rankfold
        COMPONENT development FILES_MATCHING PATTERN *.h)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rankfold)
configure_file(cmake/rankfold-config.cmake.in rankfold-config.cmake @ONLY)
write_basic_package_version_file(rankfold-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT rankfold-targets NAMESPACE rankfold:: DESTINATION ${config_folder}
        COMPONENT development)
install(FILES cmake/dependencies.cmake cmake/libraries.cmake
              ${PROJECT_BINARY_DIR}/rankfold-config.cmake
              ${PROJECT_BINARY_DIR}/rankfold-config-version.cmake
        DESTINATION ${config_folder} COMPONENT development)
