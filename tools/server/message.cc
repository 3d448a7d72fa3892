#include "tools/server/message.h"

#include <new>

#include "api/json.h"
#include "api/write.h"

namespace rankfold {
namespace {

template <class T>
bool Is(const std::exception& error) {
  return dynamic_cast<const T*>(&error) != nullptr;
}

std::pair<int, std::string_view> StatusAndCode(const std::exception& error) {
  if (Is<UsageError>(error)) return {400, "bad_request"};
  if (Is<InputError>(error)) return {400, "bad_input"};
  if (Is<NotFoundError>(error)) return {404, "not_found"};
  if (Is<StateError>(error)) return {409, "not_ready"};
  if (Is<KeyReusedError>(error)) return {422, "key_reused"};
  if (Is<BusyError>(error) || Is<std::bad_alloc>(error)) return {503, "busy"};
  if (Is<CorruptionError>(error)) return {500, "damaged"};
  return {500, "internal"};
}

}  // namespace

Response ErrorResponse(const std::exception& error) {
  const auto* own = dynamic_cast<const HttpError*>(&error);
  const auto [status, code] = own ? std::pair(own->status, own->code) : StatusAndCode(error);
  const char* message = Is<std::bad_alloc>(error) ? "out of memory" : error.what();
  Response response{status, ToJson(ErrorReply{{std::string(code), message}}) + '\n'};
  if (own) response.headers = own->headers;
  if (status == 401) response.headers += "WWW-Authenticate: Bearer\r\n";
  if (status == 503) response.headers += "Retry-After: 1\r\n";
  return response;
}

}  // namespace rankfold
