#include "tools/mpi/mpi_team.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

#include "tools/cli/console.h"

namespace rankfold {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kDataTag = 0;
constexpr int kFailureTag = 1;  // the exit status in one byte, then the message

// MPI counts in int, so a longer message goes in pieces, which arrive in order.
constexpr size_t kLongestPiece = size_t{16} << 20;

size_t Ask(int (*question)(MPI_Comm, int*), MPI_Comm processes) {
  int answer = 0;
  question(processes, &answer);
  return answer;
}

std::string HostName() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

// `start` is MPI_Isend or MPI_Irecv.
template <class Byte>
void StartMessage(auto start, std::span<Byte> bytes, size_t process, int tag,
                  std::vector<MPI_Request>& requests) {
  for (size_t done = 0; done < bytes.size(); done += kLongestPiece) {
    start(&bytes[done], static_cast<int>(std::min(kLongestPiece, bytes.size() - done)), MPI_BYTE,
          static_cast<int>(process), tag, MPI_COMM_WORLD, &requests.emplace_back());
  }
}

// Also what moves the messages along.
bool AreDone(std::vector<MPI_Request>& requests) {
  int done = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
  return done != 0;
}

}  // namespace

MpiTeam::MpiTeam(MPI_Comm machine)
    : Team(Ask(MPI_Comm_rank, MPI_COMM_WORLD), Ask(MPI_Comm_size, MPI_COMM_WORLD),
           Ask(MPI_Comm_size, machine)) {}

void MpiTeam::Transfer(const Sends& sends, const Receives& receives) const {
  std::vector<MPI_Request> requests;
  // Each process starts with a different partner, so that none gets everyone's bytes at once.
  for (size_t step = 1; step < size(); ++step) {
    const size_t from = (process() + size() - step) % size();
    const size_t to = (process() + step) % size();
    StartMessage(MPI_Irecv, receives[from], from, kDataTag, requests);
    StartMessage(MPI_Isend, sends[to], to, kDataTag, requests);
  }
  Await(requests);
}

// MPI's own wait would hear of no failure, and would spin on a core that the process it waits for
// may need.
void MpiTeam::Await(std::vector<MPI_Request>& requests) const {
  constexpr std::chrono::microseconds kSpin(200);
  constexpr std::chrono::microseconds kNap(20);
  constexpr int kTestsBetweenNaps = 16;
  const Clock::time_point start = Clock::now();
  for (size_t tests = 1; !AreDone(requests); ++tests) {
    if (tests % kTestsBetweenNaps != 0 || Clock::now() - start < kSpin) continue;
    CheckForFailure();
    std::this_thread::sleep_for(kNap);
  }
}

void MpiTeam::CheckForFailure() const {
  if (WasInterrupted()) Fail({1, "interrupted"});
  int reported = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, kFailureTag, MPI_COMM_WORLD, &reported, &status);
  if (reported == 0) return;
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  std::string report(length, '\0');
  MPI_Recv(report.data(), length, MPI_BYTE, status.MPI_SOURCE, kFailureTag, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  Fail({report[0], report.substr(1)});
}

void MpiTeam::Fail(const Outcome& outcome) const {
  // If process 0 has not ended the job by then, it is busy or gone.
  constexpr std::chrono::seconds kPatience(10);
  std::string message = outcome.message;
  if (!leads()) {
    message = fmt::format("process {} on {}: {}", process(), HostName(), message);
    const std::string report = static_cast<char>(outcome.status) + message;
    std::vector<MPI_Request> requests;
    StartMessage(MPI_Isend, std::span(report), 0, kFailureTag, requests);
    for (const auto end = Clock::now() + kPatience; Clock::now() < end;) {
      AreDone(requests);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  LogError(message);
  size() > 1 ? MPI_Abort(MPI_COMM_WORLD, outcome.status) : MPI_Finalize();
  std::_Exit(outcome.status);
}

}  // namespace rankfold
