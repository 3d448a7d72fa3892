// What /metrics tells Prometheus.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace rankfold {

class Rebuilder;
struct Route;

class Metrics {
 public:
  explicit Metrics(std::function<size_t()> count_connections);
  ~Metrics();

  // Call it for every route before any thread counts.
  void Declare(const Route& route);
  // `route` is null for a request that matched none.
  void Count(const Route* route, int status, double seconds);
  std::string Text(const Rebuilder& rebuilder) const;

 private:
  struct Series;
  std::function<size_t()> count_connections_;
  std::unique_ptr<Series> series_;
};

}  // namespace rankfold
