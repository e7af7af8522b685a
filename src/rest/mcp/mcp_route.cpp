#include <fmt/core.h>

#include "api/refusal.h"
#include "base/log.h"
#include "base/version.h"
#include "json/write.h"
#include "rest/mcp/mcp_tools.h"
#include "rest/route.h"

// MCP's Streamable HTTP transport, without sessions or streams: JSON-RPC in a POST, answered as JSON.
namespace lockstep::rest {
namespace {

constexpr std::string_view kVersions = "2025-11-25 2025-06-18 2025-03-26 2024-11-05";
constexpr std::size_t kMaxMessages = 50;

enum class RpcFault {
  parse = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  internal = -32603,
  server = -32000,
};

json::Object failure(const json::Value& id, RpcFault fault, std::string_view message) {
  const json::Object error{{"code", static_cast<int>(fault)}, {"message", message}};
  return {{"jsonrpc", "2.0"}, {"id", id}, {"error", error}};
}

json::Object success(const json::Value& id, json::Object result) {
  json::Object answer{{"jsonrpc", "2.0"}, {"id", id}};
  answer.set("result", std::move(result));
  return answer;
}

// What has not met the fence yet does so, because a stranger is owed 401 before anything else.
void require_caller(Exchange& x) {
  if (!x.call.is_proved) x.run([](engine::View& view) { view.caller(); });
}

json::Object initialize(const std::string& wanted) {
  const json::Object fixed{{"listChanged", false}};
  return {{"protocolVersion", base::has_word(kVersions, wanted) ? wanted : kVersions.substr(0, kVersions.find(' '))},
          {"capabilities", json::Object{{"tools", fixed}, {"prompts", fixed}}},
          {"serverInfo", json::Object{{"name", "Lockstep"}, {"version", base::version()}}}};
}

json::Object text_result(std::string_view text) {
  const json::Value part = json::Object{{"type", "text"}, {"text", text}};
  return {{"content", json::Array{part}}};
}

// A refusal is a result, so that the model reads it. An outage or a lapsed credential is the client's to handle.
json::Object tool_result(Exchange& x, const json::Value& params) {
  try {
    return text_result(json::to_string(mcp::call_tool(x, params["name"].string(), params["arguments"].object())));
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    if (error.code() == errors::kUnauthenticated && dynamic_cast<const api::Refusal*>(&error) == nullptr) throw;
    json::Object result = text_result(fmt::format("{}: {}", error.code().name, error.what()));
    result.set("isError", true);
    return result;
  }
}

json::Object answer_request(Exchange& x, const json::Value& id, const std::string& method, const json::Value& params) {
  if (!params.is_null() && !params.is_object())
    return failure(id, RpcFault::invalid_params, "'params' must be an object.");
  if (method == "ping") return success(id, {});
  if (method == "prompts/list") return success(id, {{"prompts", json::Array()}});
  if (method == "prompts/get") return failure(id, RpcFault::invalid_params, "There is no such prompt.");
  if (method == "tools/list") return success(id, {{"tools", mcp::tool_list()}});
  if (method == "initialize") {
    if (!params["protocolVersion"].is_string())
      return failure(id, RpcFault::invalid_params, "'initialize' needs 'protocolVersion', as text.");
    return success(id, initialize(params["protocolVersion"].string()));
  }
  if (method != "tools/call")
    return failure(id, RpcFault::unknown_method, fmt::format("There is no method '{}'.", method));
  if (!params["name"].is_string() || !(params["arguments"].is_null() || params["arguments"].is_object()))
    return failure(id, RpcFault::invalid_params, "'tools/call' takes 'name', as text, and 'arguments', as an object.");
  return success(id, tool_result(x, params));
}

json::Value id_of(const json::Value& message) {
  return message["id"].is_string() || message["id"].is_number() ? message["id"] : json::Value();
}

// Null for a message that is owed no answer.
json::Value answer(Exchange& x, const json::Value& message) {
  const json::Value id = id_of(message);
  const auto has = [&](std::string_view key) { return message.object().find(key) != nullptr; };
  const auto invalid = [&](std::string_view why) { return failure(id, RpcFault::invalid_request, why); };
  if (message["jsonrpc"] != "2.0") return invalid(R"(A message must be an object with "jsonrpc": "2.0".)");
  if (!has("method") && (has("result") || has("error"))) return {};
  if (!message["method"].is_string()) return invalid("A message needs 'method', as text.");
  const std::string& method = message["method"].string();
  if (!has("id") && method.starts_with("notifications/")) return {};
  if (id.is_null()) return invalid("A request needs 'id', as text or a number. Nothing was run.");
  return answer_request(x, id, method, message["params"]);
}

// In order, and each in its own transaction.
json::Array answer_all(Exchange& x, const json::Array& messages) {
  json::Array answers;
  for (const json::Value& message : messages) {
    const bool is_first = &message == messages.data();
    json::Value answered;
    // Earlier messages may have written, so the failure of a later one must not take their answers with it.
    try {
      answered = answer(x, message);
      require_caller(x);
    } catch (const Error& error) {
      if (is_first) throw;
      answered = failure(id_of(message), RpcFault::server, fmt::format("{}: {}", error.code().name, error.what()));
    } catch (const std::exception& fault) {
      if (is_first) throw;
      log::error("an MCP message failed: {}", fault.what());
      answered = failure(id_of(message), RpcFault::internal, errors::kInternalMessage);
    }
    if (!answered.is_null()) answers.push_back(std::move(answered));
  }
  return answers;
}

bool names_type(const http::Request& request, std::string_view header, std::string_view type) {
  for (const auto& [name, value] : request.headers) {
    if (name != header) continue;
    for (const std::string_view entry : base::split(value, ',')) {
      if (base::equals_ignoring_case(base::trim(entry.substr(0, entry.find(';'))), type)) return true;
    }
  }
  return false;
}

http::Response refuse_rpc(int status, RpcFault fault, std::string_view why) {
  return reply(failure({}, fault, why), status);
}

http::Response respond(Exchange& x) {
  const http::Request& request = x.request;
  if (!names_type(request, "accept", "application/json") || !names_type(request, "accept", "text/event-stream"))
    return refuse_rpc(406, RpcFault::server, "Accept must name both application/json and text/event-stream.");
  if (!names_type(request, "content-type", "application/json"))
    return refuse_rpc(415, RpcFault::server, "Content-Type must be application/json.");
  json::Value body;
  try {
    body = x.body();
  } catch (const Error& malformed) {
    return refuse_rpc(400, RpcFault::parse, malformed.what());
  }
  const auto version = request.header("mcp-protocol-version");
  if (version && !base::has_word(kVersions, *version) && body["method"] != "initialize")
    return refuse_rpc(400, RpcFault::server, fmt::format("MCP-Protocol-Version must be one of: {}.", kVersions));
  if (body.is_array() && (body.array().empty() || body.array().size() > kMaxMessages))
    return refuse_rpc(400, RpcFault::invalid_request, fmt::format("A batch holds 1 to {} messages.", kMaxMessages));

  const json::Value answered = body.is_array() ? json::Value(answer_all(x, body.array())) : answer(x, body);
  if (answered.is_null() || answered == json::Array()) return {.status = 202};
  const bool is_malformed = answered["error"]["code"].integer() == static_cast<int>(RpcFault::invalid_request);
  return reply(answered, is_malformed ? 400 : 200);
}

}  // namespace

void add_mcp_route(Routes& routes) {
  routes.push_back({"POST", "/api/v1/mcp", Envelope::wrapped, Access::session, [](Exchange& x) {
                      http::Response response = respond(x);
                      require_caller(x);
                      return response;
                    }});
}

}  // namespace lockstep::rest
