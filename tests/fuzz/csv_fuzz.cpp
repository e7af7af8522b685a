// The input is a text file in any encoding. It is read as CSV, and then as the body of an import.

#include "fuzz/rows.h"
#include "tabular/csv_reader.h"
#include "tabular/encoding.h"
#include "tabular/writer.h"
#include "transfer/fixture.h"

namespace lockstep::fuzz {
namespace {

Rows written_and_read(const Rows& rows) {
  base::Spool file;
  const auto writer = tabular::make_csv_writer(file);
  const std::size_t width = width_of(rows);
  for (const tabular::Row& row : rows) writer->add(values_of(row, width));
  writer->finish();
  base::Spool room;
  const std::string_view text = tabular::decode(file.view(), "", room);
  tabular::CsvReader reader(text, tabular::declared_delimiter(text).value_or(','));
  return read_rows(reader);
}

void run_csv(std::string_view text, char delimiter) {
  tabular::CsvReader reader(text, delimiter);
  const auto rows = unless_refused([&] { return read_rows(reader); });
  if (!rows) return;
  std::int64_t line = 0;
  for (const tabular::Row& row : *rows) require(std::exchange(line, row.number) < row.number, "line numbers rise");
  require(line <= tabular::line_after(text), "a row starts on a line of the file");
  reader.rewind();
  require(look_alike(read_rows(reader), *rows), "a second pass gives the same rows");
  require(look_alike(written_and_read(*rows), *rows), "written rows read back");
}

void run_import(std::string_view bytes) {
  static const auto kObject = transfer::item_object();
  const auto source = unless_refused([&] {
    return std::make_unique<transfer::RecordSource>(transfer::request_of(bytes), kObject, json::Value(), intl::Zone());
  });
  if (!source) return;
  // Rows are being written by now, so it is too late to refuse the file.
  std::int64_t count = 0;
  while (const auto record = (*source)->next()) {
    require(record->row == ++count, "records count from 1 without gaps");
    require(!record->fault || record->values.empty(), "a record has values or a fault");
    require(json::parse(json::to_string(record->values)) == record->values, "a record is JSON with distinct keys");
  }
  require(count == (*source)->total(), "the total is the number of records");
}

void run(std::string_view bytes) {
  base::Spool room;
  if (const auto text = unless_refused([&] { return tabular::decode(bytes, "", room); })) {
    for (const char delimiter : {',', ';'}) run_csv(*text, delimiter);
  }
  run_import(bytes);
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
