file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_server STATIC ${sources})
target_compile_definitions(rankfold_server PRIVATE RANKFOLD_VERSION="${PROJECT_VERSION}"
                                                   BOOST_BEAST_USE_STD_STRING_VIEW)
target_link_libraries(rankfold_server PRIVATE rankfold_tools rankfold_web lib::boost lib::prometheus
                                              simdjson::simdjson spdlog::spdlog)
