#include "client/terminal.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "json/write.h"

namespace lockstep::client {
namespace {

constexpr std::uint64_t kBarWidth = 24;
constexpr const char* kWipeLine = "\r\x1b[K";

std::uint32_t code_point_of(std::string_view sequence) {
  std::uint32_t code = static_cast<unsigned char>(sequence.front());
  if (sequence.size() > 1) code &= 0xFFU >> (sequence.size() + 1);
  for (const char byte : sequence.substr(1)) code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

bool steers(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

// The escapes are JSON's, so JSON text keeps its meaning.
std::string shown(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const std::size_t length = base::utf8_sequence_length(text);
    const std::string_view sequence = text.substr(0, std::max<std::size_t>(length, 1));
    const std::uint32_t code = code_point_of(sequence);
    line += length == 0 || steers(code) ? fmt::format("\\u{:04x}", code) : std::string(sequence);
    text.remove_prefix(sequence.size());
  }
  return line;
}

void print(std::string_view line) {
  if (std::puts(shown(line).c_str()) < 0 || std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write to the output");
}

void print_json(const json::Value& value) { print(json::to_string(value)); }

void remark(std::string_view line) { std::fprintf(stderr, "%s\n", shown(line).c_str()); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Progress::Progress(std::string label) : label_(std::move(label)), is_visible_(::isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
  if (is_visible_) std::fputs(kWipeLine, stderr);
}

void Progress::show(std::uint64_t done, std::uint64_t total, std::string_view unit) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_visible_ || (now < next_draw_ && done != total)) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  std::string line = fmt::format("{} {} {}", label_, done, unit);
  if (total > 0) {
    const std::string filled(std::min(done, total) * kBarWidth / total, '#');
    line =
        fmt::format("{} [{:<{}}] {:3}%  {} of {} {}", label_, filled, kBarWidth, done * 100 / total, done, total, unit);
  }
  std::fprintf(stderr, "%s%s", kWipeLine, line.c_str());
}

}  // namespace lockstep::client
