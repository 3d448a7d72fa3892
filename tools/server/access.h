// Who may ask for what: the keys, and the checks that keep out a page from another origin which
// runs in the user's browser.
#pragma once

#include <string>
#include <vector>

#include "tools/server/message.h"

namespace rankfold {

enum class Permission { kPublic, kQuery, kWrite };

struct AccessSettings {
  std::string host;  // as it was given to listen on
  bool is_loopback = true;
  std::vector<std::string> allowed_hosts;
  bool read_only = false;
};

class Access {
 public:
  // Reads the keys from the environment. Throws UsageError for settings that would leave the index
  // open to other machines.
  explicit Access(AccessSettings settings);

  bool needs_key() const { return !key_.empty(); }

  // Throws HttpError unless the request may go on.
  void Check(const Request& request, Permission needed) const;

 private:
  void CheckHost(std::string_view host) const;
  void CheckKey(const Request& request, Permission needed) const;

  AccessSettings settings_;
  std::string key_;
  std::string query_key_;
};

}  // namespace rankfold
