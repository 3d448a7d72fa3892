// Turns the bytes of one HTTP/1.1 request into a Request. It brings Boost.Beast with it, so only
// http_server.cc includes it.
#pragma once

// Boost 1.74 uses <utility> without including it.
#include <utility>
//
#include <boost/beast/http/basic_parser.hpp>

#include <limits>

#include "tools/server/limits.h"
#include "tools/server/message.h"

namespace rankfold {

class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  explicit RequestParser(size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
    header_limit(kMaxHeadBytes);
    body_limit(std::numeric_limits<uint64_t>::max());
    request_.received = Clock::now();
  }

  Request& request() { return request_; }
  // Whether another request may follow this one on its connection.
  bool allows_another() const { return is_done() && keep_alive() && head_bytes_ <= kMaxHeadBytes; }
  bool is_http10() const { return is_http10_; }
  bool expects_continue() const { return expects_continue_ && !is_http10_; }

  // Returns how many bytes it used, which is 0 if it needs more. It stops after the head. Throws
  // HttpError, after which nothing more can be read from the connection.
  size_t Parse(std::string_view bytes) {
    const bool in_head = !is_header_done();
    ErrorCode error;
    const size_t used = put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    const bool waits = error == boost::beast::http::error::need_more;
    // Beast counts only the part of a head that it has not used, and nothing of a chunk's framing.
    if (in_head) head_bytes_ += used;
    if (error == boost::beast::http::error::header_limit || head_bytes_ > kMaxHeadBytes ||
        (waits && bytes.size() - used > kMaxHeadBytes)) {
      throw HttpError(431, "too_large",
                      "the URL and headers may take {} KiB: POST a long query as JSON",
                      kMaxHeadBytes >> 10);
    }
    if (error && !waits) {
      throw HttpError(400, "bad_request", "this is not a plain HTTP/1.1 request ({}){}",
                      error.message(),
                      request_.method.empty() ? ": is its URL percent-encoded?" : "");
    }
    return used;
  }

 private:
  using ErrorCode = boost::system::error_code;
  using HeaderName = boost::beast::http::field;
  using Text = boost::beast::string_view;

  void on_request_impl(boost::beast::http::verb /*verb*/, Text method, Text target, int version,
                       ErrorCode& /*error*/) override {
    const size_t mark = std::min(target.find('?'), target.size());
    request_.method = method;
    request_.path = target.substr(0, mark);
    request_.query = target.substr(std::min(mark + 1, target.size()));
    is_http10_ = version == 10;
  }

  void on_field_impl(HeaderName known, Text name, Text value, ErrorCode& /*error*/) override {
    if (head_done_) return;  // a trailer
    if (std::optional<std::string>* slot = SlotOf(known, name)) {
      if (*slot && **slot != value) {
        throw HttpError(400, "bad_request", "the header {} is given twice", std::string_view(name));
      }
      *slot = value;
    } else if (known == HeaderName::expect) {
      expects_continue_ = Same(value, "100-continue");
    } else if ((known == HeaderName::transfer_encoding && !Same(value, "chunked")) ||
               (known == HeaderName::content_encoding && !Same(value, "identity"))) {
      throw HttpError(415, "unsupported_type", "send the body uncompressed, not with {}: {}",
                      std::string_view(name), std::string_view(value));
    }
  }

  void on_header_impl(ErrorCode& /*error*/) override {
    head_done_ = true;
    const uint64_t length = content_length().value_or(0);
    CheckBodySize(length);
    request_.has_body = chunked() || length > 0;
  }

  size_t on_body_impl(Text part, ErrorCode& /*error*/) override {
    CheckBodySize(request_.body.size() + part.size());
    request_.body += part;
    return part.size();
  }

  size_t on_chunk_body_impl(uint64_t /*remaining*/, Text part, ErrorCode& error) override {
    return on_body_impl(part, error);
  }

  void on_response_impl(int, Text, int, ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  static bool Same(Text left, Text right) { return boost::beast::iequals(left, right); }

  std::optional<std::string>* SlotOf(HeaderName known, Text name) {
    if (known == HeaderName::host) return &request_.host;
    if (known == HeaderName::origin) return &request_.origin;
    if (known == HeaderName::authorization) return &request_.authorization;
    if (known == HeaderName::content_type) return &request_.content_type;
    if (Same(name, "X-API-Key")) return &request_.api_key;
    if (Same(name, "Idempotency-Key")) return &request_.idempotency_key;
    if (Same(name, "Sec-Fetch-Site")) return &request_.fetch_site;
    return nullptr;
  }

  void CheckBodySize(uint64_t bytes) const {
    if (bytes <= max_body_bytes_) return;
    throw HttpError(413, "too_large",
                    "a body may take {} MiB: send it in parts, or use rankfold ingest",
                    max_body_bytes_ >> 20);
  }

  Request request_;
  size_t max_body_bytes_;
  size_t head_bytes_ = 0;
  bool head_done_ = false;
  bool is_http10_ = false;
  bool expects_continue_ = false;
};

}  // namespace rankfold
