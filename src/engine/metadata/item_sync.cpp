#include "engine/metadata/item_sync.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "engine/accounts/organization_table.h"
#include "engine/metadata/audit.h"
#include "engine/metadata/foreign_change.h"
#include "engine/metadata/presenter.h"
#include "engine/metadata/save_checks.h"
#include "json/keys.h"

namespace lockstep::engine {
namespace {

using repository::Ref;
using store::ItemState;

struct Edit {
  Ref ref;
  std::optional<std::string> version;  // Nothing: the item must not exist.
  const json::Value* body;             // Null deletes it.
};

struct SyncRefused {
  Ref ref;
  std::string_view operation;
  ErrorCode code;
  std::string message;
  json::Value issues;
};

// Empty for a row that the caller can write.
std::string_view why_omitted(const auth::Caller& caller, const Ref& ref) {
  if (ref.type == "package") return "packages are not carried";
  const model::ItemType* type = model::find_item_type(ref.type);
  if (type == nullptr || type->name != ref.type || type->writes == model::Writes::listing_only ||
      type->writes == model::Writes::artifact_only || !model::is_item_name(ref.name)) {
    return "no save can write this type or name";
  }
  return ref_for(caller, {ref.type, ref.name}) == ref ? "" : "it is saved for another scope than the caller's";
}

void require(bool holds, const std::string& complaint) {
  if (!holds) throw Error(errors::kInvalidRequest, complaint);
}

void allow_keys(const json::Value& object, std::string_view keys) {
  if (const json::Member* member = json::unknown_member(object, keys))
    throw Error(errors::kInvalidRequest, fmt::format("The key '{}' is not one of: {}.", member->key, keys));
}

// In the order in which an artifact's items are loaded.
std::vector<Edit> read_edits(const View& view, const json::Value& request) {
  allow_keys(request, "items force dryRun");
  require(request["items"].is_array(), "The body needs 'items', as a list.");
  for (const char* key : {"force", "dryRun"})
    require(request[key].is_null() || request[key].is_bool(), fmt::format("'{}' must be true or false.", key));

  std::vector<Edit> edits;
  std::set<Ref> seen;
  for (const json::Value& item : request["items"].array()) {
    allow_keys(item, "type name version body delete");
    Edit edit{writable_ref(view, {item["type"].string(), item["name"].string()}), {}, item.object().find("body")};
    const std::string which = fmt::format("The {} '{}'", edit.ref.type, edit.ref.name);
    require(seen.insert(edit.ref).second, which + " is listed twice.");
    const json::Value* version = item.object().find("version");
    require(version != nullptr && (version->is_null() || version->is_string()),
            which + " needs a 'version': the hash that it has now, or null if it is new.");
    if (version->is_string()) edit.version = version->string();
    require(edit.body != nullptr ? item["delete"].is_null() : item["delete"].is_true() && edit.version,
            which + " needs either a 'body', or \"delete\": true with its version.");
    edits.push_back(std::move(edit));
  }
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return require_type(edit.ref.type).load_order; });
  return edits;
}

json::Object carry_out(View& view, const ItemWrites& writes, MetadataChange& change, const Edit& edit, bool force) {
  const Ref& ref = edit.ref;
  change.items().require_version(ref, ItemState::active, edit.version);
  json::Object outcome = entry_for(ref);
  if (edit.body == nullptr) {
    delete_live(view, change, ref);
    outcome.set("version", nullptr);
    return outcome;
  }
  const Presenter presenter(view);
  const std::optional<store::SavedItem>& live = change.items().current(ref).live;
  const json::Value authored =
      presenter.as_authored(ref.type, *edit.body, live ? live->body : body_under(view.catalog(), ref));
  writes.define(view, change, ref, authored);
  if (!force) check_harmless(view.catalog(), ref, authored);
  outcome.set("version", change.items().current(ref).live->hash);
  outcome.set("body", presenter.visible(ref.type, authored));
  return outcome;
}

api::Refusal refusal_of(const std::vector<SyncRefused>& refused) {
  json::Array failed;
  for (const SyncRefused& one : refused) {
    json::Object entry = entry_for(one.ref);
    entry.set("code", one.code.name);
    entry.set("error", one.message);
    if (!one.issues.is_null()) entry.set("issues", one.issues);
    failed.emplace_back(std::move(entry));
  }
  return {refused.front().code, "Nothing was changed. " + refused.front().message, {{"failed", std::move(failed)}}};
}

json::Object attempt(View& view, const ItemWrites& writes, const json::Value& request,
                     std::vector<SyncRefused>& refused) {
  caller_with(view, "manage_metadata", errors::kForbidden);
  const std::vector<Edit> edits = read_edits(view, request);
  std::vector<Ref> refs;
  refs.reserve(edits.size());
  for (const Edit& edit : edits) {
    refs.push_back(edit.ref);
    if (edit.ref.type == "object" && edit.body != nullptr) probe_datasource_of(view, *edit.body);
  }

  MetadataChange change(view, "push");
  change.items().load(refs);
  json::Array outcomes;
  for (const Edit& edit : edits) {
    try {
      outcomes.emplace_back(carry_out(view, writes, change, edit, request["force"].is_true()));
    } catch (const Unavailable&) {
      throw;
    } catch (const Error& error) {
      refused.push_back({edit.ref, edit.body != nullptr ? "save" : "delete", error.code(), error.what(),
                         api::details_of(error)["issues"]});
    }
  }
  if (!refused.empty()) throw refusal_of(refused);
  const bool is_dry_run = request["dryRun"].is_true();
  if (!edits.empty() && is_dry_run) change.flush();
  if (!edits.empty() && !is_dry_run) change.commit();
  return {{"success", true}, {"dryRun", is_dry_run}, {"items", std::move(outcomes)}};
}

}  // namespace

json::Object read_saved_items(View& view) {
  const auth::Caller& caller = caller_with(view, "manage_metadata", errors::kForbidden);
  const std::vector<store::Rows> found = view.query({organization_table::select_first_id(), store::select_live()});
  const Presenter presenter(view);
  json::Array items;
  json::Array omitted;
  for (const store::Row row : found.back()) {
    store::SavedItem item = store::read_saved(row);
    json::Object entry = entry_for(item.ref);
    if (const std::string_view why = why_omitted(caller, item.ref); !why.empty()) {
      entry.set("reason", why);
      omitted.emplace_back(std::move(entry));
      continue;
    }
    entry.set("version", item.hash);
    entry.set("body", presenter.visible(item.ref.type, std::move(item.body)));
    items.emplace_back(std::move(entry));
  }
  // The first organization is made with the installation, and its id is random.
  const std::string origin = found.front().scalar_text() + " " + presenter.organization();
  return {{"origin", base::hex(base::sha256(origin).substr(0, 6))},
          {"items", std::move(items)},
          {"omitted", std::move(omitted)}};
}

json::Object write_items(replica::Fence& fence, const ItemWrites& writes, Call& call, const json::Value& request) {
  std::vector<SyncRefused> refused;
  try {
    return fence.run(call, [&](View& view) {
      refused.clear();
      return attempt(view, writes, request, refused);
    });
  } catch (const api::Refusal&) {
    std::erase_if(refused, [](const SyncRefused& one) { return !is_audited(one.code); });
    if (refused.empty() || request["dryRun"].is_true()) throw;
    fence.run(call, [&](View& view) {
      sql::Statements entries;
      for (const SyncRefused& one : refused)
        entries.push_back(audit_entry(view, one.ref, one.operation, one.code.name, one.message));
      view.begin().commit(entries);
    });
    throw;
  }
}

}  // namespace lockstep::engine
