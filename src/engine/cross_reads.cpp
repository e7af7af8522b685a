#include "engine/cross_reads.h"

#include <fmt/core.h>

#include "json/parse.h"
#include "model/placement.h"
#include "sql/external.h"
#include "sql/lookup.h"
#include "sql/select.h"

namespace lockstep::engine {
namespace {

// Of what is carried from one database to another.
constexpr std::size_t kMaxValues = 100'000;
constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;

struct Far {
  std::unique_ptr<plan::Shape> shape;
  std::set<std::string> ids;
};
using Fars = std::map<const plan::Column*, Far>;

[[noreturn]] void refuse_size(const model::Object& object) {
  throw Error(sql::kCrossDatasource,
              fmt::format("This needs more than {} rows or {} MiB of '{}', which is in another database. Ask for less.",
                          kMaxValues, kMaxBytes >> 20U, object.name));
}

void take_far(Reach& reach, plan::Shape& shape, Fars& fars) {
  localize(reach, *shape.object, shape.where);
  for (plan::Column& column : shape.columns) {
    if (!column.expansion) continue;
    if (model::datasource_of(*column.expansion->object) == model::datasource_of(*shape.object)) {
      take_far(reach, *column.expansion, fars);
    } else {
      fars[&column].shape = std::move(column.expansion);
    }
  }
}

// Only the columns that lead to far records.
plan::Shape pruned(const plan::Shape& shape, const Fars& fars) {
  plan::Shape kept{shape.object, {}, shape.where};
  for (const plan::Column& column : shape.columns) {
    auto inner = column.expansion ? std::make_unique<plan::Shape>(pruned(*column.expansion, fars)) : nullptr;
    if (fars.contains(&column) || (inner && !inner->columns.empty()))
      kept.columns.push_back({column.field, std::move(inner)});
  }
  return kept;
}

void gather_ids(const json::Value& value, const plan::Column& column, Fars& fars) {
  for (const json::Value& member : value.array()) gather_ids(member, column, fars);
  if (const auto far = fars.find(&column); far != fars.end()) {
    if (value.is_string() && base::is_storable(value.string())) far->second.ids.insert(value.string());
    if (far->second.ids.size() > kMaxValues) refuse_size(*far->second.shape->object);
  } else if (column.expansion && value.is_object()) {
    for (const plan::Column& inner : column.expansion->columns) gather_ids(value[inner.field->name], inner, fars);
  }
}

void each_record(Reach& reach, const plan::Context& context, const plan::Read& read, const FarRecords& far,
                 base::FunctionRef<void(const store::Row&, std::string)> take) {
  std::optional<RecordWriter> writer;
  const auto take_batch = [&](std::span<const store::Rows> others, const store::Rows& batch) {
    if (!writer) writer.emplace(context, read.shape, others, &far);
    for (const store::Row row : batch) {
      std::string text;
      writer->write(text, row);
      take(row, std::move(text));
    }
  };
  const model::Object& object = *read.shape.object;
  const sql::Statements statements = sql::render(read, reach.dialect_of(object));
  if (!reach.is_open()) return reach.stream(object, statements, take_batch);
  const std::vector<store::Rows> results = reach.read(object, statements);
  take_batch(results, results.back());
}

base::StringMap<std::string> read_far(Reach& reach, const plan::Context& context, Far& far) {
  base::StringMap<std::string> records;
  if (far.ids.empty()) return records;
  plan::Read read{std::move(*far.shape)};
  const model::Object& object = *read.shape.object;
  read.shape.columns.insert(read.shape.columns.begin(), {&object.id(), nullptr, false});
  read.shape.where =
      plan::both(plan::one_of(object.id(), {far.ids.begin(), far.ids.end()}), std::move(read.shape.where));
  std::size_t bytes = 0;
  each_record(reach, context, read, localize(reach, context, read), [&](const store::Row& row, std::string text) {
    bytes += text.size();
    if (bytes > kMaxBytes) refuse_size(object);
    records.emplace(row.text(0), std::move(text));
  });
  return records;
}

}  // namespace

void localize(Reach& reach, const model::Object& tested, plan::Condition& condition) {
  const model::Object* joined = condition.through;
  for (plan::Condition& child : condition.children) localize(reach, joined != nullptr ? *joined : tested, child);
  if (joined == nullptr || model::datasource_of(*joined) == model::datasource_of(tested)) return;
  const plan::Condition where{.op = condition.op, .children = std::move(condition.children)};
  const std::vector<store::Rows> found = reach.read(
      *joined, {sql::find_values(*joined, *condition.key, where, kMaxValues + 1, reach.dialect_of(*joined))});
  if (found.front().size() > kMaxValues) refuse_size(*joined);
  std::vector<std::string> values;
  for (const store::Row row : found.front()) values.push_back(row.text(0));
  condition = plan::one_of(*condition.field, std::move(values));
}

void localize(Reach& reach, plan::Groups& groups) {
  localize(reach, *groups.object, groups.where);
  for (plan::Output& output : groups.outputs) localize(reach, *groups.object, output.where);
  for (plan::Join& join : groups.joins) localize(reach, *join.object, join.where);
}

// The page is read twice: first for its references alone, so that its rows can still be streamed.
FarRecords localize(Reach& reach, const plan::Context& context, plan::Read& read) {
  Fars fars;
  take_far(reach, read.shape, fars);
  FarRecords records;
  if (fars.empty()) return records;
  plan::Read references{pruned(read.shape, fars), read.paging};
  references.paging.wants_total = false;
  each_record(reach, context, references, {}, [&](const store::Row&, const std::string& text) {
    const json::Value record = json::parse(text);
    for (const plan::Column& column : read.shape.columns) gather_ids(record[column.field->name], column, fars);
  });
  for (auto& [column, far] : fars) records[column] = read_far(reach, context, far);
  return records;
}

std::set<std::string> find_passing_apart(Reach& reach, const plan::Check& check) {
  const model::Object& target = *check.target;
  plan::Condition where = plan::both(plan::one_of(target.id(), check.ids), check.where);
  localize(reach, target, where);
  const std::vector<store::Rows> found =
      reach.read(target, {sql::test_rows(target, where, {}, reach.dialect_of(target))});
  std::set<std::string> ids;
  for (const store::Row row : found.front()) ids.insert(row.text(0));
  return ids;
}

}  // namespace lockstep::engine
