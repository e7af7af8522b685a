#include "tabular/workbook.h"

#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "intl/case.h"
#include "tabular/xml_text.h"

namespace lockstep::tabular {
namespace {

constexpr std::size_t kMaxIndexBytes = std::size_t{4} << 20U;  // Of the parts that list other parts.
constexpr std::size_t kMaxStyleBytes = std::size_t{64} << 20U;

struct Relationship {
  std::string id;
  std::string type;  // The last word of its URI.
  std::string path;
};

struct Sheet {
  std::string name;
  std::string link;
  bool is_visible = true;
};

void refuse_other_kinds(const Archive& archive) {
  constexpr std::pair<const char*, std::string_view> kKinds[] = {
      {"content.xml", "an OpenDocument file, such as .ods"},
      {"xl/workbook.bin", "an .xlsb workbook"},
      {"Index/Document.iwa", "an Apple Numbers document"},
      {"word/document.xml", "a Word document"},
  };
  for (const auto& [path, name] : kKinds) {
    if (archive.has(path)) refuse(fmt::format("The file is {}. Save it as .xlsx or CSV.", name));
  }
  if (!archive.has("_rels/.rels")) refuse("The file is a zip archive and no .xlsx workbook. Send the file in it.");
}

std::vector<Relationship> links_of(const Archive& archive, const std::filesystem::path& owner) {
  const std::filesystem::path folder = owner.parent_path();
  XmlPart part(archive, folder / "_rels" / (owner.filename().string() + ".rels"), kMaxIndexBytes);
  std::vector<Relationship> links;
  while (part.next_element()) {
    if (part.name() != "Relationship") continue;
    const std::string_view type = part.attribute("Type");
    links.push_back({std::string(part.attribute("Id")), std::string(type.substr(type.rfind('/') + 1)),
                     (folder / part.attribute("Target")).lexically_normal().relative_path()});
  }
  return links;
}

// Empty if there is no such link.
std::string path_of(const std::vector<Relationship>& links, std::string Relationship::*key, std::string_view wanted) {
  const auto link = std::ranges::find(links, wanted, key);
  return link == links.end() ? "" : link->path;
}

const Sheet& choose(const std::vector<Sheet>& sheets, const json::Value& wanted) {
  if (sheets.empty()) refuse_damaged("it has no sheet");
  std::vector<std::string> names;
  for (const Sheet& sheet : sheets) {
    if (wanted.is_null() ? sheet.is_visible : intl::fold(sheet.name) == intl::fold(wanted.string())) return sheet;
    names.push_back("'" + sheet.name + "'");
  }
  if (wanted.is_null()) return sheets.front();
  const std::string& text = wanted.is_number() ? wanted.number_text() : wanted.string();
  const std::int64_t position = base::parse_integer(text).value_or(0);
  if (position < 1 || position > std::ssize(sheets)) {
    refuse(fmt::format("The workbook has no sheet '{}'. It has {}.", text, base::join(names, ", ")));
  }
  return sheets[static_cast<std::size_t>(position - 1)];
}

}  // namespace

Workbook::Workbook(const Archive& archive, const json::Value& sheet, const WorkbookLimits& limits) {
  refuse_other_kinds(archive);
  const std::string book_path = path_of(links_of(archive, ""), &Relationship::type, "officeDocument");
  if (book_path.empty()) refuse_damaged("it has no main part");

  std::vector<Sheet> sheets;
  for (XmlPart part(archive, book_path, kMaxIndexBytes); part.next_element();) {
    if (part.name() == "workbookPr" && base::has_word("1 true", part.attribute("date1904"))) counts_from_1904 = true;
    if (part.name() != "sheet") continue;
    sheets.push_back({std::string(part.attribute("name")), std::string(part.attribute("id")),
                      !base::has_word("hidden veryHidden", part.attribute("state"))});
  }
  visible_sheets = static_cast<std::size_t>(std::ranges::count_if(sheets, &Sheet::is_visible));
  const std::vector<Relationship> links = links_of(archive, book_path);
  sheet_path = path_of(links, &Relationship::id, choose(sheets, sheet).link);
  if (sheet_path.empty()) refuse_damaged("its sheet is missing");

  if (const std::string path = path_of(links, &Relationship::type, "sharedStrings");
      !path.empty() && archive.has(path)) {
    XmlPart part(archive, path, limits.unzipped_bytes);
    read_strings(part, limits.shared_string_bytes);
  }
  if (const std::string path = path_of(links, &Relationship::type, "styles"); !path.empty()) {
    XmlPart part(archive, path, kMaxStyleBytes);
    read_styles(part);
  }
}

void Workbook::read_strings(XmlPart& part, std::size_t limit) {
  while (part.next_element()) {
    if (part.name() != "si") continue;
    strings_ += read_rich_text(part);
    string_starts_.push_back(strings_.size());
    if (strings_.size() + string_starts_.size() * sizeof(std::size_t) > limit) {
      refuse_size("The workbook's table of shared strings", limit);
    }
  }
}

void Workbook::read_styles(XmlPart& part) {
  const auto format_id = [&] { return base::parse_integer(part.attribute("numFmtId")).value_or(0); };
  std::map<std::int64_t, CellStyle> custom;
  while (part.next_element()) {
    if (part.name() == "numFmts") {
      part.each_child([&] { custom[format_id()] = CellStyle::of_format(part.attribute("formatCode")); });
    } else if (part.name() == "cellXfs") {
      part.each_child([&] {
        const auto found = custom.find(format_id());
        styles_.push_back(found == custom.end() ? CellStyle::built_in(format_id()) : found->second);
      });
    }
  }
}

std::string_view Workbook::shared_string(std::string_view index) const {
  const auto at = static_cast<std::size_t>(base::parse_integer(index).value_or(-1));
  if (at >= string_starts_.size() - 1) refuse_damaged("a cell names a shared string that is missing");
  return std::string_view(strings_).substr(string_starts_[at], string_starts_[at + 1] - string_starts_[at]);
}

CellStyle Workbook::style(std::string_view index) const {
  const auto at = static_cast<std::size_t>(base::parse_integer(index).value_or(0));
  return at < styles_.size() ? styles_[at] : CellStyle{};
}

}  // namespace lockstep::tabular
