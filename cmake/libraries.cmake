# Finds outside libraries, and names the Debian package of any that is missing.
# A program gets the archive where there is one, because loading shared libraries would take most of
# a lookup. The Python module gets the shared library, because archives are not position-independent.

add_link_options(LINKER:--as-needed)
set(IN_PROGRAM "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")

# rankfold_find(NAME PACKAGE HEADER file [SUFFIXES dir...] [LIBRARIES name...]) defines lib::NAME.
function(rankfold_find name package)
  cmake_parse_arguments(ARG "" "HEADER" "SUFFIXES;LIBRARIES" ${ARGN})
  add_library(lib::${name} INTERFACE IMPORTED GLOBAL)
  find_path(${name}_INCLUDE_DIR ${ARG_HEADER} PATH_SUFFIXES ${ARG_SUFFIXES})
  if(NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "${ARG_HEADER} is missing: install ${package}")
  endif()
  target_include_directories(lib::${name} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARG_LIBRARIES)
    set(places PATH_SUFFIXES ${ARG_SUFFIXES} PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    find_library(${library}_FOR_PROGRAMS NAMES lib${library}.a ${library} NAMES_PER_DIR ${places})
    find_library(${library}_FOR_MODULES NAMES ${library} ${places})
    if(NOT ${library}_FOR_PROGRAMS)
      message(FATAL_ERROR "The library ${library} is missing: install ${package}")
    endif()
    target_link_libraries(
      lib::${name} INTERFACE "$<IF:${IN_PROGRAM},${${library}_FOR_PROGRAMS},${${library}_FOR_MODULES}>")
  endforeach()
endfunction()

# rankfold_package(NAME PACKAGE) is find_package for a library that ships its own CMake files.
macro(rankfold_package name package)
  find_package(${name} QUIET GLOBAL)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} is missing: install ${package}")
  endif()
endmacro()
