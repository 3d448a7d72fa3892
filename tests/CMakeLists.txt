if(Catch2_VERSION VERSION_LESS 3)
  add_library(test_main OBJECT main.cc)
  target_link_libraries(test_main PUBLIC Catch2::Catch2)
else()
  add_library(test_main INTERFACE)
  target_include_directories(test_main INTERFACE catch2_3)
  target_link_libraries(test_main INTERFACE Catch2::Catch2WithMain)
endif()

# One program for each folder of unit tests, linked with no more than the layer that it tests.
function(rankfold_tests folder layer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(sources)
    cmake_path(GET folder FILENAME name)
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE test_main ${layer} ${ARGN})
    add_test(NAME ${name} COMMAND ${name}_tests)
  endif()
endfunction()

foreach(part linalg text model query analysis)
  rankfold_tests(engine/${part} rankfold_engine lib::eigen lib::highway)
endforeach()
rankfold_tests(storage/formats rankfold_formats)
rankfold_tests(storage rankfold_storage)
rankfold_tests(api rankfold_api)

# Preloaded by e2e/test_durability.py.
add_library(inject_fault MODULE faults/inject_fault.cc)
set_target_properties(inject_fault PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              CXX_VISIBILITY_PRESET default)

# Gives the linter this file's flags; tests/fuzz/run builds it with libFuzzer.
add_library(fuzz_readers OBJECT EXCLUDE_FROM_ALL fuzz/readers.cc)
target_link_libraries(fuzz_readers PRIVATE rankfold_formats)
