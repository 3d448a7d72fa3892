cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or Sanitize")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1 -fno-omit-frame-pointer" CACHE STRING "")

project(rankfold VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the unit tests" ON)
set(RANKFOLD_SANITIZERS "" CACHE STRING "A value for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The same objects serve the binary and the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Options structs are filled by designated initializers that name only some members.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(RANKFOLD_SANITIZERS)
  add_compile_options(-fsanitize=${RANKFOLD_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${RANKFOLD_SANITIZERS})
endif()

include(cmake/libraries.cmake)

add_subdirectory(engine)
add_subdirectory(storage)
add_subdirectory(api)
add_subdirectory(tools)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
