# How outside libraries are found. A program gets the archive where there is one, because loading
# shared libraries would take most of a lookup. A module or a shared library gets the shared library,
# because archives are not position-independent.

set(rankfold_in_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
set(rankfold_packages "") # the Debian packages of all that was looked for
set(rankfold_missing "") # and of what was not found

# Sets `shared` and `archive` to the library's files; `archive` is the shared one if need be.
function(rankfold_find_files library)
  set(places PATH_SUFFIXES ${ARGN} PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
  find_library(RANKFOLD_${library}_LIBRARY ${library} ${places})
  set(shared ${RANKFOLD_${library}_LIBRARY})
  cmake_path(REPLACE_EXTENSION shared a OUTPUT_VARIABLE archive)
  # What an archive needs in turn is known only for the system's own.
  if(NOT RANKFOLD_LINK_ARCHIVES OR NOT EXISTS ${archive} OR NOT archive MATCHES "^(/usr)?/lib/")
    set(archive ${shared})
  endif()
  return(PROPAGATE shared archive)
endfunction()

# rankfold_find(NAME PACKAGE HEADER file [SUFFIXES dir...] [LIBRARIES name...] [ARCHIVE_NEEDS name...])
# defines lib::NAME. ARCHIVE_NEEDS are what the shared library would have brought along by itself.
function(rankfold_find name package)
  cmake_parse_arguments(ARG "" "HEADER" "SUFFIXES;LIBRARIES;ARCHIVE_NEEDS" ${ARGN})
  list(APPEND rankfold_packages ${package})
  add_library(lib::${name} INTERFACE IMPORTED)
  find_path(RANKFOLD_${name}_INCLUDE_DIR ${ARG_HEADER} PATH_SUFFIXES ${ARG_SUFFIXES})
  if(NOT RANKFOLD_${name}_INCLUDE_DIR)
    list(APPEND rankfold_missing ${package})
  endif()
  target_include_directories(lib::${name} INTERFACE ${RANKFOLD_${name}_INCLUDE_DIR})

  foreach(library IN LISTS ARG_LIBRARIES)
    rankfold_find_files(${library} ${ARG_SUFFIXES})
    if(NOT shared)
      list(APPEND rankfold_missing ${package})
    endif()
    target_link_libraries(lib::${name} INTERFACE "$<IF:${rankfold_in_program},${archive},${shared}>")
  endforeach()

  if(NOT "${archive}" STREQUAL "${shared}")
    foreach(library IN LISTS ARG_ARCHIVE_NEEDS)
      rankfold_find_files(${library})
      if(archive) # some exist on some processors only
        target_link_libraries(lib::${name} INTERFACE "$<${rankfold_in_program}:${archive}>")
      endif()
    endforeach()
  endif()
  return(PROPAGATE rankfold_packages rankfold_missing)
endfunction()

# rankfold_package(NAME PACKAGE) is find_package for a library that ships its own CMake files.
macro(rankfold_package name package)
  list(APPEND rankfold_packages ${package})
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND rankfold_missing ${package})
  endif()
endmacro()

# Stops, naming every package that is missing so far.
function(rankfold_report_missing)
  if(rankfold_missing)
    list(REMOVE_DUPLICATES rankfold_missing)
    list(JOIN rankfold_missing " " names)
    message(FATAL_ERROR "rankfold needs libraries that are missing. On Debian and Ubuntu:\n"
                        "  sudo apt install ${names}\n")
  endif()
endfunction()
