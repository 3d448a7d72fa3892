add_subdirectory(formats)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_storage STATIC ${sources})
target_link_libraries(
  rankfold_storage
  PUBLIC rankfold_formats
  PRIVATE lib::rocksdb lib::xxhash spdlog::spdlog)
