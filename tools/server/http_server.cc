#include "tools/server/http_server.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>

#include "tools/server/connection.h"

namespace rankfold {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;

constexpr std::chrono::milliseconds kStallCheckInterval(10);
constexpr std::chrono::milliseconds kSweepInterval(100);

// IPv4 if the name has it, since that is what clients of "localhost" all reach.
asio::ip::address Resolve(const std::string& host) {
  asio::io_context io;
  boost::system::error_code error;
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const auto found = Tcp::resolver(io).resolve(bracketed ? host.substr(1, host.size() - 2) : host,
                                               "0", Tcp::resolver::flags(), error);
  if (error || host.empty())
    throw UsageError("--host '{}' is not an address or a known name", host);
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry.endpoint().address();
  }
  return found.begin()->endpoint().address();
}

// Raises the limit on open files as far as it goes, and leaves some of it to the store.
size_t AffordableConnections(size_t wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const size_t affordable = files.rlim_max - files.rlim_max / 4;
  if (affordable < wanted) {
    spdlog::warn("the limit on open files allows {} connections, not {}", affordable, wanted);
  }
  return std::min(wanted, affordable);
}

}  // namespace

class HttpServer::Loop {
 public:
  explicit Loop(const HttpSettings& settings)
      : pool_{settings}, acceptor_(pool_.io.get_executor()) {
    pool_.settings.max_connections = AffordableConnections(settings.max_connections);
    const Tcp::endpoint endpoint(Resolve(settings.host), settings.port);
    try {
      acceptor_.open(endpoint.protocol());
      acceptor_.set_option(asio::socket_base::reuse_address(true));
      acceptor_.bind(endpoint);
      acceptor_.listen();
    } catch (const boost::system::system_error& error) {
      throw Error("cannot listen on {} port {} ({}): choose another --port or --host",
                  settings.host, settings.port, error.code().message());
    }
  }

  std::string Url() const {
    const Tcp::endpoint endpoint = acceptor_.local_endpoint();
    const std::string address = endpoint.address().to_string();
    return fmt::format("http://{}:{}", endpoint.address().is_v6() ? '[' + address + ']' : address,
                       endpoint.port());
  }

  size_t Connections() {
    const std::lock_guard lock(pool_.mutex);
    return pool_.open.size();
  }

  void Run(Handler& handler, const std::function<bool()>& should_stop) {
    pool_.handler = &handler;
    const int listener = acceptor_.native_handle();
    pool_.io.get_executor().on_work_started();
    std::vector<std::jthread> workers(pool_.settings.workers);
    for (std::jthread& worker : workers) worker = std::jthread([this] { Drive(std::nullopt); });
    while (!should_stop()) Supervise();

    pool_.draining = true;
    shutdown(listener, SHUT_RDWR);
    const Clock::time_point deadline = Clock::now() + kDrainTime;
    while (Connections() > 0 && Clock::now() < deadline) Supervise();
    pool_.io.stop();
    workers.clear();
    pool_.slow_workers.Finish();
    pool_.writers.Finish();
  }

 private:
  // Runs until the server stops, or for `time`. An exception costs one connection.
  void Drive(std::optional<Clock::duration> time) {
    while (true) {
      try {
        time ? pool_.io.run_for(*time) : pool_.io.run();
        return;
      } catch (const std::exception& error) {
        spdlog::error("a connection failed: {}", error.what());
      }
    }
  }

  // After an error, such as running out of files, the next sweep starts it again.
  void Accept() {
    acceptor_.async_accept([this](boost::system::error_code error, Socket socket) {
      if (error) {
        accepting_ = false;
        return;
      }
      Accept();
      std::make_shared<Connection>(pool_, std::move(socket))->Start();
    });
  }

  void Supervise() {
    const Clock::time_point now = Clock::now();
    if (now >= next_sweep_) {
      next_sweep_ = now + kSweepInterval;
      if (!pool_.draining && !accepting_.exchange(true)) Accept();
      const std::lock_guard lock(pool_.mutex);
      for (Connection* connection : pool_.open) connection->EnforceDeadline(now);
    }
    const uint64_t ended = pool_.ended;
    const bool all_busy = pool_.begun - ended >= static_cast<uint64_t>(pool_.settings.workers);
    if (std::exchange(last_ended_, ended) == ended && all_busy) {
      Drive(kStallCheckInterval);
    } else {
      std::this_thread::sleep_for(kStallCheckInterval);
    }
  }

  ConnectionPool pool_;
  asio::basic_socket_acceptor<Tcp, asio::io_context::executor_type> acceptor_;
  std::atomic<bool> accepting_ = false;
  Clock::time_point next_sweep_;
  uint64_t last_ended_ = 0;
};

bool IsLoopback(const std::string& host) { return Resolve(host).is_loopback(); }

HttpServer::HttpServer(const HttpSettings& settings) : loop_(std::make_unique<Loop>(settings)) {}
HttpServer::~HttpServer() = default;

std::string HttpServer::url() const { return loop_->Url(); }
size_t HttpServer::connections() const { return loop_->Connections(); }

void HttpServer::Run(Handler& handler, const std::function<bool()>& should_stop) {
  loop_->Run(handler, should_stop);
}

}  // namespace rankfold
