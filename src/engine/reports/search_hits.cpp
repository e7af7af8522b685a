#include "engine/reports/search_hits.h"

#include <fmt/core.h>

#include "engine/metadata/labels.h"
#include "intl/search_form.h"
#include "plan/search.h"

namespace lockstep::engine {
namespace {

using Words = std::set<std::string>;

constexpr std::size_t kCharactersBefore = 30;
constexpr std::size_t kCharacters = 120;

std::string_view without_first(std::string_view text, std::size_t characters) {
  for (; characters > 0 && !text.empty(); --characters) {
    text.remove_prefix(std::max<std::size_t>(base::utf8_sequence_length(text), 1));
  }
  return text;
}

// How many characters of the text make up so many bytes of its search form.
std::size_t characters_before(std::string_view text, std::size_t bytes) {
  std::size_t low = 0;
  for (std::size_t high = base::count_characters(text); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (intl::search_form(text.substr(0, text.size() - without_first(text, middle).size())).size() < bytes) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The text around the first of the words in it. Empty if it has none.
std::string excerpt(std::string_view text, const Words& words) {
  const std::string plain = intl::search_form(text);
  std::size_t first = std::string::npos;
  for (const std::string& word : words) first = std::min(first, plain.find(intl::search_form(word)));
  if (first == std::string::npos) return "";
  const std::size_t before = characters_before(text, first);
  const std::string_view rest = without_first(text, before - std::min(before, kCharactersBefore));
  const std::size_t left_over = without_first(rest, kCharacters).size();
  return fmt::format("{}{}{}", rest.size() < text.size() ? "…" : "", rest.substr(0, rest.size() - left_over),
                     left_over > 0 ? "…" : "");
}

std::string snippet_in(const model::FieldSchema& field, const json::Value& value, const Words& words) {
  for (const json::Value& member : value.array()) {
    if (std::string snippet = snippet_in(field, member, words); !snippet.empty()) return snippet;
  }
  const auto option = std::ranges::find(field.options, value.string(), &model::Option::value);
  const std::string labelled = option != field.options.end() ? excerpt(option->label, words) : "";
  return labelled.empty() ? excerpt(value.string(), words) : labelled;
}

std::string_view text_of(const json::Value& value) {
  return value.is_number() ? std::string_view(value.number_text()) : base::trim(value.string());
}

// Fills in `{field}` and `{{field}}`. Empty if the record has no text for one of them.
std::string fill_in(std::string_view format, const json::Value& record) {
  std::string title;
  for (std::size_t open = format.find('{'); open != std::string_view::npos; open = format.find('{')) {
    const std::size_t name = format.find_first_not_of('{', open);
    const std::size_t close = format.find('}', open);
    if (close == std::string_view::npos) break;
    const std::string_view text = text_of(record[base::trim(format.substr(name, close - name))]);
    if (text.empty()) return "";
    title.append(format.substr(0, open)).append(text);
    format.remove_prefix(std::min(format.find_first_not_of('}', close), format.size()));
  }
  return title.append(format);
}

std::string title_of(const model::ObjectSchema& object, const json::Value& definition, const json::Value& record) {
  const json::Value& format = definition["titleFormat"];
  std::string title(text_of(record[definition["nameField"].string()]));
  if (title.empty()) title = fill_in((format.is_object() ? format["source"] : format).string(), record);
  for (const std::string& name : object.name_fields) {
    if (title.empty()) title = text_of(record[name]);
  }
  return title.empty() ? record["id"].string() : title;
}

}  // namespace

void add_record_hits(json::Array& hits, const plan::Context& context, const model::ObjectSchema& object,
                     const json::Array& records, const Words& words) {
  const json::Value definition = context.catalog.item("object", object.name)->effective()->body();
  const std::vector<const model::FieldSchema*> fields = plan::searched_fields(context, object);
  for (const json::Value& record : records) {
    json::Object hit{{"object", object.name}, {"id", record["id"]}, {"title", title_of(object, definition, record)}};
    std::string snippet;
    for (const model::FieldSchema* field : fields) {
      if (snippet.empty()) snippet = snippet_in(*field, record[field->name], words);
    }
    if (!snippet.empty()) hit.set("snippet", snippet);
    hit.set("record", record);
    hits.emplace_back(std::move(hit));
  }
}

json::Array page_hits(const plan::Context& context, const Words& words, const std::vector<std::string>& languages,
                      std::size_t most) {
  json::Array hits;
  for (const catalog::LiveItem* item : context.catalog.items("page")) {
    if (hits.size() == most) break;
    const catalog::ItemLayer* layer = context.catalog.in_force(item, context.caller.principal().active_organization);
    if (layer == nullptr) continue;
    const json::Value page = layer->body();
    const std::string label = label_in(page["label"], languages);
    const std::string description = label_in(page["description"], languages);
    const std::string text = intl::search_form(fmt::format("{} {} {}", item->name, label, description));
    if (!std::ranges::all_of(
            words, [&](const std::string& word) { return text.find(intl::search_form(word)) != std::string::npos; })) {
      continue;
    }
    json::Object hit{{"kind", "page"}, {"name", item->name}, {"title", label.empty() ? item->name : label}};
    if (const std::string snippet = excerpt(description, words); !snippet.empty()) hit.set("snippet", snippet);
    if (page["type"].is_string()) hit.set("pageType", page["type"]);
    hits.emplace_back(std::move(hit));
  }
  return hits;
}

}  // namespace lockstep::engine
