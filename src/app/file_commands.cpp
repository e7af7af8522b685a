#include <deque>
#include <filesystem>

#include "app/commands.h"
#include "app/remote_command.h"
#include "base/text.h"
#include "client/export.h"
#include "client/import.h"

namespace lockstep::app {
namespace {

// A flag that stands for a parameter of the route.
struct Parameter {
  const char* flag;
  const char* name;
  const char* value;  // As Option::value. For a switch, what it sends: true or false.
  const char* help;
};

constexpr Parameter kImportParameters[] = {
    {"--write-mode", "writeMode", "insert|update|upsert", "What to do with each row; insert unless given"},
    {"--match-fields", "matchFields", "A,B", "The fields by which update and upsert find a record"},
    {"--skip-blank-match-key", "skipBlankMatchKey", "true", "Skip rows whose match fields are blank"},
    {"--dry-run", "dryRun", "true", "Judge every row, and keep none"},
    {"--format", "format", "csv|json|xlsx", "Told from the bytes unless given"},
    {"--encoding", "encoding", "NAME", "Such as windows-1251 or shift_jis"},
    {"--delimiter", "delimiter", "SIGN", "One sign, or comma, semicolon, tab or pipe"},
    {"--sheet", "sheet", "NAME", "A sheet's name, or its position from 1"},
    {"--header-row", "headerRow", "N", "The header's line, from 1"},
    {"--decimal-separator", "decimalSeparator", "SIGN", "A point or a comma"},
    {"--date-order", "dateOrder", "dmy|mdy|ymd", "How to read 03/04/2026"},
    {"--timezone", "timezone", "ZONE", "The IANA zone of datetimes without an offset"},
    {"--null-values", "nullValues", "A,B", "Text that counts as blank"},
    {"--no-trim-whitespace", "trimWhitespace", "false", "Keep the white space around text"},
    {"--mapping", "mapping", "JSON", R"(Columns to fields, as {"Column": "field"})"},
    {"--mapping-name", "mappingName", "NAME", "A saved mapping"},
    {"--treat-as-historical", "treatAsHistorical", "true", "Keep created_at and autonumbers"},
    {"--no-automations", "runAutomations", "false", "Skip all hooks"},
};

constexpr Parameter kExportParameters[] = {
    {"--fields", "fields", "A,B", "The columns"},
    {"--filter", "filter", "JSON", R"(Which records, as {"status": "open"})"},
    {"--order-by", "orderby", "A,-B", "Their order"},
    {"--search", "search", "WORDS", "Only records with this text"},
    {"--search-fields", "searchFields", "A,B", "Where to search"},
    {"--no-header", "header", "false", "Leave out the header row"},
};

// Holds what was given for each parameter.
class Parameters {
 public:
  CommandOption option_for(const Parameter& parameter) {
    Given& given = given_.emplace_back(Given{&parameter});
    if (base::has_word("true false", parameter.value)) return {parameter.flag, &given.is_on, parameter.help};
    return {parameter.flag, &given.text, parameter.help, parameter.value};
  }

  client::Pairs query() const {
    client::Pairs pairs;
    for (const Given& given : given_)
      pairs.emplace_back(given.parameter->name, given.is_on ? given.parameter->value : given.text);
    return pairs;
  }

 private:
  struct Given {
    const Parameter* parameter;
    std::string text;
    bool is_on = false;
  };
  std::deque<Given> given_;
};

struct ImportFlags : client::ImportOptions {
  Parameters parameters;
};

struct ExportFlags : client::ExportOptions {
  Parameters parameters;
  std::string format;
  std::string limit_text;
};

int run_import(client::Remote& remote, ImportFlags& flags) {
  std::error_code ignored;
  if (std::filesystem::equivalent(flags.file, flags.failures_file, ignored))
    throw UsageError("--failures would replace the file that is imported; name another");
  if (flags.as_json && flags.failures_file == "-") throw UsageError("--json lists the failed rows; drop --failures -");
  flags.query = flags.parameters.query();
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(flags.query,
                               [&](const auto& pair) { return pair.first == name && !pair.second.empty(); });
  };
  if (has("matchFields") && !has("writeMode") && !has("mappingName"))
    throw UsageError("--match-fields needs --write-mode update or upsert");
  return client::import_file(remote, flags);
}

int run_export(client::Remote& remote, ExportFlags& flags) {
  if (flags.as_json && flags.file == "-")
    throw UsageError("--json prints a report, so name a FILE; for records as JSON, use --format json");
  flags.limit = base::parse_integer(flags.limit_text);
  if (!flags.limit_text.empty() && flags.limit.value_or(0) < 1) throw UsageError("--limit must be a number from 1");
  if (flags.format.empty()) {
    const std::string extension = base::lower(std::filesystem::path(flags.file).extension().string());
    flags.format = extension.empty() ? "csv" : extension.substr(1);
    if (!base::has_word("csv json xlsx", flags.format))
      throw UsageError("end the file's name in .csv, .json or .xlsx, or give --format");
  }
  flags.query = flags.parameters.query();
  flags.query.emplace_back("format", flags.format);
  client::export_file(remote, flags);
  return 0;
}

}  // namespace

Command import_command() {
  const auto flags = std::make_shared<ImportFlags>();
  Command command{
      .name = "import",
      .summary = "Import a CSV, JSON or xlsx file into an object",
      .details =
          "Each row succeeds or fails alone, and the exit status is 1 if any failed. Rows are counted from 1,\n"
          "without the header. Ctrl-C cancels the import; the rows written until then stay.",
      .example = "lockstep import purchase orders.csv --write-mode upsert --match-fields code",
      .options = {{"OBJECT", &flags->object, "The object's name"},
                  {"FILE", &flags->file, "The file, or - for standard input"},
                  {"--failures", &flags->failures_file, "Write every failed row here, as JSON lines", "FILE"},
                  {"--json", &flags->as_json, "Print the report as JSON, with every failed row"}}};
  for (const Parameter& parameter : kImportParameters)
    command.options.push_back(flags->parameters.option_for(parameter));
  return with_remote(std::move(command), [flags](client::Remote& remote) { return run_import(remote, *flags); });
}

Command export_command() {
  const auto flags = std::make_shared<ExportFlags>();
  Command command{
      .name = "export",
      .summary = "Export an object's records to a CSV, JSON or xlsx file",
      .details =
          "The file is written whole or left as it was. All but platform admins need the permission allowExport.",
      .example = R"(lockstep export desk_ticket open.xlsx --filter '{"status": "open"}')",
      .options = {{"OBJECT", &flags->object, "The object's name"},
                  {"FILE", &flags->file, "The file, or - for standard output"},
                  {"--format", &flags->format, "Told from the file's name unless given", "csv|json|xlsx"},
                  {"--limit", &flags->limit_text, "Only the first records", "N"},
                  {"--json", &flags->as_json, "Print the report as JSON"}}};
  for (const Parameter& parameter : kExportParameters)
    command.options.push_back(flags->parameters.option_for(parameter));
  return with_remote(std::move(command), [flags](client::Remote& remote) { return run_export(remote, *flags); });
}

}  // namespace lockstep::app
