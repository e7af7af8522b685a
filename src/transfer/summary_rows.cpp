#include "transfer/summary_rows.h"

#include <cmath>

#include "intl/case.h"

namespace lockstep::transfer {
namespace {

constexpr std::size_t kLongestLabel = 60;

bool has_content(const tabular::Cell& cell) { return !tabular::is_blank(cell.value); }

std::size_t filled_cells(const tabular::Row& row) {
  return static_cast<std::size_t>(std::ranges::count_if(row.cells, has_content));
}

// Such as `Total`, `Grand Totals` or `Total général:`.
bool says_total(std::string_view text) {
  constexpr std::string_view kTotals =
      "total totals subtotal subtotals sub-total sum summe gesamt gesamtsumme gesamtergebnis ergebnis zwischensumme "
      "insgesamt totaux sous-total somme totale totaal eindtotaal totalt summa suma soma yhteensä razem celkem "
      "összesen toplam итого всего итог 合计 总计 小计 合計 総計 總計 小計 합계 총계";
  constexpr std::string_view kQualifiers = "grand sub overall report general général generale geral genel общий";
  const std::string folded = intl::fold(text);
  bool has_total = false;
  for (std::string_view word : base::split(folded, ' ')) {
    if (word.ends_with(':')) word.remove_suffix(1);
    if (word.empty() || base::has_word(kQualifiers, word)) continue;
    if (!base::has_word(kTotals, word)) return false;
    has_total = true;
  }
  return has_total;
}

bool is_close(double sum, double number) { return number != 0 && std::abs(sum - number) <= std::abs(number) * 1e-6; }

}  // namespace

bool NoteFinder::is_narrow(const tabular::Row& row, std::size_t width) const {
  if (row.cells.empty()) return false;
  const std::string_view first = tabular::trim(row.cells.front().text());
  // In a table of one column, only its length tells a note from a value.
  if (width == 1) return std::ranges::count(first, ' ') >= 2 && first.size() > 2 * longest_text_;
  const std::size_t cells = filled_cells(row);
  return cells == 1 || first.ends_with(':') || (cells < fewest_cells_ && 2 * cells <= width && count_ > 1);
}

void NoteFinder::observe(const tabular::Row& row, std::size_t width) {
  const std::int64_t above = count_++;
  const bool is_narrow_row = is_narrow(row, width) || (width == 1 && first_note_ > 0);
  // A gap or a narrow row means nothing in a table that is full of them. One row shows too little of a table for a
  // single word to stand out.
  const bool stands_out = 2 * gaps_ < above && 2 * narrow_rows_ <= above && !row.cells.empty() &&
                          (above > 1 || row.cells.front().text().find(' ') != std::string_view::npos);
  if (!is_narrow_row) first_note_ = 0;
  if (is_narrow_row && first_note_ == 0 && row.follows_gap && stands_out) first_note_ = count_;
  if (first_note_ > 0) return;
  gaps_ += row.follows_gap && above > 0 ? 1 : 0;
  narrow_rows_ += width > 1 && filled_cells(row) == 1 ? 1 : 0;
  fewest_cells_ = std::min(fewest_cells_, filled_cells(row));
  if (!row.cells.empty()) longest_text_ = std::max(longest_text_, row.cells.front().text().size());
}

TotalsFinder::Label TotalsFinder::label_of(const tabular::Row& row) {
  // It is the first cell that is no number.
  const auto cell = std::ranges::find_if(row.cells, [](const tabular::Cell& each) {
    const std::string_view text = tabular::trim(each.text());
    return !text.empty() && !base::is_digit(text.front());
  });
  if (cell == row.cells.end() || cell->text().size() > kLongestLabel) return {};
  const std::string_view text = cell->text();
  const std::size_t bracket = text.find('(');
  if (!says_total(text.substr(0, bracket))) return {};
  if (bracket == std::string_view::npos) return {true};
  std::string digits(text.substr(bracket));
  std::erase_if(digits, [](char c) { return !base::is_digit(c); });
  return {true, base::parse_integer(digits).value_or(-1)};
}

bool TotalsFinder::is_totals(const Label& label, std::span<MappingEntry> entries, bool is_last) {
  std::vector<std::pair<Sum*, double>> numbers;
  bool has_text = false;
  bool adds_up = label.records == records_ || label.records == group_records_;
  for (MappingEntry& entry : entries) {
    if (entry.is_from_mapping) continue;
    has_text = has_text || entry.field->storage != model::Storage::number;
    if (entry.field->storage != model::Storage::number) continue;
    const auto index = static_cast<std::size_t>(entry.field - object_.fields.data());
    const json::Value value = readers_[index].read(entry);
    const double number = base::Decimal::parse(value.number_text()).value_or(base::Decimal()).to_double().value_or(0);
    adds_up = adds_up || is_close(sums_[index].all, number) || is_close(sums_[index].group, number);
    numbers.emplace_back(&sums_[index], number);
  }
  if (adds_up && records_ > 0 && (label.is_total || (is_last && !has_text && has_text_in_each_))) {
    for (Sum& sum : sums_) sum.group = 0;
    group_records_ = 0;
    return true;
  }
  for (const auto& [sum, number] : numbers) {
    sum->all += number;
    sum->group += number;
  }
  ++records_;
  ++group_records_;
  has_text_in_each_ = has_text_in_each_ && (has_text || numbers.empty());
  return false;
}

}  // namespace lockstep::transfer
