#include "rest/routes/ops_routes.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/instruments.h"
#include "engine/accounts/account_gate.h"
#include "engine/reports/cluster.h"
#include "rest/pages/ops_page.h"

namespace lockstep::rest {
namespace {

constexpr std::string_view kMetrics = "/metrics";
constexpr std::string_view kPageRoot = "/_ops/";
constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

http::Response cluster(Exchange& x) { return reply(x.run(engine::describe_cluster)); }

http::Response scrape() {
  return {200, metrics::Source::scrape(), "text/plain; version=0.0.4; charset=utf-8", {{"Cache-Control", "no-store"}}};
}

http::Response scrape_as_admin(Exchange& x) {
  x.run([](engine::View& view) { engine::platform_admin(view); });
  return scrape();
}

bool bears(const http::Request& request, std::string_view token) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view authorization = request.header("authorization").value_or("");
  if (!base::equals_ignoring_case(authorization.substr(0, kScheme.size()), kScheme)) return false;
  return base::is_same_secret(base::trim(authorization.substr(kScheme.size())), token);
}

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

// The files hold no data, so anyone may have them, also while the database is away.
http::Response ops_file(Exchange& x) {
  if (!x.request.path().starts_with(kPageRoot)) return redirect(302, kPageRoot);
  const std::string_view name = x.request.path().substr(kPageRoot.size());
  const std::span<const PageFile> files = ops_page_files();
  const auto file = std::ranges::find(files, name.empty() ? "index.html" : name, &PageFile::name);
  if (file == files.end()) throw Error(errors::kNotFound, "The operator's page has no such file.");
  return {200,
          std::string(file->text),
          content_type_of(file->name),
          {{"Cache-Control", "no-cache"},
           {"Content-Security-Policy", std::string(kPagePolicy)},
           {"Referrer-Policy", "same-origin"},
           {"X-Content-Type-Options", "nosniff"}}};
}

}  // namespace

void add_ops_routes(Routes& routes) {
  routes.push_back({"GET", "/api/v1/cluster", Envelope::wrapped, Access::session, cluster});
  routes.push_back({"GET", kMetrics, Envelope::wrapped, Access::session, scrape_as_admin});
  routes.push_back({"GET", "/_ops/*", Envelope::wrapped, Access::anyone, ops_file});
}

void admit_scrapers(Routes& routes, std::string_view token) {
  if (token.empty()) return;
  std::ranges::find(routes, kMetrics, &Route::pattern)->handle = [secret = std::string(token)](Exchange& x) {
    return bears(x.request, secret) ? scrape() : scrape_as_admin(x);
  };
}

}  // namespace lockstep::rest
