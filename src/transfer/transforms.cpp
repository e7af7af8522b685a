#include <array>

#include <utf8proc.h>

#include "base/text.h"
#include "intl/utf8.h"
#include "json/write.h"
#include "transfer/mapping.h"

namespace lockstep::transfer {
namespace {

using tabular::Cell;

std::string change_case(std::string_view text, utf8proc_int32_t (*change)(utf8proc_int32_t)) {
  std::string changed;
  while (!text.empty()) {
    const auto [code, bytes] = intl::take_character(text);
    if (code < 0) return changed.append(bytes).append(text);
    intl::append_character(changed, change(code));
  }
  return changed;
}

MappingEntry join_cells(const MappingRule& rule, std::span<const Cell* const> cells) {
  std::vector<std::string> parts;
  for (const std::size_t source : rule.sources) {
    const Cell* cell = cells[source];
    if (cell == nullptr) continue;
    if (cell->is_error) return {rule.targets.front(), *cell};
    parts.push_back(cell->text().empty() ? json::to_string(cell->value) : std::string(tabular::trim(cell->text())));
  }
  return {rule.targets.front(), {.value = base::join(parts, rule.parameter.string())}};
}

// The last target takes all that is left, so that no text is lost. A list that is the only target takes every part.
void split_cell(const MappingRule& rule, std::string_view text, std::vector<MappingEntry>& out) {
  const std::string& separator = rule.parameter.string();
  const auto take_part = [&](bool is_last) {
    if (separator == " ") text = tabular::trim(text);
    const std::size_t end = is_last ? std::string_view::npos : text.find(separator);
    const std::string_view part = tabular::trim(text.substr(0, end));
    text = end == std::string_view::npos ? "" : text.substr(end + separator.size());
    return part;
  };
  const model::FieldSchema* first = rule.targets.front();
  if (rule.targets.size() == 1 && first != nullptr && first->storage == model::Storage::list) {
    json::Array members;
    while (!text.empty()) {
      if (const std::string_view part = take_part(false); !part.empty()) members.emplace_back(part);
    }
    out.push_back({first, {.value = std::move(members)}});
    return;
  }
  for (std::size_t i = 0; i < rule.targets.size(); ++i) {
    out.push_back({rule.targets[i], {.value = take_part(i + 1 == rule.targets.size())}});
  }
}

}  // namespace

void MappingRule::apply(std::span<const Cell* const> cells, std::vector<MappingEntry>& out) const {
  const model::FieldSchema* target = targets.front();
  if (transform == Transform::constant) return out.push_back({target, {.value = parameter}, true});
  if (transform == Transform::join) return out.push_back(join_cells(*this, cells));
  const Cell* cell = cells[sources.front()];
  if (cell == nullptr) return;

  const std::string_view text = cell->text();
  const json::Value* mapped = transform == Transform::map ? parameter.object().find(tabular::trim(text)) : nullptr;
  if (mapped != nullptr) return out.push_back({target, {.value = *mapped}, true});
  if (transform == Transform::split && !cell->is_error && !text.empty()) return split_cell(*this, text, out);

  Cell& result = out.emplace_back(MappingEntry{target, *cell}).cell;
  if (!result.value.is_string()) return;
  if (transform == Transform::trim) result.value = tabular::trim(text);
  if (transform == Transform::uppercase) result.value = change_case(text, utf8proc_toupper);
  if (transform == Transform::lowercase) result.value = change_case(text, utf8proc_tolower);
}

}  // namespace lockstep::transfer
