#include <array>

#include "rest/openapi/openapi_parts.h"

namespace lockstep::rest::openapi {
namespace {

constexpr std::string_view kSchemas = R"json({
  "AuthError": {"type": "object", "required": ["code", "message"],
    "properties": {"code": {"type": "string"}, "message": {"type": "string"}}},
  "WrappedError": {"type": "object", "required": ["success", "error"], "properties": {
    "success": {"const": false},
    "error": {"type": "object", "required": ["code", "message"], "properties": {
      "code": {"type": "string"}, "message": {"type": "string"},
      "details": {"type": "object", "additionalProperties": true}}}}},
  "User": {"type": "object", "required": ["id", "email", "name"], "properties": {
    "id": {"type": "string"}, "email": {"type": "string"}, "name": {"type": "string"},
    "emailVerified": {"type": "boolean"}, "image": {"type": ["string", "null"]},
    "createdAt": {"type": "string", "format": "date-time"}, "updatedAt": {"type": "string", "format": "date-time"}}},
  "Session": {"type": "object", "required": ["id", "token", "userId", "expiresAt"], "properties": {
    "id": {"type": "string"}, "token": {"type": "string"}, "userId": {"type": "string"},
    "expiresAt": {"type": "string", "format": "date-time"}, "activeOrganizationId": {"type": ["string", "null"]}}},
  "ApiKey": {"type": "object", "required": ["id", "name", "prefix", "key"], "properties": {
    "id": {"type": "string"}, "name": {"type": "string"}, "prefix": {"type": "string"},
    "key": {"type": "string", "description": "It is shown this once."},
    "expires_at": {"type": "string", "format": "date-time"}}}
})json";

constexpr auto kOperations = std::to_array<OpenApiOperation>({
    {.method = "post",
     .path = "/auth/sign-in/email",
     .id = "signIn",
     .summary = "Sign in. Send the token of the reply as a bearer token.",
     .body = R"({"type": "object", "required": ["email", "password"], "properties": {"email": {"type": "string"},
       "password": {"type": "string", "format": "password"}, "rememberMe": {"type": "boolean"}}})",
     .reply = R"({"type": "object", "required": ["token", "user"],
       "properties": {"token": {"type": "string"}, "user": <User>, "redirect": {"type": "boolean"}}})",
     .refusals = "401 403 429",
     .envelope = Envelope::auth,
     .access = Access::anyone},
    {.method = "get",
     .path = "/auth/get-session",
     .id = "getSession",
     .summary = "Get the caller's session. It is null for an API key, and for a token that is not valid.",
     .reply = R"({"type": ["object", "null"], "required": ["user", "session"],
       "properties": {"user": <User>, "session": <Session>}})",
     .envelope = Envelope::auth},
    {.method = "post",
     .path = "/auth/sign-out",
     .id = "signOut",
     .summary = "End the caller's session.",
     .reply = R"({"type": "object", "required": ["success"], "properties": {"success": {"const": true}}})",
     .envelope = Envelope::auth},
    {.method = "post",
     .path = "/keys",
     .id = "createKey",
     .summary = "Make an API key that acts as the caller. It takes a session.",
     .body = R"({"type": "object", "properties": {"name": {"type": "string"},
       "expires_at": {"type": "string", "format": "date-time"}}})",
     .status = 201,
     .reply = R"({"type": "object", "required": ["success", "data"],
       "properties": {"success": {"const": true}, "data": <ApiKey>}})",
     .envelope = Envelope::wrapped},
});

}  // namespace

void add_accounts(Document& document) {
  document.add_tag("Accounts", "Sessions and API keys");
  const json::Value schemas = Document::fill(kSchemas);
  for (const auto& [name, schema] : schemas.object()) document.add_schema(name, schema);
  for (const OpenApiOperation& operation : kOperations) document.add("Accounts", operation);
}

}  // namespace lockstep::rest::openapi
