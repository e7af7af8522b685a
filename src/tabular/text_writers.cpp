#include <algorithm>
#include <utility>

#include "json/write.h"
#include "tabular/csv_reader.h"
#include "tabular/writer.h"

namespace lockstep::tabular {
namespace {

class CsvWriter final : public RowWriter {
 public:
  explicit CsvWriter(base::Spool& out) : out_(out) { out_.append("\uFEFF"); }

  void add(std::span<const json::Value> row) override {
    // A file of one column has no commas to show what its delimiter is.
    const char* specials = row.size() == 1 ? ",\"\r\n;\t|" : ",\"\r\n";
    // Quotes around its first cell mark a blank row as a record, and keep a file from opening with a Markdown fence.
    const bool needs_mark = std::ranges::all_of(row, is_blank) || row.front().string().starts_with("```");
    line_.clear();
    for (const json::Value& value : row) {
      const bool is_first = &value == row.data();
      if (!is_first) line_ += ',';
      const std::string& text = value.string();
      if (value.is_string() || value.is_null()) {
        const bool is_padded = trim(text).size() < text.size() && !is_blank(value);
        add_text(text, (is_first && needs_mark) || is_padded || text.find_first_of(specials) != std::string::npos);
      } else {
        json::write(line_, value);
      }
    }
    // A first line such as `sep=,` is a row only if a true declaration comes before it.
    if (std::exchange(is_empty_, false) && declared_delimiter(line_)) out_.append("sep=,\r\n");
    out_.append(line_.append("\r\n"));
  }

  void finish() override {}

 private:
  void add_text(std::string_view text, bool is_quoted) {
    if (is_quoted) line_ += '"';
    if (looks_like_formula(text)) line_ += '\'';
    for (const char c : text) {
      if (c == '"') line_ += c;
      line_ += c;
    }
    if (is_quoted) line_ += '"';
  }

  base::Spool& out_;
  std::string line_;
  bool is_empty_ = true;
};

class JsonWriter final : public RowWriter {
 public:
  JsonWriter(base::Spool& out, std::vector<std::string> keys) : out_(out), keys_(std::move(keys)) { out_.append("["); }

  void add(std::span<const json::Value> row) override {
    line_ = line_.empty() ? "\n{" : ",\n{";
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (i > 0) line_ += ',';
      json::write_string(line_, keys_[i]);
      line_ += ':';
      json::write(line_, row[i]);
    }
    out_.append(line_.append("}"));
  }

  void finish() override { out_.append(line_.empty() ? "]" : "\n]"); }

 private:
  base::Spool& out_;
  std::vector<std::string> keys_;
  std::string line_;  // Empty until the first row.
};

}  // namespace

std::unique_ptr<RowWriter> make_csv_writer(base::Spool& out) { return std::make_unique<CsvWriter>(out); }

std::unique_ptr<RowWriter> make_json_writer(base::Spool& out, std::vector<std::string> keys) {
  return std::make_unique<JsonWriter>(out, std::move(keys));
}

}  // namespace lockstep::tabular
