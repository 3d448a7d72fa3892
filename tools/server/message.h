// Requests and responses as the routes see them, free of any HTTP library.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/error.h"

namespace rankfold {

using Clock = std::chrono::steady_clock;

inline constexpr std::string_view kJsonType = "application/json";

struct Route;

struct Request {
  std::string method;
  std::string path;   // still percent-encoded
  std::string query;  // likewise, without the '?'
  std::optional<std::string> host;
  std::optional<std::string> origin;
  std::optional<std::string> fetch_site;  // Sec-Fetch-Site
  std::optional<std::string> authorization;
  std::optional<std::string> api_key;  // X-API-Key
  std::optional<std::string> content_type;
  std::optional<std::string> idempotency_key;
  bool has_body = false;  // known before the body has arrived
  std::string body;
  Clock::time_point received;
  const Route* route = nullptr;  // once it is matched
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = kJsonType;
  std::string headers;  // whole lines, each ending in CR LF; never anything that a caller sent
};

// A failure that has a status of its own.
struct HttpError : Error {
  template <class... Args>
  HttpError(int http_status, std::string_view error_code, fmt::format_string<Args...> format,
            Args&&... args)
      : Error(format, std::forward<Args>(args)...), status(http_status), code(error_code) {}

  int status;
  std::string_view code;
  std::string headers;
};

struct ErrorReply {
  struct Detail {
    std::string code;
    std::string message;

    static void Fields(auto& self, auto&& visit) {
      visit(self.code, {.name = "code", .help = "for programs; it stays the same"});
      visit(self.message, {.name = "message", .help = "for people: the cause and the cure"});
    }
  } error;

  static void Fields(auto& self, auto&& visit) { visit(self.error, {.name = "error"}); }
};

// The one place where exceptions become statuses.
Response ErrorResponse(const std::exception& error);

// Where the work for a request may run.
enum class Lane {
  kInstant,  // takes no lock that is held for long
  kQuick,    // usually takes well under a millisecond
  kSlow,
  kWrite,  // waits for the disk or for another process
};

// What a server calls, from many threads at once.
class Handler {
 public:
  virtual ~Handler() = default;
  // Sees the request before its body is read, and throws to refuse it.
  virtual void Admit(Request& request) = 0;
  virtual Lane LaneOf(const Request& request) = 0;
  virtual Response Respond(const Request& request) = 0;
  // Sees every response, also those to requests that were refused or could not be read.
  virtual void Record(const Request& request, const Response& response) = 0;
};

}  // namespace rankfold
