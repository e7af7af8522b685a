#include "transfer/import_request.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/text.h"
#include "tabular/encoding.h"
#include "tabular/json_scanner.h"
#include "tabular/row.h"
#include "transfer/import_options.h"
#include "transfer/transfer_errors.h"

namespace lockstep::transfer {
namespace {

using tabular::refuse;

constexpr std::size_t kMaxEnvelopeBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxOptionBytes = std::size_t{1} << 20U;

// A key of the envelope that holds the file.
struct Payload {
  std::string_view key;
  std::string_view format;
  char opener;
};

constexpr Payload kPayloads[] = {{"csv", "csv", '"'}, {"rows", "json", '['}, {"xlsxBase64", "xlsx", '"'}};

const Payload* payload_named(std::string_view key) {
  const auto* payload = std::ranges::find(kPayloads, key, &Payload::key);
  return payload == std::end(kPayloads) ? nullptr : payload;
}

std::string media_type(std::string_view content_type) {
  return base::lower(base::trim(content_type.substr(0, content_type.find(';'))));
}

bool is_envelope(std::string_view text) {
  if (text.size() > kMaxEnvelopeBytes) return false;
  tabular::JsonScanner scanner(text);
  bool has_payload = false;
  try {
    scanner.take_members([&](const std::string& key, std::string_view value) {
      const Payload* payload = payload_named(key);
      has_payload = has_payload || (payload != nullptr && value.starts_with(payload->opener));
    });
  } catch (const Error&) {
    return has_payload;  // Whichever reader gets the text reports the fault.
  }
  return has_payload && scanner.is_at_end();
}

void unpack(const Payload& payload, std::string_view value, base::Spool& file) {
  if (!value.starts_with(payload.opener)) {
    refuse(fmt::format("`{}` must be {}.", payload.key, payload.opener == '[' ? "an array of objects" : "text"));
  }
  if (payload.format == "json") return file.append(value);
  const json::Value text = json::parse(value);
  if (payload.format == "csv") return file.append(text.string());
  const auto bytes = base::from_base64(text.string());
  if (!bytes) refuse("`xlsxBase64` is not base 64.");
  file.append(*bytes);
}

const Payload& read_envelope(std::string_view text, ImportRequest& request) {
  if (text.size() > kMaxEnvelopeBytes) {
    tabular::refuse_size("The JSON envelope, unlike a file sent as the body itself,", kMaxEnvelopeBytes);
  }
  const Payload* found = nullptr;
  tabular::JsonScanner scanner(text);
  scanner.take_members([&](const std::string& key, std::string_view value) {
    const Payload* payload = payload_named(key);
    if (payload == nullptr) {
      set_option(request, key, nullptr);  // An unknown key is refused before its value is built.
      if (value.size() > kMaxOptionBytes) tabular::refuse_size(fmt::format("`{}`", key), kMaxOptionBytes);
      set_option(request, key, json::parse(value, request.reading.json_depth));
    } else if (value != "null") {
      if (found != nullptr) refuse(fmt::format("Send `{}` or `{}`, not both.", found->key, key));
      found = payload;
      unpack(*payload, value, request.file);
    }
  });
  if (!scanner.is_at_end()) scanner.fail("more text follows the envelope; for JSON Lines, add ?format=json");
  if (found == nullptr) refuse("An import needs `csv`, `rows` or `xlsxBase64`, or a file as its body.");
  return *found;
}

}  // namespace

ImportRequest read_import_request(std::string_view content_type,
                                  const std::vector<std::pair<std::string, std::string>>& query, base::Spool body,
                                  std::size_t json_depth) {
  const std::string_view text = tabular::without_utf8_mark(body.view());
  const std::string_view start = base::trim(text);
  const std::string type = media_type(content_type);
  if (type.starts_with("multipart/") && start.starts_with("--")) {
    refuse("A multipart form is not read. Send the file itself as the body, as `curl --data-binary @file` does.");
  }
  const bool is_strict = query.empty() && (type == "application/json" || type.ends_with("+json"));

  ImportRequest request;
  request.reading.json_depth = json_depth;
  if (start.starts_with('{') && (is_strict || is_envelope(text))) {
    const Payload& payload = read_envelope(text, request);
    set_options(request, query);
    if (!request.reading.format.empty() && request.reading.format != payload.format) {
      refuse(fmt::format("`format` is {}, but the body has `{}`.", request.reading.format, payload.key));
    }
    request.reading.format = payload.format;
    request.reading.encoding = "UTF-8";
  } else {
    request.is_raw = !is_strict || !start.starts_with('[');
    if (!request.is_raw) request.reading.format = "json";
    set_options(request, query);
    request.file = std::move(body);
  }

  const bool has_mapping = !request.inline_mapping.object().empty() || !request.inline_mapping.array().empty();
  if (has_mapping && !request.mapping_name.empty()) {
    throw Error(errors::kConflictingMapping, "Send `mappingName` or `mapping`, not both.");
  }
  return request;
}

bool RowWriteOptions::keeps(const model::FieldSchema& field) const {
  const bool is_history = field.role == model::Role::created_at || field.type->family == model::Family::autonumber;
  return !field.readonly || field.role == model::Role::id || (is_history && is_historical);
}

}  // namespace lockstep::transfer
