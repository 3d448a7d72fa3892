rankfold_package(gflags libgflags-dev)
rankfold_package(tomlplusplus libtomlplusplus-dev)

file(GLOB sources CONFIGURE_DEPENDS common/*.cc)
add_library(rankfold_tools STATIC ${sources})
target_link_libraries(rankfold_tools PUBLIC rankfold_api)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(rankfold ${sources})
target_compile_definitions(rankfold PRIVATE RANKFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(rankfold PRIVATE rankfold_tools gflags spdlog::spdlog lib::icu
                                       tomlplusplus::tomlplusplus)
