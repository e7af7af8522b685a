#include "engine/metadata/datasources.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "engine/metadata/audit.h"
#include "engine/schema/placement_rules.h"
#include "model/platform/item_type.h"
#include "replica/foreign_databases.h"

namespace lockstep::engine {
namespace {

constexpr ErrorCode kAdminError{400, "DATASOURCE_ADMIN_ERROR"};
constexpr const char* kDatasourceSource = "api";
constexpr std::size_t kMaxSecretBytes = 8192;

[[noreturn]] void refuse_datasource(const std::string& message) { throw Error(kAdminError, message); }

// These routes have one code for whatever is wrong with a request.
void with_admin_errors(base::FunctionRef<void()> step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.code().status >= 500) throw;
    throw api::Refusal(kAdminError, error.what(), api::details_of(error));
  }
}

repository::Ref datasource_ref(std::string_view name) { return {store::org_of(""), "datasource", std::string(name)}; }

const catalog::LiveItem* find(const View& view, std::string_view name) {
  const catalog::LiveItem* item = view.catalog().item("datasource", name);
  return item != nullptr && item->effective() != nullptr ? item : nullptr;
}

const catalog::LiveItem& require_changeable(const View& view, std::string_view name) {
  const catalog::LiveItem* item = find(view, name);
  if (item == nullptr) refuse_datasource(fmt::format("There is no datasource '{}'.", name));
  if (item->is_built_in) refuse_datasource("The datasource 'default' is the main database, which --database names.");
  return *item;
}

enum class StatusFrom { last_use, probe };

json::Object summary_of(View& view, const catalog::LiveItem& item, StatusFrom status_from) {
  const json::Value body = item.effective()->body();
  json::Object summary{{"name", item.name},
                       {"label", body["label"].is_null() ? item.name : body["label"]},
                       {"driver", body["driver"]},
                       {"schemaMode", body["schemaMode"].is_null() ? "managed" : body["schemaMode"]},
                       {"origin", item.effective()->is_packaged ? "code" : "runtime"},
                       {"active", !body["active"].is_false()},
                       {"status", "ok"}};
  if (item.is_built_in) return summary;  // The check proves it.
  const auto with_status = [&](const char* status, const std::string& reason = "") {
    summary.set("status", status);
    if (!reason.empty()) summary.set("statusReason", reason);
    return summary;
  };
  if (const model::Issues& issues = item.issues_of(*item.effective()); !issues.empty()) {
    return with_status("error", model::summarize(issues));
  }
  if (body["active"].is_false()) return with_status("unvalidated");
  const std::shared_ptr<replica::ForeignDatabase> source = view.config().sources->find(view.catalog(), body);
  try {
    if (status_from == StatusFrom::probe) source->probe();
  } catch (const replica::ForeignDatabaseUnavailable& error) {
    return with_status("error", error.what());
  }
  using Health = replica::ForeignDatabase::Health;
  const Health health = source->health();
  return with_status(health == Health::answers ? "ok" : health == Health::fails ? "error" : "unvalidated");
}

// Nothing if the request leaves the secret alone, and empty if it removes it.
std::optional<std::string> sealed_secret(const View& view, std::string_view name, const json::Value& request) {
  const json::Value* given = request.object().find("secret");
  if (given == nullptr) return std::nullopt;
  if (given->is_null()) return "";
  const json::Value& secret = given->is_object() ? (*given)["value"] : *given;
  if (!secret.is_string() || !base::is_storable(secret.string()) || secret.string().size() > kMaxSecretBytes) {
    refuse_datasource(fmt::format("'secret' must be text of at most {} bytes.", kMaxSecretBytes));
  }
  if (secret.string().empty()) return std::nullopt;  // A form's field that was left blank.
  if (view.secret_key() == nullptr)
    refuse_datasource("The secret cannot be encrypted: the server has no LOCKSTEP_SECRET_KEY.");
  return view.secret_key()->seal(secret.string(), model::place_of_password(name));
}

