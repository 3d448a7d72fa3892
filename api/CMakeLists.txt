file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_api STATIC ${sources})
target_link_libraries(rankfold_api PUBLIC rankfold_storage)
