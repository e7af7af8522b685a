#include "transfer/columns.h"

#include <fmt/core.h>

#include "base/error.h"
#include "model/fields/secret_key.h"

namespace lockstep::transfer {
namespace {

using model::FieldSchema;
using model::Storage;
using tabular::refuse;

bool is_written(const FieldSchema& field, const RowWriteOptions& writing) {
  return field.is_stored() && (writing.keeps(field) || base::contains(writing.match_fields, field.name));
}

// Whether white space can be all or part of the field's value.
bool holds_text(const FieldSchema& field) {
  return field.storage == Storage::secret || field.storage == Storage::json ||
         (field.storage == Storage::text && field.type->family != model::Family::choice);
}

// Whether it holds whatever people type, so that white space around that may be meant.
bool holds_free_text(const FieldSchema& field) {
  const bool is_plain = field.type->family == model::Family::plain && field.role == model::Role::none;
  return is_plain && holds_text(field) && !base::has_word("email url phone", field.type->name);
}

// Whether its values have a form, which an invisible character would break.
bool has_form(const FieldSchema& field) {
  return field.type->name == "phone" || field.type->name == "email" || field.storage == Storage::number ||
         field.storage == Storage::boolean || field.storage == Storage::time || model::holds_dates(field.storage);
}

}  // namespace

Columns::Columns(const model::ObjectSchema& object, const Mapping& mapping, const ReadOptions& reading,
                 const RowWriteOptions& writing)
    : object_(object),
      mapping_(mapping),
      reading_(reading),
      fields_(object),
      claimants_(object.fields.size()),
      has_claimed_(mapping_.rules.size()),
      cells_(mapping_.sources.size()) {
  for (const FieldSchema& field : object.fields) is_written_.push_back(is_written(field, writing));
  for (const std::string& source : mapping_.sources) sources_.add(source, "");
  for (const MappingRule& rule : mapping_.rules) {
    if (rule.sources.empty()) claim(rule.targets.front(), "a constant of the mapping");
  }
}

bool Columns::knows(std::string_view header) const {
  if (tabular::trim(header).empty()) return false;
  return !sources_.find(header).empty() || (!mapping_.drops_unlisted && !fields_.find(header).empty());
}

std::string Columns::expected() const {
  if (!mapping_.drops_unlisted) return fmt::format("the names or labels of fields of '{}'", object_.name);
  std::vector<std::string> names;
  for (const std::string& source : mapping_.sources) names.push_back(cite(source));
  return base::join(names, ", ");
}

std::optional<std::size_t> Columns::find_source(std::string_view header) const {
  const std::vector<std::size_t>& found = sources_.find(header);
  if (found.empty()) return std::nullopt;
  const bool is_exact = mapping_.sources[found.front()] == header;
  if (!is_exact && !mapping_.drops_unlisted && object_.find(header) != nullptr) return std::nullopt;
  if (found.size() > 1) {
    refuse(fmt::format("The column {} fits both {} and {} of the mapping.", cite(header),
                       cite(mapping_.sources[found[0]]), cite(mapping_.sources[found[1]])));
  }
  return found.front();
}

void Columns::add(std::string_view header) {
  header = tabular::trim(header);
  Column column{.header = std::string(header), .source = find_source(header)};
  const std::string claimant = "the column " + cite(header);
  if (column.source) {
    const auto rival = std::ranges::find(columns_, column.source, &Column::source);
    for (std::size_t i = 0; i < mapping_.rules.size(); ++i) {
      const MappingRule& rule = mapping_.rules[i];
      if (!base::contains(rule.sources, *column.source) || (has_claimed_[i] && rival == columns_.end())) continue;
      has_claimed_[i] = true;
      for (const FieldSchema* target : rule.targets) claim(target, claimant);
    }
  } else if (const std::vector<std::size_t>& found = fields_.find(header); !mapping_.drops_unlisted && !found.empty()) {
    column.field = &object_.fields[found.front()];
    if (found.size() > 1) {
      refuse(fmt::format("The column {} fits both '{}' and '{}'. Use a field's name, or `mapping`.", cite(header),
                         column.field->name, object_.fields[found[1]].name));
    }
    claim(column.field, claimant);
  }
  columns_.push_back(std::move(column));
}

void Columns::claim(const FieldSchema* field, const std::string& claimant) {
  if (field == nullptr) return;
  std::string& first = claimants_[index_of(field)];
  if (!first.empty()) refuse(fmt::format("Both {} and {} are for the field '{}'.", first, claimant, field->name));
  first = claimant;
}

std::optional<RowFault> Columns::route(tabular::Row& row, std::vector<MappingEntry>& entries) {
  entries.clear();
  std::ranges::fill(cells_, nullptr);
  for (const tabular::Cell& cell : row.cells) {
    if (cell.column < columns_.size() || tabular::is_blank(cell.value)) continue;
    return RowFault{std::string(kInvalidRow), "",
                    fmt::format("The row has a value in column {}, but the header ends at column {}. A cell that holds "
                                "the delimiter needs quotes.",
                                cell.column + 1, columns_.size())};
  }
  for (tabular::Cell& cell : row.cells) {
    if (cell.column >= columns_.size()) continue;
    const Column& column = columns_[cell.column];
    if (!tidy(cell, column.field)) continue;
    if (column.field != nullptr) {
      keep({column.field, std::move(cell)}, entries);
    } else if (column.source) {
      cells_[*column.source] = &cell;
    } else if (!mapping_.drops_unlisted && !tabular::is_blank(cell.value)) {
      const std::string message = column.header.empty()
                                      ? fmt::format("Column {} has a value and no header.", cell.column + 1)
                                      : fmt::format("'{}' has no field {}.", object_.name, cite(column.header));
      return RowFault{std::string(errors::kInvalidField.name), column.header,
                      message + " Rename or drop the column with `mapping`."};
    }
  }
  return mapping_.rules.empty() ? std::nullopt : apply_rules(entries);
}

void Columns::keep(MappingEntry entry, std::vector<MappingEntry>& entries) {
  if (is_written_[index_of(entry.field)]) {
    entries.push_back(std::move(entry));
  } else {
    dropped_.insert(entry.field);
  }
}

std::optional<RowFault> Columns::apply_rules(std::vector<MappingEntry>& entries) {
  std::vector<MappingEntry> made;
  for (const MappingRule& rule : mapping_.rules) rule.apply(cells_, made);
  for (MappingEntry& entry : made) {
    if (entry.field != nullptr && tidy(entry.cell, entry.field)) keep(std::move(entry), entries);
  }
  for (const MappingRule& rule : mapping_.rules) {
    const FieldSchema* field = rule.targets.front();
    if ((rule.fallback.is_null() && !rule.is_required) || field == nullptr || !is_written_[index_of(field)]) continue;
    const bool is_filled = std::ranges::find(entries, field, &MappingEntry::field) != entries.end();
    if (is_filled) continue;
    if (!tabular::is_blank(rule.fallback)) {
      entries.push_back({field, {.value = rule.fallback}, true});
    } else if (rule.is_required) {
      return RowFault{"required", field->name, fmt::format("{} is required.", field->label)};
    }
  }
  return std::nullopt;
}

// Trims the cell, and tells whether it has a value. `field` is null while that is not known.
bool Columns::tidy(tabular::Cell& cell, const FieldSchema* field) const {
  if (!cell.value.is_string()) return !cell.value.is_null();
  if (field != nullptr && has_form(*field)) cell.value = tabular::as_it_looks(cell.value.string());
  const std::string& text = cell.value.string();
  const std::string_view trimmed = tabular::trim(text);
  if (base::contains(reading_.null_values, trimmed) || base::contains(reading_.null_values, text)) return false;
  if (field != nullptr && field->storage == Storage::secret && trimmed == model::kMask) return false;
  if (field != nullptr && field->storage == Storage::json && !trimmed.empty()) return true;
  const bool is_layout = cell.is_bare || trimmed.empty() || (field != nullptr && !holds_free_text(*field));
  const bool trims = reading_.trims.value_or(is_layout) || (field != nullptr && !holds_text(*field));
  if (trims && trimmed.size() < text.size()) cell.value = trimmed;
  return !cell.value.string().empty();
}

std::size_t Columns::index_of(const FieldSchema* field) const {
  return static_cast<std::size_t>(field - object_.fields.data());
}

}  // namespace lockstep::transfer
