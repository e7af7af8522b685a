#include "plan/rollup.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "plan/rules.h"

namespace lockstep::plan {
namespace {

using model::FieldSchema;

constexpr int kMaxSummaryLevels = 5;

[[noreturn]] void refuse_summary(const model::ObjectSchema& parent, const FieldSchema& summary,
                                 std::string_view complaint) {
  const std::string message = fmt::format("The summary '{}.{}' {}", parent.name, summary.name, complaint);
  const model::Issue issue{fmt::format("fields.{}.summaryOperations", summary.name), "custom", message};
  throw api::Refusal(errors::kInvalidMetadata, message, {{"issues", model::to_json({issue})}});
}

bool can_link(const FieldSchema& field, const model::ObjectSchema& parent) {
  return field.reference == parent.name && field.storage == model::Storage::text;
}

// The decimals that matter in a sum of money, or of numbers with a scale. Other sums are rounded as their parts are.
std::optional<std::int64_t> exact_decimals(FindObject find_object, const FieldSchema& field, int level = 0) {
  constexpr std::int64_t kOfAnyCurrency = 4;
  if (field.is_exact()) return field.scale.value_or(kOfAnyCurrency);
  if (!field.summary || field.summary->function == "avg" || level == kMaxSummaryLevels) return std::nullopt;
  const model::ObjectSchema* child = find_object(field.summary->object);
  const FieldSchema* source = child != nullptr ? child->find(field.summary->field) : nullptr;
  return source != nullptr ? exact_decimals(find_object, *source, level + 1) : std::nullopt;
}

Total total_for(const model::ObjectSchema& parent, const FieldSchema& field, const model::ObjectSchema& child) {
  const model::Summary& summary = *field.summary;
  Total total{&field};
  if (summary.function != "count") {
    total.source = child.find(summary.field);
    if (total.source == nullptr || total.source->storage != model::Storage::number) {
      refuse_summary(parent, field, fmt::format("needs '{}.{}' to be a number field.", child.name, summary.field));
    }
  }
  try {
    total.where = resolve_stored(api::parse_filter(summary.filter, {}), child);
  } catch (const Error& error) {
    refuse_summary(parent, field, fmt::format("cannot use its filter. {}", error.what()));
  }
  return total;
}

// With `below`, only the totals that read one of its own.
std::vector<Rollup> find_rollups(FindObject find_object, const model::ObjectSchema& child, const Rollup* below,
                                 int level) {
  std::vector<Rollup> rollups;
  for (const FieldSchema& link : child.fields) {
    const model::ObjectSchema* parent =
        link.is_reference() && link.role == model::Role::none ? find_object(link.reference) : nullptr;
    if (parent == nullptr) continue;
    Rollup rollup{parent, &child, &link};
    for (const FieldSchema& field : parent->fields) {
      if (!field.summary || field.summary->object != child.name || link_of(*parent, field, child) != &link) continue;
      Total total = total_for(*parent, field, child);
      const auto is_read = [&](const Total& lower) { return total.reads(*lower.field); };
      if (below != nullptr && std::ranges::none_of(below->totals, is_read)) continue;
      if (level == kMaxSummaryLevels) {
        refuse_summary(
            *parent, field,
            fmt::format("depends on itself, or on more than {} levels of summaries.", kMaxSummaryLevels - 1));
      }
      if (field.summary->function == "sum") total.kept_decimals = exact_decimals(find_object, field);
      rollup.is_ruled = rollup.is_ruled || has_rules_on(*parent, field);
      rollup.totals.push_back(std::move(total));
    }
    if (rollup.totals.empty()) continue;
    rollup.above = find_rollups(find_object, *parent, &rollup, level + 1);
    rollups.push_back(std::move(rollup));
  }
  std::ranges::stable_sort(rollups, {}, [](const Rollup& rollup) { return std::string_view(rollup.parent->name); });
  return rollups;
}

bool reaches(const Rollup& rollup, std::string_view object) {
  return rollup.parent->name == object ||
         std::ranges::any_of(rollup.above, [&](const Rollup& above) { return reaches(above, object); });
}

bool is_changed(const Rollup& rollup, const Record& before, const Record& after) {
  return std::ranges::any_of(rollup.child->fields, [&](const FieldSchema& field) {
    if (before[field] == after[field] && field.role != model::Role::updated_at) return false;
    return &field == rollup.link || std::ranges::any_of(rollup.totals, [&](const Total& t) { return t.reads(field); });
  });
}

}  // namespace

std::vector<Rollup> rollups_of(FindObject find_object, const model::ObjectSchema& child) {
  return find_rollups(find_object, child, nullptr, 0);
}

const FieldSchema* link_of(const model::ObjectSchema& parent, const FieldSchema& summary,
                           const model::ObjectSchema& child) {
  if (const std::string& name = summary.summary->relationship; !name.empty()) {
    const FieldSchema* named = child.find(name);
    if (named != nullptr && can_link(*named, parent)) return named;
    refuse_summary(parent, summary,
                   fmt::format("needs '{}.{}' to refer to one record of '{}'.", child.name, name, parent.name));
  }
  if (const FieldSchema* master = child.master(); master != nullptr && can_link(*master, parent)) return master;
  const auto first =
      std::ranges::find_if(child.fields, [&](const FieldSchema& field) { return can_link(field, parent); });
  return first == child.fields.end() ? nullptr : &*first;
}

std::vector<StaleSummaries::Entry>& StaleSummaries::of(const model::ObjectSchema& child) {
  const auto [known, is_new] = entries_.try_emplace(child.name);
  if (is_new) {
    for (Rollup& rollup : rollups_of([&](std::string_view name) { return catalog_.object(name); }, child)) {
      known->second.push_back({std::move(rollup)});
    }
  }
  return known->second;
}

void StaleSummaries::note(const model::ObjectSchema& object, const Record* before, const Record* after) {
  for (auto& [rollup, parents] : of(object)) {
    if (before != nullptr && after != nullptr && !is_changed(rollup, *before, *after)) continue;
    for (const Record* row : {before, after}) {
      if (const model::Cell parent = row != nullptr ? (*row)[*rollup.link] : std::nullopt) parents.insert(*parent);
    }
  }
}

bool StaleSummaries::has_parents_in(std::string_view object) const {
  return std::ranges::any_of(entries_, [&](const auto& of_child) {
    return std::ranges::any_of(
        of_child.second, [&](const Entry& entry) { return !entry.parents.empty() && reaches(entry.rollup, object); });
  });
}

void StaleSummaries::clear() {
  for (auto& [child, entries] : entries_) {
    for (Entry& entry : entries) entry.parents.clear();
  }
}

void StaleSummaries::note(const Write& write, const Record* old) {
  if (of(write.object()).empty()) return;
  const Record after = write.outcome(old);
  note(write.object(), old, &after);
}

}  // namespace lockstep::plan
