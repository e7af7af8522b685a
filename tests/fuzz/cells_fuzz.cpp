// Each line of the input is a cell, which is read for a field of each kind under each convention.

#include "fuzz/fuzz.h"
#include "transfer/cell_reader.h"
#include "transfer/fixture.h"

namespace lockstep::fuzz {
namespace {

using model::Storage;
using transfer::CellReader;

struct Column {
  const model::FieldSchema* field;
  CellReader reader;
  CellReader plain;  // With the conventions of an export.
};

std::vector<Column> columns_of(const model::ObjectSchema& object) {
  using enum transfer::DateOrder;
  const CellReader::Context context{intl::Zone::named("America/New_York").value(), false, 32};
  std::vector<Column> columns;
  for (const model::FieldSchema& field : object.fields) {
    const auto add = [&](transfer::Convention convention) {
      columns.push_back({&field, CellReader(field, convention, context), CellReader(field, {}, context)});
    };
    if (base::has_word("name qty active due seen at size fits tags extra pin", field.name)) add({});
    if (base::has_word("qty due seen", field.name)) add({',', dmy});
    if (base::has_word("due seen", field.name)) add({'.', mdy});
  }
  return columns;
}

// Whether the value is spelled as a write takes it.
bool suits(const model::FieldSchema& field, const json::Value& value) {
  const auto is_member = [&](const json::Value& member) {
    const auto option = std::ranges::find(field.options, member.string(), &model::Option::value);
    return member.is_string() && (field.options.empty() || option != field.options.end());
  };
  switch (field.storage) {
    case Storage::number:
      return value.is_number();
    case Storage::boolean:
      return value.is_bool();
    case Storage::date:
      return base::parse_date(value.string()).has_value();
    case Storage::datetime:
      return base::parse_instant(value.string()).has_value();
    case Storage::time:
      return base::parse_time(value.string()).has_value();
    case Storage::list:
      return value.is_array() && std::ranges::all_of(value.array(), is_member);
    case Storage::json:
      return true;
    default:
      return is_member(value);
  }
}

void run_cell(const Column& column, std::string_view text) {
  transfer::MappingEntry entry{column.field, {.value = text}};
  const auto value = column.reader.read(entry);
  if (!value) {
    require(entry.cell.value.string() == text, "a cell that does not fit is left as it was");
    const transfer::RowFault fault = column.reader.fault_of(entry);
    require(fault.field == column.field->name && base::is_storable(fault.message), "a fault can be stored and shown");
    return;
  }
  require(suits(*column.field, *value), "a value suits its field");
  const std::string spelled = json::to_string(*value);
  require(json::try_parse(spelled) == value, "a value is JSON");

  const bool is_bare = value->is_string() && column.field->storage != Storage::json;
  transfer::MappingEntry again{column.field, {.value = is_bare ? value->string() : spelled}};
  require(column.plain.read(again) == value, "a value reads back");
}

void run(std::string_view bytes) {
  static const auto kObject = transfer::item_object();
  static const std::vector<Column> kColumns = columns_of(*kObject);
  // A file is UTF-8 by the time that its cells are read, and writing JSON mends what is not.
  const json::Value text = json::parse(json::to_string(bytes));
  for (const std::string_view line : base::split(text.string(), '\n')) {
    if (tabular::trim(line).empty()) continue;
    for (const Column& column : kColumns) run_cell(column, tabular::trim(line));
  }
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
