// The team of an MPI job, and how such a job ends.
#pragma once

#include <mpi.h>

#include <vector>

#include "engine/base/team.h"
#include "tools/cli/program.h"

namespace rankfold {

// MPI must be initialised. Its own errors end the job.
class MpiTeam final : public Team {
 public:
  // `machine` holds the processes on this one.
  explicit MpiTeam(MPI_Comm machine);

  // Ends every process. Process 0 gives the message, so that it appears once however many fail.
  [[noreturn]] void Fail(const Outcome& outcome) const;

 private:
  void Transfer(const Sends& sends, const Receives& receives) const override;
  void Await(std::vector<MPI_Request>& requests) const;
  // Fails if there was a signal, or if another process has reported its failure to this one.
  void CheckForFailure() const;
};

}  // namespace rankfold
