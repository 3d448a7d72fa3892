file(GLOB sources CONFIGURE_DEPENDS common/*.cc)
add_library(rankfold_tools STATIC ${sources})
target_link_libraries(rankfold_tools PUBLIC rankfold_api)

add_subdirectory(web)
add_subdirectory(server)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(rankfold ${sources})
target_compile_definitions(rankfold PRIVATE RANKFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(rankfold PRIVATE rankfold_server rankfold_tools lib::gflags spdlog::spdlog
                                       lib::icu lib::highway tomlplusplus::tomlplusplus)

add_subdirectory(python)
target_link_options(rankfold PRIVATE LINKER:--wrap=mmap) # see cli/address_space.cc
