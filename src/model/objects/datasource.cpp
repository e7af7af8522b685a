#include "model/objects/datasource.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "model/objects/placement.h"
#include "url/url.h"

namespace lockstep::model {
namespace {

constexpr std::string_view kCode = "custom";
constexpr std::string_view kSslModes = "disable allow prefer require verify-ca verify-full";

void read_parameters(const DefinitionReader& config, std::string_view query, Datasource::Server& server) {
  // Unlike in a form, a `+` is no space here.
  for (const std::string_view parameter : base::split(query, '&')) {
    const std::string_view key = parameter.substr(0, parameter.find('='));
    const std::string value = url::percent_decode(parameter.substr(std::min(key.size() + 1, parameter.size())));
    if (key == "application_name") {
      server.application = value;
    } else if (key == "sslmode" && base::has_word(kSslModes, value)) {
      server.ssl_mode = value;
    } else if (!key.empty()) {
      config.fail("url", kCode,
                  fmt::format("Its parameter '{}' is not supported. It may have application_name, and sslmode ({}).",
                              key, kSslModes));
    }
  }
}

// libpq never sees this URL, some of whose parameters would make it read this machine's files.
void read_url(const DefinitionReader& config, Datasource::Server& server) {
  const std::string& text = config["url"].string();
  if (!text.starts_with("postgres://") && !text.starts_with("postgresql://")) {
    return config.fail("url", kCode, "It must start with postgres://.");
  }
  const std::optional<url::Url> parts = url::parse(text);
  if (!parts) return config.fail("url", kCode, "It must look like postgres://USER@HOST:PORT/DATABASE, with one host.");

  read_parameters(config, parts->query.value_or(""), server);
  server.user = parts->user_info.value_or(server.user);
  server.host = parts->host;
  server.port = parts->port.value_or(server.port);
  if (!parts->path.empty()) server.database = url::percent_decode(parts->path.substr(1));
}

void read_ssl(const DefinitionReader& definition, Datasource::Server& server) {
  const DefinitionReader ssl = definition.child("ssl");
  for (const char* key : {"cert", "key"}) {
    if (ssl.has(key)) ssl.fail(key, kCode, "Client certificates are not supported.");
  }
  server.authority = ssl.text("ca");
  if (ssl.has("ca") && server.authority.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    ssl.fail("ca", kCode, "Give the certificate itself, as PEM. A path is not supported.");
  }
  const json::Value& asked = definition["config"]["ssl"];
  if (ssl.flag("enabled") || asked.is_true()) {
    server.ssl_mode = ssl.flag("rejectUnauthorized", true) ? "verify-full" : "require";
  } else if (asked.is_false()) {
    server.ssl_mode = "disable";
  }
}

void read_server(const DefinitionReader& definition, Datasource::Server& server) {
  const DefinitionReader config = definition.child("config");
  server.schema = config.text("schema");
  server.application = config.text("applicationName");
  const auto key_of = [&](const char* own) { return config.has("url") ? "url" : own; };
  if (config.has("url")) {
    read_url(config, server);
  } else {
    if (config.has("host")) server.host = config.text("host");
    if (config.has("port")) server.port = config["port"].number_text();
    if (config.has("username")) server.user = config.text("username");
    server.database = config.text("database");
  }
  read_ssl(definition, server);

  // Through a socket, PostgreSQL would take this process's own user for proof.
  if (!url::is_plain_host(server.host)) {
    config.fail(key_of("host"), kCode, "It needs the name or the address of one host. Sockets are not supported.");
  }
  if (const std::int64_t port = base::parse_integer(server.port).value_or(0); port < 1 || port > 65'535) {
    config.fail(key_of("port"), kCode, "The port must be from 1 to 65535.");
  }
  if (server.database.empty()) config.fail(key_of("database"), kCode, "Say which database to connect to.");
  if (server.user.empty()) config.fail(key_of("username"), kCode, "The user's name may not be empty.");
  if (!base::is_storable(server.database + server.user + server.application)) {
    config.fail("url", kCode, "It holds an escape that is not text.");
  }
}

void read_pool(const DefinitionReader& pool, Datasource& datasource) {
  if (const auto most = pool.count("max")) {
    if (*most < 3 || *most > 1000) pool.fail("max", kCode, "It must be from 3 to 1000.");
    datasource.connections = static_cast<std::size_t>(*most);
  }
  datasource.min_connections = static_cast<std::size_t>(pool.count("min").value_or(0));
  if (datasource.min_connections > datasource.connections) pool.fail("min", kCode, "It may not be more than max.");
  if (const auto idle = pool.count("idleTimeoutMillis"); idle.value_or(0) > 0) {
    datasource.idle_timeout =
        std::min<std::chrono::milliseconds>(std::chrono::milliseconds(idle.value_or(0)), std::chrono::years(1));
  }
  // libpq waits at least 2 s, and a request must be answered in 5.
  if (pool.count("connectionTimeoutMillis").value_or(0) > 2000) datasource.connect_timeout = std::chrono::seconds(3);
}

void read_filename(const DefinitionReader& config, Datasource& datasource) {
  if (!config.has("filename")) {
    return config.fail("filename", kCode,
                       "Name a file in the data directory, or say :memory: for rows that a restart may lose.");
  }
  datasource.filename = config.text("filename");
  const std::string& name = datasource.filename;
  const bool is_odd = name.starts_with("file:") || (name.starts_with(':') && name != kInMemory);
  if (name.empty() || name.ends_with('/') || is_odd || base::contains(base::split(name, '/'), "..")) {
    config.fail("filename", kCode, "It must be :memory:, or the path of a file in the data directory, without '..'.");
  }
}

void limit_statements(std::optional<std::int64_t> milliseconds, Datasource& datasource) {
  if (milliseconds.value_or(0) <= 0) return;
  const std::chrono::milliseconds limit(milliseconds.value_or(0));
  datasource.statement_timeout = std::min(limit, datasource.statement_timeout.value_or(limit));
}

}  // namespace

Datasource compile_datasource(const json::Value& body, Issues& issues) {
  const DefinitionReader definition(body, "", issues);
  const DefinitionReader config = definition.child("config");
  const DefinitionReader external = definition.child("external");
  const std::string driver = definition.text("driver");
  Datasource datasource{.name = definition.text("name"),
                        .is_postgres = driver == "postgres",
                        .is_active = definition.flag("active", true),
                        .is_managed = !definition.has("schemaMode") || definition.text("schemaMode") == "managed",
                        .allows_writes = external.flag("allowWrites"),
                        .allowed_schemas = external.texts("allowedSchemas")};
  if (datasource.is_postgres) {
    read_server(definition, datasource.server);
    read_pool(definition.child("pool"), datasource);
    limit_statements(config.count("statementTimeout"), datasource);
  } else if (driver == "sqlite") {
    read_filename(config, datasource);
  } else {
    definition.fail("driver", "not-built",
                    fmt::format("The driver '{}' is not supported. Use postgres or sqlite.", driver));
  }
  limit_statements(external.count("queryTimeoutMs"), datasource);
  if (external.has("credentialsRef") && !external.text("credentialsRef").starts_with("sys_secret:")) {
    external.fail("credentialsRef", kCode, "Only a secret that was sent to /api/v1/datasources is supported.");
  }
  return datasource;
}

std::optional<Issue> fault_in_binding(const ObjectSchema& object, const Datasource& datasource) {
  const ExternalTable* table = external_table(object);
  if (table == nullptr) {
    if (datasource.is_managed) return std::nullopt;
    return Issue{"external", std::string(kCode),
                 fmt::format("The datasource '{}' is not managed, so '{}' must name a table of it in `external`.",
                             datasource.name, object.name)};
  }
  const std::string own = !datasource.is_postgres            ? "main"
                          : datasource.server.schema.empty() ? "public"
                                                             : datasource.server.schema;
  const std::string& schema = table->schema.empty() ? own : table->schema;
  if (datasource.allowed_schemas.empty() || base::contains(datasource.allowed_schemas, schema)) return std::nullopt;
  return Issue{"external.remoteSchema", std::string(kCode),
               fmt::format("The schema '{}' of '{}' is not among the allowedSchemas of the datasource '{}'.", schema,
                           object.name, datasource.name)};
}

// It parses nothing, so that it also finds one in what is no URL.
bool has_password(std::string_view url) {
  const std::size_t start = url.find("://");
  const std::size_t at = url.rfind('@');
  const bool in_authority =
      start != std::string_view::npos && at != std::string_view::npos && url.find(':', start + 3) < at;
  return in_authority || base::lower(url).find("password=") != std::string::npos;
}

std::vector<std::string> redact_credentials(json::Object& body) {
  std::vector<std::string> keys;
  if (!body["config"]["password"].is_null()) keys.emplace_back("password");
  if (has_password(body["config"]["url"].string())) keys.emplace_back("url");
  for (const std::string& key : keys) body.find("config")->edit_object().erase(key);
  return keys;
}

std::string place_of_password(std::string_view datasource) { return fmt::format("{}.{}", kSecretType, datasource); }

}  // namespace lockstep::model
