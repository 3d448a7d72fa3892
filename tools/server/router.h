// Finds a request's route, checks that it may be asked, and records how it went.
#pragma once

#include <vector>

#include "tools/server/message.h"
#include "tools/server/route.h"

namespace rankfold {

class Router final : public Handler {
 public:
  explicit Router(Daemon& daemon);

  void Admit(Request& request) override;
  Lane LaneOf(const Request& request) override;
  Response Respond(const Request& request) override;
  void Record(const Request& request, const Response& response) override;

 private:
  const Route& Match(const Request& request) const;

  Daemon& daemon_;
  std::vector<Route> routes_;
};

}  // namespace rankfold
