#include "replica/foreign_databases.h"

#include "json/canonical.h"

namespace lockstep::replica {
namespace {

// All that the way to a database depends on. A new label must not empty one that is in memory.
std::string identity_of(const catalog::Catalog& catalog, const json::Value& body) {
  const json::Value& mode = body["schemaMode"];
  return json::canonical(json::Array{body["driver"], body["config"], body["ssl"], body["pool"],
                                     body["external"]["queryTimeoutMs"], body["active"].is_false(),
                                     mode.is_null() || mode.string() == "managed",
                                     sealed_password(catalog, body["name"].string())});
}

}  // namespace

ForeignDatabases::ForeignDatabases(Follower& follower, const Connector& connector, std::optional<model::SecretKey> key,
                                   std::size_t writers)
    : follower_(follower),
      connector_(connector),
      key_(std::move(key)),
      writers_(writers),
      sweeper_(
          "closing unused datasources", {}, [this] { sweep(); }, &follower.moved()) {}

std::shared_ptr<ForeignDatabase> ForeignDatabases::find(const catalog::Catalog& catalog, const json::Value& body) {
  const std::string& name = body["name"].string();
  const std::string identity = identity_of(catalog, body);
  std::unique_lock lock(mutex_);
  const auto known = open_.find(name);
  if (known != open_.end() && known->second.identity == identity) return known->second.source;
  std::shared_ptr<ForeignDatabase> source = make(body, sealed_password(catalog, name));
  // One for a stale view, or for a change that has yet to commit, is the caller's alone.
  if (!is_current(name, identity)) return source;
  Entry replaced = std::exchange(open_[name], {identity, source});
  lock.unlock();
  close(std::move(replaced.source));
  return source;
}

std::shared_ptr<const catalog::Catalog> ForeignDatabases::if_current(const catalog::Catalog& catalog) {
  std::shared_ptr<const catalog::Catalog> current = follower_.snapshot()->catalog;
  return current.get() == &catalog ? current : nullptr;
}

std::shared_ptr<ForeignDatabase> ForeignDatabases::make(const json::Value& body, const std::string& sealed) const {
  model::Issues none;
  const model::Datasource datasource = model::compile_datasource(body, none);
  const auto open = [this, datasource, sealed] {
    if (!datasource.is_active) throw Error(errors::kUnavailable, "It is not active.");
    if (sealed.empty()) return connector_.open(datasource, "");
    const auto password = key_ ? key_->open(sealed, model::place_of_password(datasource.name)) : std::nullopt;
    if (!password)
      throw Error(errors::kUnavailable, "Its secret needs the LOCKSTEP_SECRET_KEY that it was saved with.");
    return connector_.open(datasource, *password);
  };
  return std::make_shared<ForeignDatabase>(
      datasource.name, datasource.is_postgres ? sql::Dialect::postgres : sql::Dialect::sqlite, open, writers_);
}

bool ForeignDatabases::is_current(const std::string& name, const std::string& identity) {
  const std::shared_ptr<const catalog::Catalog> catalog = follower_.snapshot()->catalog;
  const catalog::LiveItem* item = catalog->item("datasource", name);
  const catalog::ItemLayer* layer = item != nullptr ? item->effective() : nullptr;
  return layer != nullptr && identity_of(*catalog, layer->body()) == identity;
}

void ForeignDatabases::sweep() {
  std::vector<std::shared_ptr<ForeignDatabase>> gone;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(open_, [&](const auto& entry) {
      if (is_current(entry.first, entry.second.identity)) return false;
      gone.push_back(entry.second.source);
      return true;
    });
  }
  for (std::shared_ptr<ForeignDatabase>& source : gone) close(std::move(source));
}

// Closing waits for a connection that is being opened, so it has a fiber of its own.
void ForeignDatabases::close(std::shared_ptr<ForeignDatabase> source) {
  if (!source) return;
  closing_.spawn([last = std::make_shared<std::shared_ptr<ForeignDatabase>>(std::move(source))] { last->reset(); });
}

std::string sealed_password(const catalog::Catalog& catalog, std::string_view datasource) {
  const catalog::LiveItem* row = catalog.item(model::kSecretType, datasource);
  return row != nullptr && row->packaged() != nullptr ? row->packaged()->body()["sealed"].string() : std::string();
}

}  // namespace lockstep::replica
