file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_engine STATIC ${sources})
target_include_directories(rankfold_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(rankfold_engine
                           PUBLIC "$<BUILD_INTERFACE:EIGEN_USE_BLAS;EIGEN_DONT_PARALLELIZE>")
target_link_libraries(
  rankfold_engine
  PUBLIC fmt::fmt lib::abseil
  PRIVATE OpenMP::OpenMP_CXX lib::eigen lib::spectra lib::clp lib::openblas lib::highway lib::icu
          lib::stemmer lib::qd)
