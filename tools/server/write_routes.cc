// The routes that change the data.
#include "api/delete.h"
#include "api/write.h"
#include "storage/formats/json_body.h"
#include "tools/server/limits.h"
#include "tools/server/verb_route.h"

namespace rankfold {
namespace {

constexpr const char* kIdSchema =
    R"({"oneOf":[{"type":"string","minLength":1},{"type":"integer"}]})";
constexpr const char* kTimeSchema =
    R"({"oneOf":[{"type":"string","format":"date-time"},{"type":"number"}],)"
    R"("description":"ISO 8601, or Unix time"})";

std::string EntrySchema(Kind kind) {
  return ObjectSchema({{"user", kIdSchema, true},
                       {"item", kIdSchema, true},
                       {"value", R"({"type":"number"})", kind == Kind::kRatings},
                       {"time", kTimeSchema}});
}

std::string RecordSchema() {
  return ObjectSchema({{"id", kIdSchema, true},
                       {"title", SchemaOf<std::string>()},
                       {"text", SchemaOf<std::string>()},
                       {"tags", SchemaOf<std::vector<std::string>>()},
                       {"available", SchemaOf<bool>()}});
}

// A parameter that was ignored could make a write do other than its sender meant.
void RefuseQueryString(const Request& request) {
  if (!request.query.empty()) throw UsageError("{} takes no parameters", request.route->path);
}

std::string_view IdempotencyKey(const Request& request) {
  if (!request.idempotency_key) return {};
  if (request.idempotency_key->size() > kMaxIdempotencyKeyBytes) {
    throw UsageError("an Idempotency-Key may take {} bytes", kMaxIdempotencyKeyBytes);
  }
  return *request.idempotency_key;
}

Route WriteRoute(std::string_view path, std::string_view summary, std::string schema,
                 std::function<WriteResult(std::string_view json, std::string_view key)> write) {
  auto respond = [store = std::move(write)](const Request& request) {
    RefuseQueryString(request);
    if (request.body.empty()) throw UsageError("the body is empty: send a JSON array of objects");
    return JsonResponse(store(request.body, IdempotencyKey(request)));
  };
  return Described<NoOptions, WriteResult>({.method = "POST",
                                            .path = path,
                                            .summary = summary,
                                            .permission = Permission::kWrite,
                                            .lane = Lane::kWrite,
                                            .respond = std::move(respond),
                                            .data_schema = std::move(schema)});
}

Route EntriesRoute(Index& index, std::string_view path, std::string_view summary, Kind kind) {
  return WriteRoute(path, summary, EntrySchema(kind), [&index, kind](auto json, auto key) {
    return WriteEntries(index, kind, ParseEntries(json, kind), key);
  });
}

Route DeleteRoute(Daemon& daemon, std::string_view path, std::string_view summary) {
  const auto respond = [&daemon](const Request& request) {
    RefuseQueryString(request);
    if (!request.body.empty()) throw UsageError("a DELETE takes no body: its path names the ids");
    const auto options = ReadOptionsOf<DeleteOptions>(request);
    const StoreState state = daemon.index.directory().View()->state();
    const Kind kind = state.kind.value_or(Kind::kRatings);
    if (options.doc.empty() ? !HasUsers(kind) : kind != Kind::kText) {
      throw NotFoundError("this index has no {}, so nothing was deleted",
                          options.doc.empty() ? "users or items" : "documents");
    }
    return JsonResponse(Delete(daemon.index, options, daemon.context));
  };
  return Described<NoOptions, DeleteResult>({.method = "DELETE",
                                             .path = path,
                                             .summary = summary,
                                             .permission = Permission::kWrite,
                                             .lane = Lane::kWrite,
                                             .respond = respond});
}

}  // namespace

std::vector<Route> WriteRoutes(Daemon& daemon) {
  Index& index = daemon.index;
  return {
      EntriesRoute(index, "/v1/ratings", "Store ratings", Kind::kRatings),
      EntriesRoute(index, "/v1/events", "Store events", Kind::kEvents),
      WriteRoute("/v1/items", "Add items, or change the fields given", RecordSchema(),
                 [&](auto json, auto key) { return WriteItems(index, ParseRecords(json), key); }),
      WriteRoute(
          "/v1/documents", "Add documents, or change the fields given", RecordSchema(),
          [&](auto json, auto key) { return WriteDocuments(index, ParseRecords(json), key); }),
      DeleteRoute(daemon, "/v1/users/{user}", "Delete a user"),
      DeleteRoute(daemon, "/v1/items/{item}", "Delete an item"),
      DeleteRoute(daemon, "/v1/documents/{doc}", "Delete a document"),
      DeleteRoute(daemon, "/v1/users/{user}/items/{item}", "Delete a user's entries for an item"),
  };
}

}  // namespace rankfold
