#include "tools/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/histogram.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <fstream>
#include <unordered_map>

#include "tools/server/rebuilder.h"
#include "tools/server/route.h"

namespace rankfold {
namespace {

prometheus::Labels LabelsOf(const Route* route) {
  if (route == nullptr) return {{"method", "other"}, {"route", "other"}};
  return {{"method", std::string(route->method)}, {"route", std::string(route->path)}};
}

double ResidentBytes() {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * getpagesize();
}

}  // namespace

struct Metrics::Series {
  struct OfRoute {
    prometheus::Histogram* latency;
    prometheus::Counter* successes;
  };

  prometheus::Counter& Requests(const Route* route, int status) {
    prometheus::Labels labels = LabelsOf(route);
    labels["status"] = std::to_string(status);
    return requests.Add(labels);
  }

  prometheus::Family<prometheus::Counter> requests{
      "rankfold_requests_total", "Responses sent.", {}};
  prometheus::Family<prometheus::Histogram> latency{
      "rankfold_request_duration_seconds", "From a request's first byte to its response.", {}};
  std::unordered_map<const Route*, OfRoute> of_route;
};

Metrics::Metrics(std::function<size_t()> count_connections)
    : count_connections_(std::move(count_connections)), series_(std::make_unique<Series>()) {}

Metrics::~Metrics() = default;

void Metrics::Declare(const Route& route) {
  const prometheus::Histogram::BucketBoundaries buckets = {
      1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10};
  series_->of_route[&route] = {&series_->latency.Add(LabelsOf(&route), buckets),
                               &series_->Requests(&route, 200)};
}

void Metrics::Count(const Route* route, int status, double seconds) {
  if (route == nullptr) return series_->Requests(route, status).Increment();
  const Series::OfRoute& series = series_->of_route.at(route);
  series.latency->Observe(seconds);
  (status == 200 ? *series.successes : series_->Requests(route, status)).Increment();
}

std::string Metrics::Text(const Rebuilder& rebuilder) const {
  std::vector<prometheus::MetricFamily> families = series_->requests.Collect();
  families.push_back(series_->latency.Collect().front());
  const auto add = [&](const std::string& name, const char* help, auto value) {
    prometheus::ClientMetric metric;
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
    using Type = prometheus::MetricType;
    families.push_back(
        {name, help, name.ends_with("_total") ? Type::Counter : Type::Gauge, {metric}});
  };
  const IndexWatch watch = rebuilder.watch();
  const BuildStatus builds = rebuilder.status();
  if (watch.model_time) {
    const std::chrono::duration<double> age = std::chrono::system_clock::now() - *watch.model_time;
    add("rankfold_model_age_seconds", "Since the model in use was written.", age.count());
    add("rankfold_changes_since_model", "Rows and columns touched since the model.", watch.changes);
  }
  add("rankfold_revision", "Commits to the index.", watch.revision);
  add("rankfold_build_running", "Whether this server is building a model.", builds.running);
  add("rankfold_builds_total", "Models that this server has built.", builds.builds);
  add("rankfold_build_failures_total", "Builds that failed.", builds.failures);
  add("rankfold_connections", "Open connections.", count_connections_());
  add("process_resident_memory_bytes", "Resident memory, with the mapped model.", ResidentBytes());
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace rankfold
