#include "engine/record_json.h"

#include <algorithm>

#include "json/parse.h"
#include "json/write.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kMaxListedBytes = std::size_t{32} << 20U;

template <typename WriteValue>
void write_object(std::string& out, const plan::Shape& shape, WriteValue write_value) {
  out += '{';
  for (const plan::Column& column : shape.columns) {
    out.append(&column == shape.columns.data() ? "\"" : ",\"").append(column.field->name).append("\":");
    if (column.field->is_stored()) {
      write_value(column);
    } else {
      out += "null";
    }
  }
  out += '}';
}

void write_cell(std::string& out, const plan::Column& column, std::optional<std::string_view> cell) {
  if (cell) return model::write_stored(out, column.field->storage, *cell);
  out += "null";
}

// The cells that a related record takes, with its id.
std::size_t width_of(const plan::Shape& related) {
  std::size_t width = 1;
  for (const plan::Column& column : related.columns) {
    if (column.field->is_stored()) width += 1 + (column.expands_one() ? width_of(*column.expansion) : 0);
  }
  return width;
}

}  // namespace

RecordWriter::RecordWriter(const plan::Shape& shape, std::span<const store::Rows> listed) : shape_(shape) {
  for (const plan::Path& path : plan::expanded_lists(shape)) {
    const store::Rows& rows = listed[listed_.size()];
    base::StringMap<store::Row>& by_id = listed_[path.back()];
    for (const store::Row row : rows) by_id.emplace(row.text(0), row);
  }
}

void RecordWriter::write(std::string& out, const store::Row& row) {
  record_start_ = out.size();
  write_record(out, shape_, row, 0);
}

void RecordWriter::write_record(std::string& out, const plan::Shape& shape, const store::Row& row, std::size_t at) {
  write_object(out, shape, [&](const plan::Column& column) {
    const std::optional<std::string_view> cell = row[at++];
    if (!column.expansion) return write_cell(out, column, cell);
    if (column.expands_list()) return write_list(out, column, cell.value_or("null"));
    const std::size_t related = std::exchange(at, at + width_of(*column.expansion));
    if (row[related]) return write_record(out, *column.expansion, row, related + 1);
    write_cell(out, column, cell);
  });
}

void RecordWriter::write_list(std::string& out, const plan::Column& column, std::string_view ids) {
  const json::Value parsed = json::parse(ids);
  if (!parsed.is_array()) return json::write(out, parsed);
  const base::StringMap<store::Row>& by_id = listed_.at(&column);
  out += '[';
  for (const json::Value& id : parsed.array()) {
    if (&id != parsed.array().data()) out += ',';
    if (const auto row = by_id.find(id.string()); row != by_id.end()) {
      write_record(out, *column.expansion, row->second, 1);
    } else {
      json::write(out, id);
    }
    if (out.size() - record_start_ > kMaxListedBytes) {
      throw Error(errors::kInvalidRequest,
                  "The expanded lists of one record exceed the limit of 32 MiB. Ask for fewer fields.");
    }
  }
  out += ']';
}

std::string record_json(const plan::Shape& shape, const plan::Record& record) {
  std::string out;
  write_object(out, shape, [&](const plan::Column& column) { write_cell(out, column, record[*column.field]); });
  return out;
}

void write_group(std::string& out, const plan::Groups& groups, const store::Row& row) {
  for (std::size_t i = 0; i < groups.outputs.size(); ++i) {
    json::write_string(out += i == 0 ? '{' : ',', groups.outputs[i].alias);
    write_cell(out += ':', {&groups.result->fields[i]}, row[i]);
  }
  out += '}';
}

}  // namespace lockstep::engine
