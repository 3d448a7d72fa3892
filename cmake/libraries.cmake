# Finds outside libraries, and names the Debian package of any that is missing.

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
    find_library(${library}_LIBRARY ${library} PATH_SUFFIXES ${ARG_SUFFIXES})
    if(NOT ${library}_LIBRARY)
      message(FATAL_ERROR "The library ${library} is missing: install ${package}")
    endif()
    target_link_libraries(lib::${name} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

# rankfold_package(NAME PACKAGE) is find_package for a library that ships its own CMake files.
macro(rankfold_package name package)
  find_package(${name} QUIET GLOBAL)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} is missing: install ${package}")
  endif()
endmacro()
