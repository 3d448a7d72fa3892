#include "tools/server/access.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>

namespace rankfold {
namespace {

std::string KeyFromEnvironment(const char* name) {
  const char* value = std::getenv(name);
  std::string key = value == nullptr ? "" : value;
  absl::StripAsciiWhitespace(&key);
  return key;
}

// The time it takes depends on the length of `given` alone.
bool IsSameKey(std::string_view given, std::string_view key) {
  if (key.empty()) return false;
  volatile size_t difference = given.size() ^ key.size();
  for (size_t i = 0; i < given.size(); ++i) {
    difference = difference | static_cast<unsigned char>(given[i] ^ key[i % key.size()]);
  }
  return difference == 0;
}

std::string_view WithoutPort(std::string_view host) {
  return host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
}

// No DNS answer can point one of these at another machine, or another name at this one.
bool IsLoopbackName(std::string_view name) {
  if (name == "127.0.0.1" || name == "[::1]" ||
      absl::EqualsIgnoreCase(std::string(name), "localhost")) {
    return true;
  }
  in_addr address{};
  return name.starts_with("127.") && inet_pton(AF_INET, std::string(name).c_str(), &address) == 1;
}

void CheckOrigin(const Request& request) {
  const std::string host = request.host.value_or("");
  const bool foreign = request.origin &&
                       !absl::EqualsIgnoreCase(*request.origin, "http://" + host) &&
                       !absl::EqualsIgnoreCase(*request.origin, "https://" + host);
  if (foreign || request.fetch_site == "cross-site" || request.fetch_site == "same-site") {
    throw HttpError(403, "forbidden_origin",
                    "a page from another origin may not call this server: call it from your own "
                    "backend");
  }
}

// A form can be posted from anywhere, but JSON only with the server's consent.
void CheckContentType(const Request& request) {
  std::string type = request.content_type.value_or("");
  type.resize(std::min(type.find(';'), type.size()));
  if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(type), "application/json")) return;
  throw HttpError(415, "unsupported_type",
                  "the body must be JSON, sent with the header 'Content-Type: application/json' "
                  "(curl --json), but its type is {}",
                  type.empty() ? "not given" : type);
}

}  // namespace

Access::Access(AccessSettings settings)
    : settings_(std::move(settings)),
      key_(KeyFromEnvironment("RANKFOLD_API_KEY")),
      query_key_(KeyFromEnvironment("RANKFOLD_QUERY_KEY")) {
  const auto require_key = [&](const std::string& reason) {
    if (needs_key()) return;
    throw UsageError("{}, so set RANKFOLD_API_KEY, such as to the output of: openssl rand -hex 32",
                     reason);
  };
  if (!settings_.is_loopback) require_key("other machines can reach " + settings_.host);
  if (!settings_.allowed_hosts.empty()) require_key("--allow-host lets a proxy bring others in");
  if (!query_key_.empty()) require_key("RANKFOLD_QUERY_KEY alone would leave writes open");
  if (needs_key() && key_ == query_key_) {
    throw UsageError("RANKFOLD_QUERY_KEY must differ from RANKFOLD_API_KEY, or it could write");
  }
}

void Access::Check(const Request& request, Permission needed) const {
  // A browser always names the host.
  if (request.host) CheckHost(*request.host);
  if (needed == Permission::kPublic) return;
  if (request.origin || request.fetch_site) CheckOrigin(request);
  if (needs_key()) CheckKey(request, needed);
  if (needed == Permission::kWrite && settings_.read_only) {
    throw HttpError(403, "read_only", "this server was started with --read-only");
  }
  if (request.has_body) CheckContentType(request);
}

void Access::CheckHost(std::string_view host) const {
  // Beyond loopback the server's names are unknown, and the key keeps a rebound name out.
  if (!settings_.is_loopback && settings_.allowed_hosts.empty()) return;
  if (IsLoopbackName(WithoutPort(host))) return;
  const std::string name(WithoutPort(host));
  const auto is_name = [&](const std::string& allowed) {
    return absl::EqualsIgnoreCase(name, std::string(WithoutPort(allowed)));
  };
  if (is_name(settings_.host) || std::ranges::any_of(settings_.allowed_hosts, is_name)) return;
  throw HttpError(403, "forbidden_host",
                  "the Host '{}' is not a name of this server: use localhost, or start it with "
                  "--allow-host",
                  name);
}

void Access::CheckKey(const Request& request, Permission needed) const {
  const bool is_bearer =
      request.authorization && absl::StartsWithIgnoreCase(*request.authorization, "Bearer ");
  if (!is_bearer && !request.api_key) {
    throw HttpError(401, "unauthorized", "send the key in the header 'Authorization: Bearer KEY'");
  }
  std::string given = is_bearer ? request.authorization->substr(7) : *request.api_key;
  absl::StripAsciiWhitespace(&given);
  const bool may_write = IsSameKey(given, key_);
  const bool may_query = IsSameKey(given, query_key_);
  if (!may_write && !may_query) throw HttpError(401, "unauthorized", "the key is wrong");
  if (!may_write && needed == Permission::kWrite) {
    throw HttpError(403, "forbidden", "this key is for queries only");
  }
}

}  // namespace rankfold
