#include "transfer/record_source.h"

#include <set>

#include <fmt/core.h>

#include "transfer/cell_reader.h"
#include "transfer/summary_rows.h"
#include "transfer/table.h"

namespace lockstep::transfer {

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

  json::Array warnings() const {
    json::Array all;
    if (const std::int64_t above = table_.rows_above_header(); above > 0) {
      all.emplace_back(json::Object{
          {"code", "ROWS_ABOVE_HEADER"},
          {"message", fmt::format("The header is at {}. The {} above it {} not imported.", table_.place_of_header(),
                                  above == 1 ? "row" : fmt::format("{} rows", above), above == 1 ? "is" : "are")}});
    }
    if (table_.has_other_sheets()) {
      all.emplace_back(json::Object{{"code", "OTHER_SHEETS"},
                                    {"message", "Only the first sheet is imported. Choose another with `sheet`."}});
    }
    for (const model::FieldSchema* field : columns_.dropped()) {
      const bool is_history = RowWriteOptions{.is_historical = true}.keeps(*field) && field->is_stored();
      all.emplace_back(json::Object{
          {"code", "READ_ONLY_COLUMN"},
          {"field", field->name},
          {"message", fmt::format("'{}' is read-only, so {} is not imported{}.", field->name,
                                  columns_.claimant_of(*field), is_history ? " without `treatAsHistorical`" : "")}});
    }
    return all;
  }

  std::optional<SourceRecord> next() {
    if (!table_.next(row_)) return std::nullopt;
    SourceRecord record{.row = ++count_};
    if (count_ > table_rows_) {
      record.fault = {std::string(kInvalidRow), "",
                      "The row stands apart under the table, as a note does, and is not taken for a record. If it is "
                      "one, remove the blank rows above it."};
    } else if (totals_.contains(count_)) {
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
    const bool is_json = table_.format() == "json";
    NoteFinder notes;
    bool may_have_totals = false;
    bool had_text = false;
    while (table_.next(row_)) {
      ++total_;
      if (!is_json) notes.observe(row_, columns_.size());
      may_have_totals = may_have_totals || TotalsFinder::label_of(row_).is_total;
      if (columns_.route(row_, entries_)) continue;
      const bool has_text = std::ranges::any_of(entries_, [](const MappingEntry& entry) {
        return !entry.is_from_mapping && entry.field->storage != model::Storage::number;
      });
      may_have_totals = may_have_totals || (had_text && !has_text);
      had_text = has_text;
      for (const MappingEntry& entry : entries_) {
        if (entry.cell.value.is_string() && !entry.is_from_mapping)
          survey.observe(*entry.field, entry.cell.text(), place);
      }
    }
    table_.rewind();

    const std::vector<Convention> conventions = survey.settle(table_.presumes_point());
    const CellReader::Context context{zone, is_json, request_.reading.json_depth};
    for (std::size_t i = 0; i < conventions.size(); ++i)
      readers_.emplace_back(object_->fields[i], conventions[i], context);
    table_rows_ = is_json ? total_ : notes.table_rows();
    if (may_have_totals && !is_json) find_totals();
  }

  void find_totals() {
    TotalsFinder finder(*object_, readers_);
    for (std::int64_t count = 1; count <= table_rows_ && table_.next(row_); ++count) {
      const TotalsFinder::Label label = TotalsFinder::label_of(row_);
      if (columns_.route(row_, entries_)) entries_.clear();
      if (finder.is_totals(label, entries_, count == table_rows_)) totals_.insert(count);
    }
    table_.rewind();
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
  std::int64_t table_rows_ = 0;    // The rows after these are notes.
  std::set<std::int64_t> totals_;  // The rows that hold totals.
  tabular::Row row_;
  std::vector<MappingEntry> entries_;
};

RecordSource::RecordSource(ImportRequest request, std::shared_ptr<const model::ObjectSchema> object,
                           const json::Value& mapping, const intl::Zone& zone)
    : state_(std::make_unique<State>(std::move(request), std::move(object), mapping, zone)) {}

RecordSource::~RecordSource() = default;

const RowWriteOptions& RecordSource::writing() const { return state_->writing(); }

std::int64_t RecordSource::total() const { return state_->total(); }

json::Array RecordSource::warnings() const { return state_->warnings(); }

std::optional<SourceRecord> RecordSource::next() { return state_->next(); }

}  // namespace lockstep::transfer
