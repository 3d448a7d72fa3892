// One client's connection: read a request, answer it, and again. It brings Boost.Asio with it, so
// only http_server.cc includes it.
//
// A connection has one operation under way at a time, so it needs no lock and no timer. Its
// deadline is enforced from outside, by shutting its socket, which ends that operation.
#pragma once

#include "tools/server/request_parser.h"
//
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/status.hpp>
#include <sys/socket.h>

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "tools/server/http_server.h"
#include "tools/server/worker_pool.h"

namespace rankfold {

class Connection;

using Socket =
    boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

// What the connections of one server share.
struct ConnectionPool {
  HttpSettings settings;
  Handler* handler = nullptr;
  std::thread::id standby = std::this_thread::get_id();  // reads and writes, but never computes
  std::atomic<bool> draining = false;
  std::atomic<size_t> body_bytes = 0;
  // Quick requests that workers have begun and ended.
  std::atomic<uint64_t> begun = 0;
  std::atomic<uint64_t> ended = 0;
  std::mutex mutex;  // guards `open`; a socket is closed only after it has left
  std::unordered_set<Connection*> open;
  boost::asio::io_context io;
  WorkerPool slow_workers{16 + static_cast<size_t>(settings.workers)};
  WorkerPool writers{64};  // many, since those that wait together share one sync
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(ConnectionPool& pool, Socket socket) : pool_(pool), socket_(std::move(socket)) {
    Enter(Phase::kIdle);
    const std::lock_guard lock(pool_.mutex);
    pool_.open.insert(this);
    over_limit_ = pool_.open.size() > pool_.settings.max_connections;
  }

  ~Connection() {
    pool_.body_bytes -= body_bytes_;
    const std::lock_guard lock(pool_.mutex);
    pool_.open.erase(this);
  }

  void Start() {
    ErrorCode ignored;
    socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
    socket_.non_blocking(true, ignored);
    if (!over_limit_) return Read();
    parser_.emplace(0);
    Refuse(HttpError(503, "busy", "the server has all the {} connections that it takes",
                     pool_.settings.max_connections));
  }

  // May be called on any thread, with the pool's mutex held.
  void EnforceDeadline(Clock::time_point now) {
    const Phase phase = phase_;
    if (phase == Phase::kWorking || now - since_.load() < Allowance(phase)) return;
    expired_ = true;
    shutdown(descriptor_, phase == Phase::kSending ? SHUT_RDWR : SHUT_RD);
  }

 private:
  using ErrorCode = boost::system::error_code;
  enum class Phase { kIdle, kReceiving, kWorking, kSending, kClosing };

  static constexpr size_t kSmallBuffer = 4 << 10;
  static constexpr size_t kLargeBuffer = 64 << 10;

  void Enter(Phase phase) {
    since_ = Clock::now();
    phase_ = phase;
  }

  Clock::duration Allowance(Phase phase) const {
    // A client in steady use is about to send again, and is then told of the end in the response.
    constexpr std::chrono::milliseconds kIdleWhileDraining(200);
    if (phase == Phase::kClosing) return std::chrono::seconds(2);
    if (phase != Phase::kIdle) return pool_.settings.timeout;
    return pool_.draining ? kIdleWhileDraining : pool_.settings.idle_timeout;
  }

  void Read() {
    socket_.async_read_some(input_.prepare(admitted_ ? kLargeBuffer : kSmallBuffer),
                            [self = shared_from_this()](ErrorCode error, size_t bytes) {
                              self->input_.commit(bytes);
                              self->OnRead(error);
                            });
  }

  void OnRead(ErrorCode error) {
    if (phase_ == Phase::kClosing) {
      input_.clear();
      if (!error && !expired_) Read();
    } else if (expired_ && parser_) {
      Refuse(HttpError(408, "timeout", "the request took over {:g} s to arrive",
                       std::chrono::duration<double>(pool_.settings.timeout).count()));
    } else if (!error) {
      Advance();
    }
  }

  void Advance() {
    try {
      if (ParseInput()) return Dispatch();
    } catch (const std::exception& error) {
      return Refuse(error);
    }
    Read();
  }

  // Returns whether a request is complete.
  bool ParseInput() {
    while (input_.size() > 0) {
      const std::string_view bytes(static_cast<const char*>(input_.data().data()), input_.size());
      if (!parser_ && (bytes[0] == '\r' || bytes[0] == '\n')) {
        input_.consume(1);
        continue;
      }
      if (!parser_) {
        parser_.emplace(pool_.settings.max_body_bytes);
        Enter(Phase::kReceiving);
      }
      const size_t used = parser_->Parse(bytes);
      input_.consume(used);
      if (parser_->is_header_done() && !admitted_) Admit();
      ChargeBody(parser_->request().body.size());
      if (parser_->is_done()) return true;
      if (used == 0) break;
    }
    return false;
  }

