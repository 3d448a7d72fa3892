file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_formats STATIC ${sources})
target_link_libraries(
  rankfold_formats
  PUBLIC rankfold_engine
  PRIVATE simdjson::simdjson lib::zlib lib::zstd lib::xml lib::md4c lib::icu lib::xxhash
          lib::highway Threads::Threads)
