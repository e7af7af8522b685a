#include "transfer/import_options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "json/write.h"
#include "tabular/encoding.h"
#include "tabular/row.h"
#include "transfer/names.h"

namespace lockstep::transfer {
namespace {

using tabular::refuse;

// The value of one option. Each call throws Error if it is not of that kind.
struct Given {
  std::string_view key;
  const json::Value& value;

  void require(bool holds, std::string_view wanted) const {
    if (holds) return;
    refuse(fmt::format("`{}` must be {}, not {}.", key, wanted,
                       cite(value.is_string() ? value.string() : json::to_string(value))));
  }

  bool flag() const {
    require(value.is_bool(), "true or false");
    return value.is_true();
  }

  const std::string& text() const {
    require(value.is_string(), "text");
    return value.string();
  }

  const std::string& one_of(std::string_view words) const {
    require(!value.string().empty() && base::contains(base::split(words, ' '), value.string()),
            fmt::format("one of `{}`", base::join(base::split(words, ' '), "` `")));
    return value.string();
  }

  std::vector<std::string> texts() const {
    require(value.is_array() && std::ranges::all_of(value.array(), &json::Value::is_string), "a list of strings");
    return json::strings_in(value);
  }
};

char read_delimiter(const Given& given) {
  constexpr std::pair<std::string_view, char> kNamed[] = {
      {"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'}, {"pipe", '|'}};
  const std::string& text = given.text();
  for (const auto& [name, delimiter] : kNamed) {
    if (text == name) return delimiter;
  }
  given.require(text.size() == 1 && base::is_storable(text) && !base::is_alphanumeric(text[0]) &&
                    text.find_first_of("\"\r\n") == std::string::npos,
                "one ASCII sign, or comma, semicolon, tab or pipe");
  return text[0];
}

// How a query string spells an option's value.
enum class Spelling { text, flag, integer, list, json };

struct ImportOption {
  std::string_view key;
  Spelling spelling;
  void (*set)(ImportRequest& request, const Given& given);
};

constexpr ImportOption kOptions[] = {
    {"createMissingOptions", Spelling::flag,
     [](ImportRequest&, const Given& given) {
       if (given.flag()) refuse("`createMissingOptions` is not supported. Add the options to the field first.");
     }},
    {"dateOrder", Spelling::text,
     [](ImportRequest& request, const Given& given) {
       const std::string& name = given.one_of("dmy mdy ymd");
       request.reading.date_order = name == "dmy" ? DateOrder::dmy : name == "mdy" ? DateOrder::mdy : DateOrder::ymd;
     }},
    {"decimalSeparator", Spelling::text,
     [](ImportRequest& request, const Given& given) { request.reading.decimal_separator = given.one_of(". ,")[0]; }},
    {"delimiter", Spelling::text,
     [](ImportRequest& request, const Given& given) { request.reading.delimiter = read_delimiter(given); }},
    {"dryRun", Spelling::flag,
     [](ImportRequest& request, const Given& given) { request.writing.is_dry_run = given.flag(); }},
    {"encoding", Spelling::text,
     [](ImportRequest& request, const Given& given) {
       given.require(tabular::is_known_encoding(given.text()), "the name of an encoding, such as windows-1251");
       request.reading.encoding = given.text();
     }},
    {"format", Spelling::text,
     [](ImportRequest& request, const Given& given) { request.reading.format = given.one_of("csv json xlsx"); }},
    {"headerRow", Spelling::integer,
     [](ImportRequest& request, const Given& given) {
       given.require(given.value.integer() >= 1, "the number of a line, from 1");
       request.reading.header_row = given.value.integer();
     }},
    {"mapping", Spelling::json,
     [](ImportRequest& request, const Given& given) {
       given.require(given.value.is_object() || given.value.is_array(), "a JSON object or array");
       request.inline_mapping = given.value;
     }},
    {"mappingName", Spelling::text,
     [](ImportRequest& request, const Given& given) { request.mapping_name = given.text(); }},
    {"matchFields", Spelling::list,
     [](ImportRequest& request, const Given& given) { request.writing.match_fields = given.texts(); }},
    {"nullValues", Spelling::list,
     [](ImportRequest& request, const Given& given) { request.reading.null_values = given.texts(); }},
    {"runAutomations", Spelling::flag,
     [](ImportRequest& request, const Given& given) { request.writing.runs_automations = given.flag(); }},
    {"sheet", Spelling::text,
     [](ImportRequest& request, const Given& given) {
       given.require(given.value.integer() || !given.value.string().empty(), "a name, or a position from 1");
       request.reading.sheet = given.value;
     }},
    {"skipBlankMatchKey", Spelling::flag,
     [](ImportRequest& request, const Given& given) { request.writing.skips_blank_keys = given.flag(); }},
    {"timezone", Spelling::text,
     [](ImportRequest& request, const Given& given) {
       request.reading.zone = intl::Zone::named(given.text());
       given.require(request.reading.zone.has_value(), "an IANA time zone, such as Europe/Paris");
     }},
    {"treatAsHistorical", Spelling::flag,
     [](ImportRequest& request, const Given& given) { request.writing.is_historical = given.flag(); }},
    {"trimWhitespace", Spelling::flag,
     [](ImportRequest& request, const Given& given) { request.reading.trims = given.flag(); }},
    {"writeMode", Spelling::text,
     [](ImportRequest& request, const Given& given) {
       request.writing.mode = write_mode_named(given.one_of("insert update upsert")).value();
       request.states_mode = true;
     }},
};

const ImportOption& option_named(std::string_view key) {
  std::vector<std::string_view> keys;
  for (const ImportOption& option : kOptions) {
    if (option.key == key) return option;
    keys.push_back(option.key);
  }
  refuse(fmt::format("An import has no option {}. It has {}.", cite(key), base::join(keys, ", ")));
}

// Text that does not fit the spelling stays text, for the option to refuse.
json::Value from_query(Spelling spelling, std::string_view text) {
  if (spelling == Spelling::text) return text;
  if (spelling == Spelling::flag && (text.empty() || text == "1" || text == "0")) return text != "0";
  if (spelling == Spelling::list && !text.starts_with('[')) {
    return json::array_of(base::split_list(text));
  }
  const json::Value parsed = json::try_parse(text);
  return parsed.is_null() ? text : parsed;
}

}  // namespace

std::string_view name_of(WriteMode mode) {
  return mode == WriteMode::insert ? "insert" : mode == WriteMode::update ? "update" : "upsert";
}

std::optional<WriteMode> write_mode_named(std::string_view name) {
  for (const WriteMode mode : {WriteMode::insert, WriteMode::update, WriteMode::upsert}) {
    if (name_of(mode) == name) return mode;
  }
  return std::nullopt;
}

void set_option(ImportRequest& request, std::string_view key, const json::Value& value) {
  const ImportOption& option = option_named(key);
  if (!value.is_null()) option.set(request, {key, value});
}

void set_options(ImportRequest& request, const std::vector<std::pair<std::string, std::string>>& query) {
  std::vector<std::string_view> seen;
  for (const auto& [key, text] : query) {
    if (base::contains(seen, key)) refuse(fmt::format("`{}` is in the query string twice.", key));
    seen.emplace_back(key);
    set_option(request, key, from_query(option_named(key).spelling, text));
  }
}

}  // namespace lockstep::transfer
