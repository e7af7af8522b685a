#include "base/log.h"

#include <array>
#include <memory>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/log_context.h"
#include "base/log_fields.h"
#include "base/text.h"
#include "base/time.h"
#include "base/version.h"

namespace lockstep::log {
namespace {

constexpr int kLinesInWindow = 5;
constexpr std::chrono::seconds kWindow{10};

Format chosen_format = Format::text;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("lockstep", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum native(Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<std::size_t>(level));
}

std::string_view name_of(Level level) {
  constexpr std::array kNames{"debug", "info", "warn", "error"};
  return kNames.at(static_cast<std::size_t>(level));
}

// As a JSON string. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = base::utf8_sequence_length(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (byte < 0x20 || byte == 0x7F) {
      out += fmt::format("\\u{:04x}", byte);
    } else {
      out.append(byte == '"' || byte == '\\' ? "\\" : "").append(text.substr(0, length));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out + '"';
}

std::string as_json(Level level, std::string_view message, const Fields& fields) {
  std::string line =
      fmt::format(R"({{"time":"{}","level":"{}","message":{},"node":"{}")", base::format_instant(base::now()),
                  name_of(level), json_string(message), base::node_id());
  if (!request_id().empty()) line.append(R"(,"requestId":)").append(json_string(request_id()));
  for (const Field& field : fields)
    line += fmt::format(R"(,"{}":{})", field.name, field.is_number ? field.value : json_string(field.value));
  return line + '}';
}

std::string as_text(Level level, std::string_view message, const Fields& fields) {
  std::string line =
      fmt::format("{} {} {}", base::format_instant(base::now()), name_of(level), base::printable(message));
  for (const Field& field : fields) {
    const std::string in_quotes = json_string(field.value);
    const bool is_plain = in_quotes.size() == field.value.size() + 2 && field.value.find(' ') == std::string::npos;
    line += fmt::format(" {}={}", field.name, is_plain ? field.value : in_quotes);
  }
  if (!request_id().empty()) line.append(" requestId=").append(request_id());
  return line;
}

}  // namespace

void set_level(Level level) { logger().set_level(native(level)); }

void set_format(Format format) { chosen_format = format; }

bool enabled(Level level) { return logger().should_log(native(level)); }

void write(Level level, std::string_view message) { write(level, message, {}); }

void write(Level level, std::string_view message, const Fields& fields) {
  if (enabled(level))
    logger().log(native(level), (chosen_format == Format::json ? as_json : as_text)(level, message, fields));
}

void Limiter::write(Level level, std::string_view message, Fields fields) {
  if (!enabled(Level::debug)) {
    const std::lock_guard lock(mutex_);
    if (const auto now = std::chrono::steady_clock::now(); now >= window_ends_) {
      window_ends_ = now + kWindow;
      written_ = 0;
    }
    if (written_ == kLinesInWindow) {
      ++suppressed_;
      return;
    }
    ++written_;
    if (suppressed_ > 0) fields.emplace_back("suppressed", static_cast<double>(std::exchange(suppressed_, 0)));
  }
  log::write(level, message, fields);
}

}  // namespace lockstep::log
