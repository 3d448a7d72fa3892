# Finds outside libraries, and names the Debian package of any that is missing.
# An archive is preferred where there is one: loading shared libraries would take most of a lookup.

add_link_options(LINKER:--as-needed)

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
    find_library(${library}_FILE NAMES lib${library}.a ${library} PATH_SUFFIXES ${ARG_SUFFIXES}
                 PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    if(NOT ${library}_FILE)
      message(FATAL_ERROR "The library ${library} is missing: install ${package}")
    endif()
    target_link_libraries(lib::${name} INTERFACE ${${library}_FILE})
  endforeach()
endfunction()

# rankfold_package(NAME PACKAGE) is find_package for a library that ships its own CMake files.
macro(rankfold_package name package)
  find_package(${name} QUIET GLOBAL)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} is missing: install ${package}")
  endif()
endmacro()

# Points the targets of the packages found in this folder at their archives, where they have them.
function(rankfold_prefer_archives)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(shared ${target} IMPORTED_LOCATION_NONE)
    string(REGEX REPLACE "\\.so.*" ".a" archive ${shared})
    if(EXISTS ${archive})
      set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_NONE ${archive})
    endif()
  endforeach()
endfunction()
