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
# What an archive needs in turn differs between systems, and dependencies.cmake lists Debian 12's.
cmake_host_system_information(RESULT release QUERY DISTRIB_VERSION_CODENAME)
string(COMPARE EQUAL "${release}" bookworm on_debian_12)
option(RANKFOLD_LINK_ARCHIVES "Link programs to static libraries, for a quick start" ${on_debian_12})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The same objects serve the binary and the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Options structs are filled by designated initializers that name only some members.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(RANKFOLD_SANITIZERS)
  add_compile_options(-fsanitize=${RANKFOLD_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${RANKFOLD_SANITIZERS})
endif()
add_link_options(LINKER:--as-needed)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
# What the program needs beyond the library.
rankfold_package(tomlplusplus libtomlplusplus-dev)
rankfold_find(gflags libgflags-dev HEADER gflags/gflags.h LIBRARIES gflags)
rankfold_find(boost libboost-dev HEADER boost/beast/version.hpp)
rankfold_find(prometheus prometheus-cpp-dev HEADER prometheus/histogram.h
              LIBRARIES prometheus-cpp-core)
if(BUILD_TESTING)
  rankfold_package(Catch2 catch2)
endif()
rankfold_report_missing()

add_subdirectory(engine)
add_subdirectory(storage)
add_subdirectory(api)
add_subdirectory(tools)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
include(cmake/packages.cmake)
