#include "base/crypto.h"
#include "rest/credentials.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

constexpr ErrorCode kBadBody = errors::kValidationError;

engine::Client client_of(const http::Request& request) {
  return {request.peer, std::string(request.header("user-agent").value_or(""))};
}

http::Response sign_in(Exchange& x) {
  const json::Value body = x.body();
  const engine::SignedIn session = x.engine.sessions.sign_in(
      x.call, required_text(body, "email", kBadBody), required_text(body, "password", kBadBody), client_of(x.request));
  http::Response response = reply(json::Object{{"redirect", false}, {"token", session.token}, {"user", session.user}});
  set_session(response, x.request, *session.token, !body["rememberMe"].is_false());
  return response;
}

http::Response sign_out(Exchange& x) {
  x.engine.sessions.sign_out(x.call);
  http::Response response = reply(json::Object{{"success", true}});
  clear_session(response);
  return response;
}

http::Response change_password(Exchange& x) {
  const json::Value body = x.body();
  const engine::SignedIn session = x.engine.sessions.change_password(
      x.call, required_text(body, "currentPassword", kBadBody), required_text(body, "newPassword", kBadBody),
      body["revokeOtherSessions"].is_true(), client_of(x.request));
  http::Response response = reply(json::Object{{"token", session.token}, {"user", session.user}});
  if (session.token) set_session(response, x.request, *session.token, true);
  return response;
}

http::Response create_user(Exchange& x) {
  const json::Value body = x.optional_body();
  const bool generates = body["password"].is_null() && body["generatePassword"].is_true();
  if (!generates && !body["password"].is_string()) {
    throw Error(errors::kInvalidRequest, "The body needs a 'password', or 'generatePassword': true.");
  }
  const engine::NewUser user{body["email"].string(), body["name"].string(),
                             generates ? base::random_text(20) : body["password"].string(),
                             !body["mustChangePassword"].is_false()};
  json::Object data = x.engine.users.create(x.call, user);
  if (generates) data.set("temporaryPassword", user.password);
  return wrapped(data);
}

http::Response set_active_organization(Exchange& x) {
  const json::Value body = x.optional_body();
  if (body.object().find("organizationId") == nullptr)
    throw Error(kBadBody, "The body needs 'organizationId', or null to leave.");
  return reply(x.engine.sessions.set_active_organization(x.call, optional_text(body, "organizationId", kBadBody)));
}

http::Response configuration(Exchange&) {
  const json::Object email{{"enabled", true}, {"disableSignUp", true}, {"requireEmailVerification", false}};
  const json::Object features{{"organization", true},
                              {"admin", true},
                              {"multiOrgEnabled", false},
                              {"tenancyPosture", "single"},
                              {"audiencePosture", "invite_only"},
                              {"twoFactor", false},
                              {"sso", false}};
  return wrapped(json::Object{{"emailPassword", email}, {"socialProviders", json::Array()}, {"features", features}});
}

http::Response sign_up(Exchange&) {
  throw Error(errors::kSelfRegistrationClosed, "Nobody can sign up by themselves. An admin creates users.");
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
  add("GET", "/api/v1/auth/get-session", Access::anyone,
      [](Exchange& x) { return reply(x.engine.sessions.describe(x.call)); });
  add("GET", "/api/v1/auth/me/permissions", Access::anyone,
      [](Exchange& x) { return reply(x.engine.sessions.permissions(x.call)); });
  add("POST", "/api/v1/auth/change-password", Access::session, change_password);
  add("GET", "/api/v1/auth/organization/list", Access::session,
      [](Exchange& x) { return reply(x.engine.sessions.organizations(x.call)); });
  add("POST", "/api/v1/auth/organization/set-active", Access::session, set_active_organization);
  routes.push_back({"POST", "/api/v1/auth/admin/create-user", Envelope::wrapped, Access::session, create_user});
}

}  // namespace lockstep::rest