json::Object edited(json::Object body, const json::Value& request, const std::optional<std::string>& sealed) {
  // A new secret gets a new reference, so that the history and watchers show that it changed.
  json::Value reference = body["external"]["credentialsRef"];
  if (sealed) reference = sealed->empty() ? json::Value() : fmt::format("{}:{}", model::kSecretType, base::new_id());
  for (const auto& [key, value] : request.object()) {
    // What a read adds may be sent back.
    if (base::has_word("secret origin status statusReason hasSecret redactedConfigKeys", key)) continue;
    value.is_null() ? body.erase(key) : body.set(key, value);
  }
  if (!body["external"].is_null() && !body["external"].is_object()) return body;
  json::Object external = body["external"].object();
  reference.is_null() ? external.erase("credentialsRef") : external.set("credentialsRef", reference);
  external.empty() ? body.erase("external") : body.set("external", std::move(external));
  return body;
}

// Without a body, it changes the secret alone.
void save_datasource(View& view, const ItemWrites& items, std::string_view name, const json::Value& body,
                     const std::optional<std::string>& sealed) {
  with_admin_errors([&] {
    MetadataChange change(view, kDatasourceSource);
    if (body.is_null()) {
      change.add({audit_entry(view, datasource_ref(name), "save", "ok", "secret")});
    } else {
      items.define(view, change, datasource_ref(name), body);
    }
    if (sealed && sealed->empty()) change.items().remove_packaged(model::kSecretType, name);
    if (sealed && !sealed->empty())
      change.items().put_packaged(model::kSecretType, name, json::Object{{"sealed", *sealed}}, "");
    change.commit();
  });
}

}  // namespace

void require_datasource_admin(const View& view) {
  caller_with(view, "manage_platform_settings", errors::kPermissionDenied);
}

json::Object list_datasources(View& view) {
  require_datasource_admin(view);
  json::Array all;
  for (const catalog::LiveItem* item : view.catalog().items("datasource")) {
    if (item->effective() != nullptr) all.emplace_back(summary_of(view, *item, StatusFrom::last_use));
  }
  return {{"datasources", std::move(all)}};
}

json::Object get_datasource(View& view, std::string_view name) {
  require_datasource_admin(view);
  view.prove();  // Before it connects anywhere.
  const catalog::LiveItem* item = find(view, name);
  if (item == nullptr) throw Error(errors::kResourceNotFound, fmt::format("There is no datasource '{}'.", name));
  json::Object datasource = summary_of(view, *item, StatusFrom::probe);
  json::Object body = item->effective()->body().object();
  datasource.set("redactedConfigKeys", json::array_of(model::redact_credentials(body)));
  for (const char* key : {"description", "config", "external", "pool", "ssl"}) {
    if (!body[key].is_null()) datasource.set(key, body[key]);
  }
  datasource.set("hasSecret", !replica::sealed_password(view.catalog(), name).empty());
  return {{"datasource", std::move(datasource)}};
}

void create_datasource(View& view, const ItemWrites& items, const json::Value& request) {
  require_datasource_admin(view);
  const std::string& name = request["name"].string();
  if (!model::is_snake_case(name) || !model::is_item_name(name)) {
    refuse_datasource("'name' must be lower-case letters, digits and underscores, starting with a letter.");
  }
  if (find(view, name) != nullptr) refuse_datasource(fmt::format("The datasource '{}' exists already.", name));
  const std::optional<std::string> sealed = sealed_secret(view, name, request);
  json::Object body = edited({{"name", name}, {"config", json::Object()}}, request, sealed);
  body.set("origin", "runtime");
  save_datasource(view, items, name, body, sealed);
}

void edit_datasource(View& view, const ItemWrites& items, std::string_view name, const json::Value& request) {
  require_datasource_admin(view);
  const catalog::LiveItem& item = require_changeable(view, name);
  const std::optional<std::string> sealed = sealed_secret(view, name, request);
  // An artifact cannot hold a secret, so that much of its datasource is the admin's.
  const bool is_secret_alone = item.packaged() != nullptr && sealed && request.object().size() == 1;
  save_datasource(view, items, name,
                  is_secret_alone ? json::Value() : edited(item.effective()->body().object(), request, sealed), sealed);
}

void delete_datasource(View& view, std::string_view name) {
  require_datasource_admin(view);
  require_changeable(view, name);
  with_admin_errors([&] {
    MetadataChange change(view, kDatasourceSource);
    delete_live(view, change, datasource_ref(name));
    change.commit();
  });
}

}  // namespace lockstep::engine
