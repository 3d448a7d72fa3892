# Made only where MPI is installed. No other target links it.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  return()
endif()

add_executable(rankfold-mpi main.cc mpi_team.cc)
target_link_libraries(rankfold-mpi PRIVATE rankfold_cli MPI::MPI_CXX)
add_dependencies(programs rankfold-mpi)
install(TARGETS rankfold-mpi COMPONENT mpi OPTIONAL)
