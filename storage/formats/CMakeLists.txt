rankfold_package(simdjson libsimdjson-dev)
rankfold_find(zlib zlib1g-dev HEADER zlib.h LIBRARIES z)
rankfold_find(zstd libzstd-dev HEADER zstd.h LIBRARIES zstd)
rankfold_find(xml libxml2-dev HEADER libxml/HTMLparser.h SUFFIXES libxml2
              LIBRARIES xml2 icuuc icudata z lzma)
rankfold_find(md4c libmd4c-html0-dev HEADER md4c-html.h LIBRARIES md4c-html)
rankfold_find(content_hash libxxhash-dev HEADER xxhash.h LIBRARIES xxhash)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_formats STATIC ${sources})
target_link_libraries(
  rankfold_formats
  PUBLIC rankfold_engine
  PRIVATE simdjson::simdjson lib::zlib lib::zstd lib::xml lib::md4c lib::icu lib::content_hash
          absl::time Threads::Threads)
