# What the library needs. find_package(rankfold) reads this file too.
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)

find_package(Threads REQUIRED)
rankfold_package(OpenMP libgomp1)
rankfold_package(absl libabsl-dev)
rankfold_package(fmt libfmt-dev)
rankfold_package(simdjson libsimdjson-dev)
rankfold_package(spdlog libspdlog-dev)

rankfold_find(eigen libeigen3-dev HEADER Eigen/Core SUFFIXES eigen3)
rankfold_find(spectra libspectra-dev HEADER Spectra/SymEigsSolver.h)
rankfold_find(openblas libopenblas-openmp-dev HEADER cblas.h SUFFIXES openblas-openmp
              LIBRARIES openblas ARCHIVE_NEEDS gfortran quadmath)
rankfold_find(highway libhwy-dev HEADER hwy/highway.h LIBRARIES hwy)
rankfold_find(clp coinor-libclp-dev HEADER Clp_C_Interface.h SUFFIXES coin
              LIBRARIES Clp CoinUtils ARCHIVE_NEEDS bz2 z)
rankfold_find(qd libqd-dev HEADER qd/dd_real.h LIBRARIES qd)
rankfold_find(icu libicu-dev HEADER unicode/uchar.h LIBRARIES icui18n icuuc icudata)
rankfold_find(stemmer libstemmer-dev HEADER libstemmer.h LIBRARIES stemmer)
rankfold_find(xml libxml2-dev HEADER libxml/HTMLparser.h SUFFIXES libxml2
              LIBRARIES xml2 ARCHIVE_NEEDS icuuc icudata z lzma)
rankfold_find(md4c libmd4c-html0-dev HEADER md4c-html.h LIBRARIES md4c-html)
rankfold_find(md4c_parser libmd4c-dev HEADER md4c.h)
rankfold_find(zlib zlib1g-dev HEADER zlib.h LIBRARIES z)
rankfold_find(zstd libzstd-dev HEADER zstd.h LIBRARIES zstd)
rankfold_find(xxhash libxxhash-dev HEADER xxhash.h LIBRARIES xxhash)
rankfold_find(rocksdb librocksdb-dev HEADER rocksdb/db.h
              LIBRARIES rocksdb ARCHIVE_NEEDS snappy z bz2 lz4 zstd)

# Abseil's CMake files know only its shared libraries. Its many archives go in as one group, from
# which the linker takes what it needs.
add_library(lib::abseil INTERFACE IMPORTED)
block()
  set(shared absl::flat_hash_map absl::flat_hash_set absl::strings absl::time)
  file(GLOB archives ${absl_DIR}/../../libabsl_*.a)
  if(RANKFOLD_LINK_ARCHIVES AND archives)
    list(JOIN archives "$<COMMA>" group)
    set(group "-Wl$<COMMA>--start-group$<COMMA>${group}$<COMMA>--end-group")
    set(shared absl::config "$<IF:${rankfold_in_program},${group},${shared}>")
  endif()
  set_target_properties(lib::abseil PROPERTIES INTERFACE_LINK_LIBRARIES "${shared}")
endblock()
