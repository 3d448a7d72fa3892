rankfold_package(gflags libgflags-dev)
rankfold_find(toml libtomlplusplus-dev HEADER toml++/toml.h)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(rankfold ${sources})
target_compile_definitions(rankfold PRIVATE RANKFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(rankfold PRIVATE rankfold_api gflags spdlog::spdlog lib::toml)
