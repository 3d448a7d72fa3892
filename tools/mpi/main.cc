// rankfold-mpi: the `build` command of the command line, in every process of an MPI job.
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "tools/cli/console.h"
#include "tools/cli/program.h"
#include "tools/mpi/mpi_team.h"

namespace rankfold {
namespace {

bool IsSet(const char* variable) { return std::getenv(variable) != nullptr; }

bool WasAskedToBind() {
  constexpr std::array kSettings = {"OMPI_MCA_hwloc_base_binding_policy",
                                    "OMPI_MCA_hwloc_base_cpu_list", "OMPI_MCA_hwloc_base_cpu_set",
                                    "OMPI_MCA_rmaps_base_cpus_per_rank", "OMPI_MCA_orte_rankfile"};
  const char* mapping = std::getenv("OMPI_MCA_rmaps_base_mapping_policy");
  return std::ranges::any_of(kSettings, IsSet) ||
         (mapping != nullptr && strcasestr(mapping, ":pe=") != nullptr);
}

// By default mpirun holds each process to one core or socket, which would leave the rest of the
// machine idle. This takes back the processors that the launcher has.
void UndoDefaultBinding() {
  if (!IsSet("OMPI_MCA_orte_bound_at_launch") || WasAskedToBind()) return;
  cpu_set_t processors;
  if (sched_getaffinity(getppid(), sizeof(processors), &processors) != 0) return;
  sched_setaffinity(0, sizeof(processors), &processors);
}

// This process's processors, divided by the processes that may run on them. Collective.
int FairThreads(MPI_Comm machine, size_t processes) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof(own), &own);
  std::vector<cpu_set_t> all(processes);
  MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, machine);
  int rivals = 0;
  for (cpu_set_t& other : all) {
    CPU_AND(&other, &other, &own);
    rivals += CPU_COUNT(&other) > 0 ? 1 : 0;
  }
  if (rivals == 0 || IsSet("OMP_NUM_THREADS")) return AvailableThreads();
  return std::max(1, CPU_COUNT(&own) / rivals);
}

Outcome RunBuild(std::vector<std::string> words, const Context& context) {
  const std::string usage = "mpirun -n P rankfold-mpi build INDEX [FLAGS]";
  if (HasFlag(words, "--help", "-h")) {
    std::cout << "Usage: " << usage
              << "\n\nShares the command below among P processes. By default those of one machine "
                 "share its processors.\n\n"
              << std::flush;
    words = {"build", "--help"};
  }
  if (words.empty() || (words[0] != "build" && words[0] != "--version")) {
    return {2, "usage: " + usage + "; rankfold has the other commands"};
  }
  return RunProgram(words, context);
}

int RunJob(const std::vector<std::string>& words) {
  UndoDefaultBinding();
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  StartConsole();
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  const MpiTeam team(machine);
  if (!team.leads()) dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  const Outcome outcome =
      RunBuild(words, {.threads = FairThreads(machine, team.on_this_machine()), .team = &team});
  if (outcome.status != 0) team.Fail(outcome);
  // The others wait for process 0 here, where a failure is still heard of, and not in MPI_Finalize.
  team.Total(team.Agree(0));
  MPI_Finalize();
  return 0;
}

}  // namespace
}  // namespace rankfold

int main(int argc, char** argv) { return rankfold::RunJob({argv + 1, argv + argc}); }
