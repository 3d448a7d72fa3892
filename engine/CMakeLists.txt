rankfold_package(OpenMP libgomp1)
rankfold_package(fmt libfmt-dev)
rankfold_package(absl libabsl-dev)
rankfold_find(eigen libeigen3-dev HEADER Eigen/Core SUFFIXES eigen3)
rankfold_find(spectra libspectra-dev HEADER Spectra/SymEigsSolver.h)
rankfold_find(openblas libopenblas-openmp-dev HEADER cblas.h SUFFIXES openblas-openmp
              LIBRARIES openblas gfortran quadmath)
rankfold_find(highway libhwy-dev HEADER hwy/highway.h LIBRARIES hwy)
rankfold_find(icu libicu-dev HEADER unicode/uchar.h LIBRARIES icui18n icuuc icudata)
rankfold_find(stemmer libstemmer-dev HEADER libstemmer.h LIBRARIES stemmer)
rankfold_find(clp coinor-libclp-dev HEADER Clp_C_Interface.h SUFFIXES coin
              LIBRARIES Clp CoinUtils bz2 z)
rankfold_find(qd libqd-dev HEADER qd/dd_real.h LIBRARIES qd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(rankfold_engine STATIC ${sources})
target_include_directories(rankfold_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(rankfold_engine PUBLIC EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE)
target_link_libraries(
  rankfold_engine
  PUBLIC fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::strings
  PRIVATE OpenMP::OpenMP_CXX lib::eigen lib::spectra lib::clp lib::openblas lib::highway lib::icu
          lib::stemmer lib::qd)
