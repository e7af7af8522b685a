#include "engine/metadata/item_sync.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "engine/accounts/organization_table.h"
#include "engine/metadata/audit.h"
#include "engine/metadata/foreign_change.h"
#include "engine/metadata/metadata_errors.h"
#include "engine/metadata/presenter.h"
#include "engine/metadata/save_checks.h"
#include "engine/metadata/setup_change.h"
#include "json/canonical.h"
#include "json/keys.h"
#include "model/platform/setup_types.h"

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

void require(bool holds, const std::string& complaint) {
  if (!holds) throw Error(errors::kInvalidRequest, complaint);
}

void allow_keys(const json::Value& object, std::string_view keys) {
  if (const json::Member* member = json::unknown_member(object, keys))
    throw Error(errors::kInvalidRequest, fmt::format("The key '{}' is not one of: {}.", member->key, keys));
}

// In the order in which an artifact's items are loaded, and then the setup.
std::vector<Edit> read_edits(const View& view, const json::Value& request) {
  allow_keys(request, "items force dryRun");
  require(request["items"].is_array(), "The body needs 'items', as a list.");
  for (const char* key : {"force", "dryRun"})
    require(request[key].is_null() || request[key].is_bool(), fmt::format("'{}' must be true or false.", key));

  std::vector<Edit> edits;
  std::set<Ref> seen;
  for (const json::Value& item : request["items"].array()) {
    allow_keys(item, "type name version body delete");
    const std::string& type = item["type"].string();
    const std::string& name = item["name"].string();
    Edit edit{model::is_setup_type(type) ? Ref{store::org_of(""), type, name} : writable_ref(view, {type, name}),
              {},
              item.object().find("body")};
    require(!model::is_setup_type(type) || model::is_item_name(name), fmt::format("'{}' is not a name.", name));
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
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) {
    const std::string& type = edit.ref.type;
    if (!model::is_setup_type(type)) return std::pair(0, require_type(type).load_order);
    return std::pair(1, type == "package" ? 0 : type == "position_row" ? 1 : 2);
  });
  return edits;
}

