// Describes the routes as an OpenAPI 3.0 document.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "tools/server/limits.h"
#include "tools/server/route.h"
#include "tools/server/schema.h"

namespace rankfold {
namespace {

constexpr std::string_view kErrorReference = R"({"$ref":"#/components/schemas/Error"})";

std::string Content(std::string_view type, std::string_view schema) {
  return fmt::format(R"("content":{{"{}":{{"schema":{}}}}})", type, schema);
}

std::string Either(std::string_view first, std::string_view second) {
  return fmt::format(R"({{"oneOf":[{},{}]}})", first, second);
}

std::string ParametersOf(const Route& route) {
  std::vector<std::string> parameters;
  const auto add = [&](std::string_view name, std::string_view place, std::string_view schema) {
    parameters.push_back(fmt::format(R"({{"name":"{}","in":"{}","required":{},"schema":{}}})", name,
                                     place, place == "path", schema));
  };
  const std::string_view path = route.path;
  for (size_t open = 0; (open = path.find('{', open + 1)) != std::string_view::npos;) {
    add(path.substr(open + 1, path.find('}', open) - open - 1), "path",
        R"({"type":"string","minLength":1})");
  }
  for (const Option& option : route.options) {
    const std::string_view name = option.field().name;
    const bool in_path = path.find(fmt::format("{{{}}}", name)) != std::string_view::npos;
    if (route.method == "GET" && !in_path) add(name, "query", OptionSchema(option));
  }
  if (!route.data_schema.empty()) {
    add("Idempotency-Key", "header",
        fmt::format(R"({{"type":"string","maxLength":{},"description":"{}"}})",
                    kMaxIdempotencyKeyBytes, "a retry with the same key counts once"));
  }
  return fmt::format(R"("parameters":[{}])", fmt::join(parameters, ","));
}

std::string RequestBodyOf(const Route& route) {
  std::string schema = route.data_schema;
  const bool is_data = !schema.empty();
  if (!is_data) {
    std::vector<Property> properties;
    for (const Option& option : route.options) {
      properties.push_back({option.field().name, OptionSchema(option)});
    }
    schema = ObjectSchema(properties);
  }
  if (is_data || route.takes_batch) schema = Either(schema, ArraySchema(schema));
  return fmt::format(R"("requestBody":{{"required":{},{}}})", is_data, Content(kJsonType, schema));
}

std::string ResponsesOf(const Route& route) {
  std::string schema = route.reply_schema;
  if (route.takes_batch) schema = Either(schema, ArraySchema(Either(schema, kErrorReference)));
  std::string responses;
  for (const int status : route.statuses) {
    responses += fmt::format(R"("{}":{{"description":"{}",{}}},)", status,
                             status == 200 ? "Done" : "Begun", Content(route.reply_type, schema));
  }
  return fmt::format(R"("responses":{{{}"default":{{"description":"An error",{}}}}})", responses,
                     Content(kJsonType, kErrorReference));
}

// Such as "delete_users_user", which client generators name their functions after.
std::string OperationId(const Route& route) {
  std::string id(route.method);
  id += route.path.substr(route.path.starts_with("/v1") ? 3 : 0);
  std::erase_if(id, [](char letter) { return letter == '{' || letter == '}'; });
  for (char& letter : id) letter = letter == '/' ? '_' : static_cast<char>(std::tolower(letter));
  return id;
}

std::string OperationOf(const Route& route) {
  const std::string id = OperationId(route);
  std::vector<std::string> members = {R"("operationId":)" + ToJson(id),
                                      R"("summary":)" + ToJson(route.summary), ParametersOf(route)};
  if (route.method == "POST") members.push_back(RequestBodyOf(route));
  if (route.permission == Permission::kPublic) members.emplace_back(R"("security":[])");
  members.push_back(ResponsesOf(route));
  return fmt::format(R"("{}":{{{}}})", id.substr(0, route.method.size()), fmt::join(members, ","));
}

}  // namespace

std::string OpenApiDocument(std::span<const Route> routes, bool needs_key) {
  std::map<std::string_view, std::vector<std::string>> operations;
  for (const Route& route : routes) operations[route.path].push_back(OperationOf(route));
  std::vector<std::string> paths;
  for (const auto& [path, methods] : operations) {
    paths.push_back(fmt::format(R"("{}":{{{}}})", path, fmt::join(methods, ",")));
  }
  return fmt::format(
      R"({{"openapi":"3.0.3","info":{{"title":"rankfold","version":"{}"}},"security":[{}],)"
      R"("components":{{"securitySchemes":{{"key":{{"type":"http","scheme":"bearer"}}}},)"
      R"("schemas":{{"Error":{}}}}},"paths":{{{}}}}})"
      "\n",
      RANKFOLD_VERSION, needs_key ? R"({"key":[]})" : "", SchemaOf<ErrorReply>(),
      fmt::join(paths, ","));
}

}  // namespace rankfold
