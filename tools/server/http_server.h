// An asynchronous HTTP/1.1 server.
//
// A few workers share all connections, and a quick request is answered on the worker that read it.
// Slow requests and writes each go to a pool. While every worker is stuck in a request that was
// not quick after all, the thread that called Run reads and writes in their place.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tools/server/message.h"

namespace rankfold {

struct HttpSettings {
  std::string host;
  uint16_t port = 0;
  int workers = 1;
  size_t max_connections = 0;
  size_t max_body_bytes = 0;
  std::chrono::milliseconds timeout{};  // to receive a whole request, or to send a response
  std::chrono::milliseconds idle_timeout{};
};

// Whether `host`, a name or an address, leads only to this machine. Throws UsageError if it leads
// nowhere.
bool IsLoopback(const std::string& host);

class HttpServer {
 public:
  // Listens at once. Throws Error if it cannot.
  explicit HttpServer(const HttpSettings& settings);
  ~HttpServer();

  // Such as "http://127.0.0.1:7420", with the port that was chosen for 0.
  std::string url() const;
  size_t connections() const;

  // Serves until `should_stop` returns true. Then it takes no new connection, and returns once the
  // requests under way are answered.
  void Run(Handler& handler, const std::function<bool()>& should_stop);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace rankfold
