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

// The related record whose id is in the cell `at`.
void write_related(std::string& out, const plan::Shape& shape, const store::Row& row, std::size_t at) {
  write_object(out, shape, [&](const plan::Column& column) { write_cell(out, column, row[++at]); });
}

std::size_t width_of(const plan::Shape& related) {
  return 1 + static_cast<std::size_t>(
                 std::ranges::count_if(related.columns, [](const auto& c) { return c.field->is_stored(); }));
}

}  // namespace

RecordWriter::RecordWriter(const plan::Shape& shape, std::span<const store::Rows> listed) : shape_(shape) {
  for (const store::Rows& rows : listed) {
    base::StringMap<store::Row>& by_id = listed_.emplace_back();
    for (const store::Row row : rows) by_id.emplace(row.text(0), row);
  }
}

void RecordWriter::write(std::string& out, const store::Row& row) {
  std::size_t next = 0;
  std::size_t lists = 0;
  write_object(out, shape_, [&](const plan::Column& column) {
    const std::optional<std::string_view> cell = row[next++];
    if (!column.expansion) return write_cell(out, column, cell);
    if (column.field->storage == model::Storage::list)
      return write_list(out, *column.expansion, cell.value_or("null"), lists++);
    const std::size_t related = std::exchange(next, next + width_of(*column.expansion));
    if (row[related]) return write_related(out, *column.expansion, row, related);
    write_cell(out, column, cell);
  });
}

void RecordWriter::write_list(std::string& out, const plan::Shape& related, std::string_view ids, std::size_t list) {
  const json::Value parsed = json::parse(ids);
  if (!parsed.is_array()) return json::write(out, parsed);
  out += '[';
  for (const json::Value& id : parsed.array()) {
    if (&id != parsed.array().data()) out += ',';
    if (const auto row = listed_.at(list).find(id.string()); row != listed_[list].end()) {
      const std::size_t before = out.size();
      write_related(out, related, row->second, 0);
      listed_bytes_ += out.size() - before;
      if (listed_bytes_ > kMaxListedBytes)
        throw Error(errors::kInvalidRequest,
                    "The expanded lists exceed the limit of 32 MiB. Ask for fewer records or fields.");
    } else {
      json::write(out, id);
    }
  }
  out += ']';
}

std::string record_json(const plan::Shape& shape, const plan::Record& record) {
  std::string out;
  write_object(out, shape, [&](const plan::Column& column) { write_cell(out, column, record[*column.field]); });
  return out;
}

}  // namespace lockstep::engine
