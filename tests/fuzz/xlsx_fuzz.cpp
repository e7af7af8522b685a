// The input is one XML file that serves as the workbook, its sheet, its shared strings and its styles. It can, because
// the reader of each looks only for its own elements. The archive around it is always sound.

#include <zip.h>

#include "fuzz/rows.h"
#include "tabular/writer.h"
#include "tabular/xlsx_reader.h"
#include "tabular/xml_text.h"

namespace lockstep::fuzz {
namespace {

std::string workbook_of(std::string_view xml) {
  const std::pair<const char*, std::string_view> parts[] = {
      {"_rels/.rels", R"(<r><Relationship Type="officeDocument" Target="all.xml"/></r>)"},
      {"_rels/all.xml.rels", R"(<r><Relationship Id="a" Type="worksheet" Target="all.xml"/>
                                   <Relationship Id="b" Type="sharedStrings" Target="all.xml"/>
                                   <Relationship Id="c" Type="styles" Target="all.xml"/></r>)"},
      {"all.xml", xml},
  };
  zip_source_t* buffer = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(buffer);
  zip_t* archive = zip_open_from_source(buffer, ZIP_TRUNCATE, nullptr);
  for (const auto& [path, text] : parts) {
    const zip_int64_t index = zip_file_add(archive, path, zip_source_buffer(archive, text.data(), text.size(), 0), 0);
    zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
  }
  require(zip_close(archive) == 0 && zip_source_open(buffer) == 0, "the archive is written");
  std::string bytes(xml.size() + 4096, '\0');
  bytes.resize(static_cast<std::size_t>(zip_source_read(buffer, bytes.data(), bytes.size())));
  zip_source_close(buffer);
  zip_source_free(buffer);
  return bytes;
}

// Without formats, which a writer does not take, and without gaps, which would only make it slow.
Rows packed(Rows rows) {
  for (tabular::Row& row : rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) row.cells[i] = {i, row.cells[i].value};
  }
  return rows;
}

Rows written_and_read(const Rows& rows) {
  const std::size_t width = width_of(rows);
  base::Spool file;
  const auto writer = tabular::make_xlsx_writer(file, "Export", std::vector<std::string>(width));
  for (const tabular::Row& row : rows) writer->add(values_of(row, width));
  writer->finish();
  tabular::XlsxReader reader(file.view(), {});
  return read_rows(reader);
}

void run(std::string_view xml) {
  const json::Value text = json::parse(json::to_string(xml));
  require(tabular::unescape_cell_text(tabular::escape_cell_text(text.string())) == text.string(),
          "escaped text reads back");

  const std::string book = workbook_of(xml);
  std::optional<tabular::XlsxReader> reader;
  const auto rows = unless_refused([&] { return read_rows(reader.emplace(book, json::Value())); });
  if (!rows || rows->empty()) return;
  reader->rewind();
  require(look_alike(read_rows(*reader), *rows), "a second pass gives the same rows");

  const Rows values = packed(*rows);
  require(look_alike(written_and_read(values), values), "written rows read back");
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
