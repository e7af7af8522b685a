#include <fmt/core.h>

#include "api/writes.h"
#include "engine/access/effective_permissions.h"
#include "engine/accounts/api_keys.h"
#include "engine/accounts/guests.h"
#include "engine/accounts/session_list.h"
#include "engine/accounts/sessions.h"
#include "engine/accounts/users.h"
#include "engine/engine.h"
#include "engine/records/record_writes.h"
#include "json/keys.h"
#include "rest/credentials.h"
#include "rest/routes/account_routes.h"

namespace lockstep::rest {
namespace {

using engine::View;

constexpr ErrorCode kBadBody = errors::kValidationError;

http::Response done() { return reply(json::Object{{"status", true}}); }

CookieLife life_asked_in(const json::Value& body) {
  return body["rememberMe"].is_false() ? CookieLife::until_browser_closes : CookieLife::remembered;
}

// Adds the user and the token, if there is a new one, to `fields`.
http::Response signed_in(const Exchange& x, const engine::SignedIn& session, CookieLife life,
                         json::Object fields = {}) {
  fields.set("token", session.token);
  fields.set("user", session.user);
  if (session.api_keys) fields.set("apiKeys", *session.api_keys);
  http::Response response = reply(fields);
  if (session.token) set_session(response, x.request, *session.token, life);
  return response;
}

http::Response sign_up(Exchange& x) {
  const json::Value body = x.body();
  const engine::NewUser user{required_text(body, "email", kBadBody), body["name"].string(),
                             required_text(body, "password", kBadBody)};
  return signed_in(x, x.engine.users.sign_up(x.call, user, client_of(x.request)), life_asked_in(body));
}

http::Response sign_in(Exchange& x) {
  const json::Value body = x.body();
  const engine::SignedIn session = x.engine.sessions.sign_in(
      x.call, required_text(body, "email", kBadBody), required_text(body, "password", kBadBody), client_of(x.request));
  return signed_in(x, session, life_asked_in(body), {{"redirect", false}});
}

http::Response sign_out(Exchange& x) {
  x.engine.sessions.sign_out(x.call);
  http::Response response = reply(json::Object{{"success", true}});
  clear_session(response);
  return response;
}

http::Response get_session(Exchange& x) {
  return reply(x.run([&](View& view) { return engine::describe_session(view, x.call.credential.token); }));
}

http::Response change_password(Exchange& x) {
  const json::Value body = x.body();
  const engine::SignedIn session = x.engine.sessions.change_password(
      x.call, required_text(body, "currentPassword", kBadBody), required_text(body, "newPassword", kBadBody),
      body["revokeOtherSessions"].is_true(), old_keys_in(body, kBadBody), client_of(x.request));
  return signed_in(x, session, cookie_life_of(x.request));
}

// An update of the caller's sys_user record, under that object's rules.
http::Response update_user(Exchange& x) {
  const json::Value body = x.optional_body();
  json::Object profile;
  for (const char* key : {"name", "image"}) {
    if (const json::Value* value = body.object().find(key)) profile.set(key, *value);
  }
  if (profile.empty() || !body["email"].is_null()) throw Error(kBadBody, "Only 'name' and 'image' can be changed.");
  const std::optional<std::string> member = x.run([&](View& view) -> std::optional<std::string> {
    if (!view.account_holder().principal().is_guest) return view.caller().user_id();
    engine::update_guest(view, profile);
    return std::nullopt;
  });
  if (member) x.engine.record_writes.write(x.call, {api::WriteAction::update, "sys_user", *member, profile});
  return done();
}

http::Response list_sessions(Exchange& x) {
  return reply(x.run([](View& view) { return engine::sessions_of(view, view.account_holder().user_id()); }));
}

http::Response revoke_session(Exchange& x) {
  const std::string token = storable_text(x.optional_body(), "token", kBadBody);
  x.run([&](View& view) { engine::revoke_session(view, token); });
  return done();
}

http::Response revoke_other_sessions(Exchange& x) {
  x.run(&engine::revoke_other_sessions);
  return done();
}

http::Response revoke_sessions(Exchange& x) {
  x.run(&engine::revoke_own_sessions);
  return done();
}

// The SDK also sends a number: seconds since 1970 or, from thirteen digits on, milliseconds.
std::optional<std::string> expiry_in(const json::Value& body) {
  constexpr std::int64_t kThirteenDigits = 1'000'000'000'000;
  constexpr std::int64_t kYear10000 = 253'402'300'800'000;
  if (!body["expires_at"].is_number()) return optional_text(body, "expires_at", kBadBody);
  const std::int64_t count = std::max<std::int64_t>(body["expires_at"].integer().value_or(0), 0);
  const std::int64_t milliseconds = count < kThirteenDigits ? count * 1000 : count;
  if (milliseconds >= kYear10000) throw Error(kBadBody, "'expires_at' must be before the year 10000.");
  return base::format_instant(base::Instant(std::chrono::milliseconds(milliseconds)));
}

http::Response create_key(Exchange& x) {
  // What is not understood may be meant to narrow the key.
  x.allow_only("");
  const json::Value body = x.optional_body();
  if (const json::Member* unknown = json::unknown_member(body, "name expires_at")) {
    throw Error(kBadBody, fmt::format("'{}' is not known here. A key takes 'name' and 'expires_at', and has all of its "
                                      "maker's rights.",
                                      unknown->key));
  }
  std::string name(base::trim(optional_text(body, "name", kBadBody).value_or("")));
  if (name.empty()) name = "API Key";
  const std::optional<std::string> expiry = expiry_in(body);
  return wrapped(x.run([&](View& view) { return engine::create_api_key(view, name, expiry); }), 201);
}

http::Response configuration(Exchange&) {
  const json::Object email{{"enabled", true}, {"disableSignUp", false}, {"requireEmailVerification", false}};
  const json::Object features{{"organization", true},
                              {"admin", true},
                              {"multiOrgEnabled", false},
                              {"tenancyPosture", "single"},
                              {"audiencePosture", "invite_only"},
                              {"twoFactor", false},
                              {"sso", false}};
  return wrapped(json::Object{{"emailPassword", email}, {"socialProviders", json::Array()}, {"features", features}});
}

}  // namespace

void add_auth_routes(Routes& routes) {
  const auto add = [&](std::string_view method, std::string_view pattern, Access access,
                       http::Response (*handle)(Exchange&)) {
    routes.push_back({method, pattern, Envelope::auth, access, handle});
  };
  add("GET", "/api/v1/auth/config", Access::anyone, configuration);
  add("GET", "/api/v1/auth/bootstrap-status", Access::anyone, [](Exchange& x) {
    return reply(json::Object{{"hasOwner", x.engine.users.has_admin(x.call)}});
  });
  add("POST", "/api/v1/auth/sign-up/email", Access::anyone, sign_up);
  add("POST", "/api/v1/auth/sign-in/email", Access::anyone, sign_in);
  add("POST", "/api/v1/auth/sign-out", Access::anyone, sign_out);
  add("GET", "/api/v1/auth/get-session", Access::anyone, get_session);
  add("GET", "/api/v1/auth/me/permissions", Access::anyone,
      [](Exchange& x) { return reply(x.run_for_anyone(&engine::effective_permissions)); });
  add("POST", "/api/v1/auth/change-password", Access::session, change_password);
  add("POST", "/api/v1/auth/update-user", Access::session, update_user);
  add("GET", "/api/v1/auth/list-sessions", Access::session, list_sessions);
  add("GET", "/api/v1/auth/list-accounts", Access::session,
      [](Exchange& x) { return reply(x.run(&engine::own_accounts)); });
  add("POST", "/api/v1/auth/revoke-session", Access::session, revoke_session);
  add("POST", "/api/v1/auth/revoke-other-sessions", Access::session, revoke_other_sessions);
  add("POST", "/api/v1/auth/revoke-sessions", Access::session, revoke_sessions);
  routes.push_back({"POST", "/api/v1/keys", Envelope::wrapped, Access::session, create_key});
  add_admin_routes(routes);
  add_organization_routes(routes);
}

}  // namespace lockstep::rest