  void Admit() {
    pool_.handler->Admit(parser_->request());
    admitted_ = true;
    if (parser_->expects_continue() && !parser_->is_done()) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      ErrorCode ignored;  // the client sends its body anyway after a while
      socket_.write_some(boost::asio::buffer(kContinue), ignored);
    }
  }

  void ChargeBody(size_t bytes) {
    if (bytes == body_bytes_) return;
    const size_t all = pool_.body_bytes += bytes - std::exchange(body_bytes_, bytes);
    if (bytes > kLargeBuffer && all > kMaxBodiesInFlight * pool_.settings.max_body_bytes) {
      throw BusyError("too many large bodies are arriving at once: try again");
    }
  }

  void Dispatch() {
    const Lane lane = pool_.handler->LaneOf(parser_->request());
    Enter(Phase::kWorking);
    if (lane == Lane::kInstant) return Send(Respond());
    if (lane == Lane::kQuick && std::this_thread::get_id() != pool_.standby) {
      ++pool_.begun;
      const Response response = Respond();
      ++pool_.ended;
      return Send(response);
    }
    (lane == Lane::kWrite ? pool_.writers : pool_.slow_workers).Post([self = shared_from_this()] {
      if (Clock::now() - self->since_.load() < kPatience) return self->Send(self->Respond());
      self->Refuse(BusyError("the server is too busy, and did nothing: try again"));
    });
  }

  Response Respond() {
    try {
      return pool_.handler->Respond(parser_->request());
    } catch (const std::exception& error) {
      return ErrorResponse(error);
    }
  }

  void Refuse(const std::exception& error) { Send(ErrorResponse(error)); }

  void Send(const Response& response) {
    pool_.handler->Record(parser_->request(), response);
    keep_alive_ = parser_->allows_another() && !pool_.draining && !expired_;
    std::string_view persistence = parser_->is_http10() ? "Connection: keep-alive\r\n" : "";
    if (!keep_alive_) persistence = "Connection: close\r\n";
    namespace http = boost::beast::http;
    fmt::format_to(std::back_inserter(output_),
                   "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
                   "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n{}{}\r\n",
                   response.status,
                   std::string_view(http::obsolete_reason(http::int_to_status(response.status))),
                   response.content_type, response.body.size(), response.headers, persistence);
    if (parser_->request().method != "HEAD") output_ += response.body;
    parser_.reset();
    admitted_ = false;
    ChargeBody(0);

    ErrorCode ignored;  // Write meets it again
    Write(socket_.write_some(boost::asio::buffer(output_), ignored));
  }

  void Write(size_t sent) {
    if (sent == output_.size()) return OnSent();
    if (phase_ != Phase::kSending) Enter(Phase::kSending);
    socket_.async_write_some(boost::asio::buffer(output_) + sent,
                             [self = shared_from_this(), sent](ErrorCode error, size_t bytes) {
                               if (!error) self->Write(sent + bytes);
                             });
  }

  void OnSent() {
    output_.clear();
    if (output_.capacity() > kLargeBuffer) output_.shrink_to_fit();
    if (input_.capacity() > 2 * kSmallBuffer && input_.size() == 0) input_.shrink_to_fit();
    Enter(keep_alive_ ? Phase::kIdle : Phase::kClosing);
    // To close with input unread would reset the connection, and the response could be lost.
    if (!keep_alive_) shutdown(descriptor_, SHUT_WR);
    if (!keep_alive_ || input_.size() == 0) return Read();
    boost::asio::post(pool_.io, [self = shared_from_this()] { self->Advance(); });
  }

  ConnectionPool& pool_;
  Socket socket_;
  const int descriptor_ = socket_.native_handle();
  std::atomic<Phase> phase_;
  std::atomic<Clock::time_point> since_;
  std::atomic<bool> expired_ = false;
  boost::beast::flat_buffer input_;
  std::string output_;
  std::optional<RequestParser> parser_;  // from a request's first byte to its response
  size_t body_bytes_ = 0;                // this connection's part of the pool's
  bool over_limit_ = false;
  bool admitted_ = false;
  bool keep_alive_ = false;
};

}  // namespace rankfold
