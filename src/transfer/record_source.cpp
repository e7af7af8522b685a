#include "transfer/record_source.h"

#include <cmath>

#include "transfer/cell_reader.h"
#include "transfer/table.h"

namespace lockstep::transfer {
namespace {

bool is_labelled_total(const tabular::Row& row) {
  constexpr std::string_view kLabels[] = {"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"};
  if (row.cells.empty() || row.cells.front().text().size() > 16) return false;
  std::string_view label = tabular::trim(row.cells.front().text());
  if (label.ends_with(':')) label.remove_suffix(1);
  return base::contains(kLabels, base::lower(label));
}

}  // namespace

class RecordSource::State {
 public:
  State(ImportRequest request, std::shared_ptr<const model::ObjectSchema> object, const json::Value& mapping,
        const intl::Zone& zone)
      : request_(std::move(request)),
        object_(std::move(object)),
        mapping_(compile_mapping(request_, mapping, *object_)),
        writing_(settle_writing(request_, mapping, *object_)),
        columns_(*object_, mapping_, request_.reading, writing_),
        table_(request_.file, request_.reading, columns_) {
    check_source_format(mapping, table_.format());
    table_.open();
    require_key_columns();
    survey(request_.reading.zone.value_or(zone));
  }

  const RowWriteOptions& writing() const { return writing_; }
  std::int64_t total() const { return total_; }

  std::optional<SourceRecord> next() {
    if (!table_.next(row_)) return std::nullopt;
    SourceRecord record{.row = ++count_};
    if (ends_in_totals_ && count_ == total_) {
      record.fault = {std::string(kInvalidRow), "", "The row holds the totals of the rows above it, not a record."};
    } else {
      record.fault = convert(record.values);
    }
    // Blank rows and titles make a record's number differ from its place in the file.
    if (record.fault && table_.format() != "json") record.fault->message += " See " + table_.place_of(row_) + ".";
    return record;
  }

 private:
  // Without its key every row would be new. JSON has no header, so there a missing key is a blank one.
  void require_key_columns() const {
    if (writing_.mode != WriteMode::upsert || writing_.skips_blank_keys || table_.format() == "json") return;
    for (const std::string& name : writing_.match_fields) {
      if (!columns_.fills(*object_->find(name)))
        tabular::refuse("The file has no column for the match field '" + name + "', so no row could match.");
    }
  }

  void survey(const intl::Zone& zone) {
    ConventionSurvey survey(*object_, request_.reading);
    const auto place = [&] { return table_.place_of(row_); };
    bool ends_in_label = false;
    while (table_.next(row_)) {
      ++total_;
      ends_in_label = is_labelled_total(row_);
      if (columns_.route(row_, entries_)) continue;
      for (const MappingEntry& entry : entries_) {
        if (entry.cell.value.is_string() && !entry.is_from_mapping)
          survey.observe(*entry.field, entry.cell.text(), place);
      }
    }
    table_.rewind();

    const std::vector<Convention> conventions = survey.settle(table_.presumes_point());
    const CellReader::Context context{zone, table_.format() == "json", request_.reading.json_depth};
    for (std::size_t i = 0; i < conventions.size(); ++i)
      readers_.emplace_back(object_->fields[i], conventions[i], context);
    ends_in_totals_ = ends_in_label && !context.is_json && total_ > 2 && last_row_sums_a_column();
  }

  bool last_row_sums_a_column() {
    std::vector<double> sums(readers_.size());
    bool is_sum = false;
    for (std::int64_t count = 1; table_.next(row_); ++count) {
      if (columns_.route(row_, entries_)) continue;
      for (MappingEntry& entry : entries_) {
        if (entry.field->storage != model::Storage::number) continue;
        const json::Value value = readers_[index_of(entry)].read(entry);
        const double number =
            base::Decimal::parse(value.number_text()).value_or(base::Decimal()).to_double().value_or(0);
        double& sum = sums[index_of(entry)];
        is_sum = is_sum || (count == total_ && number != 0 && std::abs(sum - number) <= std::abs(number) * 1e-6);
        sum += number;
      }
    }
    table_.rewind();
    return is_sum;
  }

  std::optional<RowFault> convert(json::Object& values) {
    if (auto fault = columns_.route(row_, entries_)) return fault;
    std::vector<json::Member> members;
    members.reserve(entries_.size());
    for (MappingEntry& entry : entries_) {
      const CellReader& reader = readers_[index_of(entry)];
      std::optional<json::Value> value = reader.read(entry);
      if (!value) return reader.fault_of(entry);
      if (!value->is_null()) members.push_back({entry.field->name, std::move(*value)});
    }
    values = json::Object(std::move(members));
    return std::nullopt;
  }

  std::size_t index_of(const MappingEntry& entry) const {
    return static_cast<std::size_t>(entry.field - object_->fields.data());
  }

  ImportRequest request_;
  std::shared_ptr<const model::ObjectSchema> object_;
  Mapping mapping_;
  RowWriteOptions writing_;
  Columns columns_;
  ImportTable table_;
  std::vector<CellReader> readers_;  // One for each field.
  std::int64_t total_ = 0;
  std::int64_t count_ = 0;
  bool ends_in_totals_ = false;
  tabular::Row row_;
  std::vector<MappingEntry> entries_;
};

RecordSource::RecordSource(ImportRequest request, std::shared_ptr<const model::ObjectSchema> object,
                           const json::Value& mapping, const intl::Zone& zone)
    : state_(std::make_unique<State>(std::move(request), std::move(object), mapping, zone)) {}

RecordSource::~RecordSource() = default;

const RowWriteOptions& RecordSource::writing() const { return state_->writing(); }

std::int64_t RecordSource::total() const { return state_->total(); }

std::optional<SourceRecord> RecordSource::next() { return state_->next(); }

}  // namespace lockstep::transfer
