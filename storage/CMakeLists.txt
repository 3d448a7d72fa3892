add_subdirectory(formats)

rankfold_package(spdlog libspdlog-dev)
rankfold_find(xxhash libxxhash-dev HEADER xxhash.h LIBRARIES xxhash)
rankfold_find(rocksdb librocksdb-dev HEADER rocksdb/db.h
              LIBRARIES rocksdb snappy z bz2 lz4 zstd)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_storage STATIC ${sources})
target_link_libraries(
  rankfold_storage
  PUBLIC rankfold_formats
  PRIVATE lib::rocksdb lib::xxhash spdlog::spdlog)
