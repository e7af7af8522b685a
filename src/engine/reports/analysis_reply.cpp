#include "engine/reports/analysis_reply.h"

#include <fmt/core.h>

#include "engine/metadata/labels.h"

namespace lockstep::engine {
namespace {

using model::Storage;
using Lines = std::vector<Line>;

std::string compared_name(std::string_view name) { return fmt::format("{}{}", name, plan::kComparedSuffix); }

bool is_period(const plan::Axis& axis) { return !axis.dimension.granularity.empty(); }

std::string_view type_of(Storage storage) {
  if (storage == Storage::number) return "number";
  if (storage == Storage::boolean) return "boolean";
  return storage == Storage::text ? "string" : "time";
}

void set_text(json::Object& column, std::string_view key, const std::string& text) {
  if (!text.empty()) column.set(key, text);
}

json::Object describe(const std::string& name, Storage storage, const json::Value& label, std::string_view kind,
                      const Wording& wording) {
  json::Object column{{"name", name}, {"type", type_of(storage)}};
  const json::Value& translated = wording.translations[kind][name]["label"];
  set_text(column, "label", label_in(translated.is_string() ? translated : label, wording.languages));
  return column;
}

std::string currency_of(const plan::Figure& figure, const Wording& wording) {
  const json::Value body = wording.catalog.item("object", figure.object->name)->effective()->body();
  const std::string& own = body["fields"][figure.field->name]["currencyConfig"]["defaultCurrency"].string();
  return own.empty() ? wording.currency : own;
}

json::Object describe(const plan::Figure& figure, const Wording& wording) {
  const api::Measure& measure = *figure.measure;
  const model::FieldSchema* unit = measure.function.starts_with("count") ? nullptr : figure.field;
  json::Object column =
      describe(measure.name, unit != nullptr ? unit->storage : Storage::number, measure.label, "measures", wording);
  if (column["label"].is_null() && !measure.is_derived()) column.set("builtinAggregate", measure.function);
  set_text(column, "format", measure.format);
  const bool is_money = unit != nullptr && unit->type->name == "currency";
  set_text(column, "currency", measure.currency.empty() && is_money ? currency_of(figure, wording) : measure.currency);
  if (measure.function == "ratio") column.set("percentScale", "fraction");
  if (unit != nullptr && unit->type->name == "percent") {
    column.set("percentScale", unit->max > base::Decimal::parse("1") ? "whole" : "fraction");
  }
  return column;
}

json::Array fields_of(const plan::Analysis& analysis, const Wording& wording) {
  json::Array fields;
  for (const plan::Axis& axis : analysis.axes) {
    fields.emplace_back(
        describe(axis.dimension.name, axis.field->storage, axis.dimension.label, "dimensions", wording));
  }
  for (const std::size_t figure : analysis.shown) fields.emplace_back(describe(analysis.figures[figure], wording));
  for (std::size_t i = 0; analysis.compared && i < analysis.shown.size(); ++i) {
    json::Object column = fields[analysis.axes.size() + i].object();
    column.set("name", compared_name(column["name"].string()));
    fields.emplace_back(std::move(column));
  }
  return fields;
}

json::Array rows_of(const plan::Analysis& analysis, const plan::Breakdown& breakdown, const Lines& lines) {
  json::Array rows;
  for (const Line& line : lines) {
    std::vector<json::Member> row;
    for (std::size_t i = 0; i < line.keys.size(); ++i) {
      const auto& [value, label] = line.keys[i];
      row.push_back({analysis.axes[breakdown.axes[i]].dimension.name, label.string().empty() ? value : label});
    }
    for (const std::size_t figure : analysis.shown) {
      const std::string& name = analysis.figures[figure].measure->name;
      row.push_back({name, line.now[figure]});
      if (analysis.compared) row.push_back({compared_name(name), line.before[figure]});
    }
    rows.emplace_back(json::Object(std::move(row)));
  }
  return rows;
}

// For each line, the stored values of its keys that are not periods.
json::Array values_of(const plan::Analysis& analysis, const plan::Breakdown& breakdown, const Lines& lines) {
  json::Array rows;
  for (const Line& line : lines) {
    json::Object row;
    for (std::size_t i = 0; i < line.keys.size(); ++i) {
      const plan::Axis& axis = analysis.axes[breakdown.axes[i]];
      if (!is_period(axis)) row.set(axis.dimension.name, line.keys[i].value);
    }
    rows.emplace_back(std::move(row));
  }
  return rows;
}

// For each line, where its periods start and end.
json::Array ranges_of(const plan::Analysis& analysis, const Lines& lines) {
  json::Array rows;
  for (const Line& line : lines) {
    json::Object row;
    for (std::size_t i = 0; i < line.keys.size(); ++i) {
      const plan::Axis& axis = analysis.axes[i];
      if (!is_period(axis)) continue;
      const auto period = plan::Period::named(line.keys[i].value.string(), axis.dimension.granularity);
      if (!period) continue;
      row.set(axis.dimension.name,
              json::Object{{"field", axis.dimension.path},
                           {"gte", plan::start_of_day(*axis.field, analysis.zone, period->start)},
                           {"lt", plan::start_of_day(*axis.field, analysis.zone, period->after(1).start)}});
    }
    rows.emplace_back(std::move(row));
  }
  return rows;
}

}  // namespace

json::Value analysis_reply(const plan::Analysis& analysis, const std::vector<Lines>& tables, bool has_totals,
                           const Wording& wording) {
  json::Object reply;
  reply.set("rows", rows_of(analysis, analysis.breakdowns.front(), tables.front()));
  reply.set("fields", fields_of(analysis, wording));
  json::Array totals;
  json::Array values_of_totals;
  for (std::size_t i = 1; i < tables.size(); ++i) {
    const plan::Breakdown& breakdown = analysis.breakdowns[i];
    json::Array names;
    for (const std::size_t axis : breakdown.axes) names.emplace_back(analysis.axes[axis].dimension.name);
    totals.emplace_back(json::Object{{"dimensions", names}, {"rows", rows_of(analysis, breakdown, tables[i])}});
    values_of_totals.emplace_back(values_of(analysis, breakdown, tables[i]));
  }
  if (has_totals) reply.set("totals", std::move(totals));

  json::Object paths;
  for (const plan::Axis& axis : analysis.axes) {
    if (!is_period(axis)) paths.set(axis.dimension.name, axis.dimension.path);
  }
  if (!analysis.axes.empty()) reply.set("object", analysis.objects.front()->name);
  if (paths.size() < analysis.axes.size()) reply.set("drillRanges", ranges_of(analysis, tables.front()));
  if (paths.empty()) return reply;
  reply.set("dimensionFields", std::move(paths));
  reply.set("drillRawRows", values_of(analysis, analysis.breakdowns.front(), tables.front()));
  if (has_totals) reply.set("drillRawTotals", std::move(values_of_totals));
  return reply;
}

}  // namespace lockstep::engine
