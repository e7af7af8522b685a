#include "engine/metadata/item_history.h"

#include <limits>

#include <fmt/core.h>

#include "engine/metadata/metadata_errors.h"
#include "engine/metadata/presenter.h"
#include "json/canonical.h"

namespace lockstep::engine {
namespace {

struct Version {
  std::optional<std::int64_t> number;
  json::Value body;
};

json::Object diff(const json::Object& before, const json::Object& after) {
  json::Array added;
  json::Array removed;
  json::Array changed;
  for (const auto& [key, value] : before) {
    if (after.find(key) == nullptr) removed.emplace_back(json::Object{{"path", key}, {"value", value}});
  }
  for (const auto& [key, value] : after) {
    const json::Value* old = before.find(key);
    if (old == nullptr) {
      added.emplace_back(json::Object{{"path", key}, {"value", value}});
    } else if (!json::equivalent(*old, value)) {
      changed.emplace_back(json::Object{{"path", key}, {"from", *old}, {"to", value}});
    }
  }
  return {{"added", added}, {"removed", removed}, {"changed", changed}};
}

}  // namespace

json::Object get_history(View& view, const ItemPath& path, const repository::HistoryRange& range) {
  const std::vector<store::Rows> found =
      view.query({store::select_history(ref_for(view.caller(), path), range, store::DraftEvents::included)});
  json::Array events;
  for (const store::Row row : found.front()) {
    const store::Recorded recorded = store::read_event(row);
    json::Object event = repository::to_json(recorded);
    if (recorded.is_draft) event.set("draft", true);
    events.emplace_back(std::move(event));
  }
  return {{"events", std::move(events)}};
}

json::Object get_diff(View& view, const ItemPath& path, std::optional<std::int64_t> from,
                      std::optional<std::int64_t> to) {
  const repository::Ref ref = ref_for(view.caller(), path);
  const auto drafts = may_see_drafts(view.caller()) ? store::DraftEvents::included : store::DraftEvents::left_out;
  const std::vector<store::Rows> found =
      view.query({store::select_last_two(ref, to.value_or(std::numeric_limits<std::int64_t>::max()), drafts),
                  store::select_version(ref, to.value_or(0)), store::select_version(ref, from.value_or(0))});
  const auto read = [&](const store::Row& row) {
    const store::Recorded event = store::read_event(row);
    if (event.is_draft) caller_with(view, kAuthorPermissions, errors::kForbidden);
    return Version{event.version, Presenter(view).visible(ref.type, store::read_body(row).value_or(nullptr))};
  };
  // `place` is where the default stands among the last two.
  const auto choose = [&](std::optional<std::int64_t> asked, const store::Rows& exact, std::size_t place) {
    if (asked && exact.empty()) throw no_such_version(ref, *asked);
    return asked ? read(exact[0]) : place < found[0].size() ? read(found[0][place]) : Version();
  };
  const Version after = choose(to, found[1], 0);
  const Version before = choose(from, found[2], 1);

  json::Object reply{
      {"type", ref.type}, {"name", ref.name}, {"fromVersion", before.number}, {"toVersion", after.number}};
  for (const auto& [key, changes] : diff(before.body.object(), after.body.object())) reply.set(key, changes);
  return reply;
}

Error no_such_version(const repository::Ref& ref, std::int64_t version) {
  return {errors::kVersionNotFound, fmt::format("The {} '{}' has no version {}.", ref.type, ref.name, version)};
}

}  // namespace lockstep::engine
