#include "engine/metadata/save_checks.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/text.h"
#include "engine/metadata/metadata_errors.h"
#include "model/access/rule_targets.h"
#include "model/objects/extension.h"
#include "store/items.h"

namespace lockstep::engine {

void check_harmless(const catalog::Catalog& catalog, const repository::Ref& ref, const json::Value& body) {
  const model::ObjectSchema* before = ref.type == "object" ? catalog.object(ref.name) : nullptr;
  if (before == nullptr) return;
  model::Issues rules;
  const auto after =
      model::compile_object(model::with_extensions(body, catalog::bodies_of(catalog.extensions(ref.name))), rules);
  model::Issues harms = after ? model::destructive_changes(*before, *after) : model::Issues();
  if (harms.empty()) return;
  for (model::Issue& orphan : orphaned_rules(catalog, *before, after.get())) harms.push_back(std::move(orphan));
  json::Array issues;
  for (const model::Issue& harm : harms)
    issues.emplace_back(json::Object{{"code", harm.code}, {"field", harm.path}, {"message", harm.message}});
  throw api::Refusal(errors::kDestructiveChange,
                     fmt::format("{} To save it all the same, add force=true.", model::summarize(harms)),
                     {{"issues", issues}});
}

json::Value body_under(const catalog::Catalog& catalog, const repository::Ref& ref) {
  const catalog::LiveItem* item = catalog.item(ref.type, ref.name);
  return item != nullptr && item->effective() != nullptr ? item->effective()->body() : json::Value();
}

bool is_audited(ErrorCode refusal) {
  return base::contains(
      std::array{errors::kItemLocked, errors::kNotOverridable, errors::kMetadataConflict, errors::kDestructiveChange},
      refusal);
}

model::Issues orphaned_rules(const catalog::Catalog& catalog, const model::ObjectSchema& before,
                             const model::ObjectSchema* after, const std::set<repository::Ref>& replaced) {
  const auto stays = [&](const model::FieldSchema& field) { return after->find(field.name) != nullptr; };
  model::Issues orphans;
  if (after != nullptr && std::ranges::all_of(before.fields, stays)) return orphans;
  for (const catalog::LiveItem* item : catalog.items("permission")) {
    if (item->effective() == nullptr || replaced.contains({store::org_of(""), item->type, item->name})) continue;
    model::Issues none;
    model::find_orphaned_rules(model::compile_permission_set(item->effective()->body(), none), before, after, orphans);
  }
  return orphans;
}

}  // namespace lockstep::engine
