file(GLOB sources CONFIGURE_DEPENDS common/*.cc)
add_library(rankfold_tools STATIC ${sources})
target_link_libraries(rankfold_tools PUBLIC rankfold_api)

add_subdirectory(web)
add_subdirectory(server)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(rankfold_cli OBJECT ${sources})
target_compile_definitions(rankfold_cli PRIVATE RANKFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(rankfold_cli PUBLIC rankfold_server rankfold_tools lib::gflags spdlog::spdlog
                                          lib::icu lib::highway tomlplusplus::tomlplusplus)
target_link_options(rankfold_cli INTERFACE LINKER:--wrap=mmap) # see cli/address_space.cc

add_executable(rankfold cli/main.cc)
target_link_libraries(rankfold PRIVATE rankfold_cli)
add_custom_target(programs DEPENDS rankfold)

add_subdirectory(mpi)
add_subdirectory(python)