json::Object carry_out(View& view, const ItemWrites& writes, MetadataChange& change, const Edit& edit, bool force) {
  const Ref& ref = edit.ref;
  change.items().require_version(ref, ItemState::active, edit.version);
  json::Object outcome = entry_for(ref);
  if (edit.body == nullptr) {
    const model::ObjectSchema* object = ref.type == "object" ? view.catalog().object(ref.name) : nullptr;
    delete_live(view, change, ref);
    if (!force && object != nullptr && change.object(ref.name) == nullptr && change.may_have_rows(*object)) {
      throw refusal_for(ref.name, {{ref.name, {"", "object_removed", "Its records would no longer be served."}}});
    }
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

// Notes a refusal, so that the other edits are still judged.
void note_refusal(const Edit& edit, std::vector<SyncRefused>& refused, base::FunctionRef<void()> step) {
  try {
    step();
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    refused.push_back({edit.ref, edit.body != nullptr ? "save" : "delete", error.code(), error.what(),
                       api::details_of(error)["issues"]});
  }
}

// Adds an outcome for each edit, unless any was refused.
void write_setup(View& view, MetadataChange& change, std::span<const Edit> items, std::span<const Edit> edits,
                 std::vector<SyncRefused>& refused, json::Array& outcomes) {
  const auto written = [&](std::string_view type) {
    SetupChange::Written bodies;
    for (const Edit& edit : items) {
      if (edit.ref.type != type) continue;
      const std::optional<store::SavedItem>& live = change.items().current(edit.ref).live;
      bodies[edit.ref.name] = live ? live->body : json::Value();
    }
    return bodies;
  };
  SetupChange setup(view, change, written("permission"), written("position"));
  for (const Edit& edit : edits)
    note_refusal(edit, refused, [&] { setup.write({edit.ref.type, edit.ref.name}, edit.body, edit.version); });
  if (!refused.empty()) return;
  for (const Edit& edit : edits) {
    if (edit.ref.type == "package" && edit.body != nullptr)
      note_refusal(edit, refused, [&] { setup.gather_items(*edit.body); });
  }
  if (!refused.empty()) return;

  const Setup after = setup.read_back();
  for (const Edit& edit : edits) {
    json::Object outcome = entry_for(edit.ref);
    // An entry that says only what holds anyway is not kept.
    const auto entry = after.find({edit.ref.type, edit.ref.name});
    outcome.set("version", entry != after.end() ? json::Value(json::version_hash(entry->second)) : nullptr);
    if (entry != after.end()) outcome.set("body", entry->second);
    outcomes.emplace_back(std::move(outcome));
  }
}

json::Object attempt(View& view, const ItemWrites& writes, const json::Value& request,
                     std::vector<SyncRefused>& refused) {
  caller_with(view, "manage_metadata", errors::kForbidden);
  const std::vector<Edit> edits = read_edits(view, request);
  const auto setup = std::ranges::find_if(edits, [](const Edit& edit) { return model::is_setup_type(edit.ref.type); });
  const std::span<const Edit> items(edits.begin(), setup);
  std::vector<Ref> refs;
  refs.reserve(items.size());
  for (const Edit& edit : items) {
    refs.push_back(edit.ref);
    if (edit.ref.type == "object" && edit.body != nullptr) probe_datasource_of(view, *edit.body);
  }

  MetadataChange change(view, "push", static_cast<Force>(request["force"].is_true()));
  change.items().load(refs);
  json::Array outcomes;
  for (const Edit& edit : items)
    note_refusal(edit, refused,
                 [&] { outcomes.emplace_back(carry_out(view, writes, change, edit, change.is_forced())); });

  const std::vector<Loss> losses = change.is_forced() ? std::vector<Loss>() : change.find_losses();
  for (const Edit& edit : items) {
    if (std::ranges::count(refused, edit.ref, &SyncRefused::ref) > 0) continue;
    if (edit.ref.type == "object" && std::ranges::count(losses, edit.ref.name, &Loss::object) > 0)
      note_refusal(edit, refused, [&] { throw refusal_for(edit.ref.name, losses); });
  }
  if (refused.empty() && setup != edits.end())
    write_setup(view, change, items, {setup, edits.end()}, refused, outcomes);
  if (!refused.empty()) throw refusal_of(refused);

  const bool is_dry_run = request["dryRun"].is_true();
  if (!edits.empty() && is_dry_run) change.flush();
  if (!edits.empty() && !is_dry_run) change.commit();
  return change.with_warnings({{"success", true}, {"dryRun", is_dry_run}, {"items", std::move(outcomes)}});
}

}  // namespace

json::Object read_saved_items(View& view) {
  const auth::Caller& caller = caller_with(view, "manage_metadata", errors::kForbidden);
  sql::Statements reads{organization_table::select_first_id()};
  append(reads, select_setup());
  const std::vector<store::Rows> found = view.query(reads);
  const Presenter presenter(view);
  json::Array items;
  json::Array omitted;
  for (const store::Row row : found.back()) {
    store::SavedItem item = store::read_saved(row);
    if (item.ref.type == "package") continue;
    json::Object entry = entry_for(item.ref);
    if (const std::string_view why = why_not_carried(caller, item.ref); !why.empty()) {
      entry.set("reason", why);
      omitted.emplace_back(std::move(entry));
      continue;
    }
    entry.set("version", item.hash);
    entry.set("body", presenter.visible(item.ref.type, std::move(item.body)));
    items.emplace_back(std::move(entry));
  }
  for (const auto& [key, body] : read_setup(std::span(found).subspan(1), default_sets_in(view.catalog()), caller)) {
    items.emplace_back(
        json::Object{{"type", key.first}, {"name", key.second}, {"version", json::version_hash(body)}, {"body", body}});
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
