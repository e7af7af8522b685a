#include "repository/log_file.h"

#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::repository {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormat = "1";
constexpr std::size_t kPageBytes = 65'536;
constexpr std::int64_t kLargestCount = std::int64_t{1} << 53;  // Where JSON readers stop being exact.

fs::path format_path(const FileTree& tree) { return tree.root() / ".objectstack/format"; }
fs::path log_path(const FileTree& tree) { return tree.root() / ".objectstack/.log/main.jsonl"; }

fs::path with_directory_made(fs::path path) {
  make_directories(path.parent_path());
  return path;
}

std::optional<std::string> text_in(const json::Value& value) {
  return value.is_string() ? std::optional(value.string()) : std::nullopt;
}

std::optional<std::int64_t> count_in(const json::Value& value) {
  const auto count = value.integer();
  return count && *count > 0 && *count < kLargestCount ? count : std::nullopt;
}

std::optional<Event> parse_event(std::string_view line, const std::string& org) {
  const json::Value entry = json::try_parse(line).value_or(nullptr);
  const auto seq = count_in(entry["seq"]);
  const auto op = op_named(entry["op"].string());
  const auto ts = base::parse_instant(entry["ts"].string());
  Ref ref{org, entry["ref"]["type"].string(), entry["ref"]["name"].string()};
  if (!seq || !op || !ts || !is_plain_name(ref.type) || !is_plain_name(ref.name)) return std::nullopt;
  if (entry["hash"].is_string() == (op == Op::remove)) return std::nullopt;
  return Event{.seq = *seq,
               .op = *op,
               .ref = std::move(ref),
               .hash = text_in(entry["hash"]),
               .parent_hash = text_in(entry["parentHash"]),
               .version = count_in(entry["version"]),
               .previous_name = text_in(entry["previousName"]),
               .actor = text_in(entry["actor"]),
               .message = text_in(entry["message"]),
               .ts = *ts,
               .source = entry["source"].string()};
}

}  // namespace

bool LogFile::exists_in(const FileTree& tree) { return fs::exists(log_path(tree)); }

void LogFile::check_format(const FileTree& tree) {
  const auto text = read_file(format_path(tree));
  if (!text || base::trim(*text) == kFormat) return;
  throw Unavailable(fmt::format("The repository at {} is in format '{}', and this version of Lockstep knows format {}.",
                                tree.root().string(), base::printable(base::trim(*text)), kFormat));
}

LogFile::LogFile(const FileTree& tree, base::FunctionRef<void(const Event&)> recovered)
    : org_(tree.org()), file_(with_directory_made(log_path(tree)), O_RDWR | O_CREAT | O_APPEND) {
  if (!file_.try_lock()) fail("is open in another repository");
  if (!fs::exists(format_path(tree))) replace_file(format_path(tree), fmt::format("{}\n", kFormat));

  // Ending a torn line keeps the next event apart from it, and destroys nothing.
  if (const std::size_t size = file_.size(); size > 0 && file_.read(size - 1, 1) != "\n") file_.write("\n");
  // A process that died between its write and its sync left events that are about to become visible.
  file_.sync();
  sync_directory(file_.path().parent_path());
  end_ = file_.size();

  std::int64_t last_seq = 0;
  for (Feed::Position at = 0; at < end_;) {
    at = visit_page(at, end_, [&](Feed::Position line, const std::optional<Event>& event) {
      if (event && event->seq > last_seq) {
        last_seq = event->seq;
        recovered(*event);
      } else {
        skipped_.insert(line);
      }
    });
  }
  if (!skipped_.empty()) {
    log::warn("Skipped {} damaged line(s) of {}, the first at byte {}.", skipped_.size(), file_.path().string(),
              *skipped_.begin());
  }
}

void LogFile::check_intact() const {
  if (!file_.is_in_place() || file_.size() != end_) fail("was changed while it was open");
}

void LogFile::append(const Event& event) {
  check_intact();
  const std::string line = json::to_string(to_json(event)) + '\n';
  try {
    file_.write(line);
    file_.sync();
  } catch (const std::system_error&) {
    file_.truncate(end_);
    throw;
  }
  end_ += line.size();
}

Feed::Page LogFile::read(Feed::Position from, Feed::Position end) const {
  Feed::Page page;
  page.next = visit_page(from, end, [&](Feed::Position line, std::optional<Event> event) {
    if (skipped_.contains(line)) return;
    if (!event) fail(fmt::format("was damaged at byte {} while it was open", line));
    page.events.push_back(std::move(*event));
  });
  return page;
}

Feed::Position LogFile::visit_page(Feed::Position from, Feed::Position end, LineVisitor visit) const {
  std::string bytes;
  do {
    const std::string more = file_.read(from + bytes.size(), std::min(kPageBytes, end - from - bytes.size()));
    if (more.empty()) fail("was cut short while it was open");
    bytes += more;
  } while (bytes.find('\n') == std::string::npos);

  for (const std::string_view line : base::split(std::string_view(bytes).substr(0, bytes.rfind('\n')), '\n')) {
    visit(from, parse_event(line, org_));
    from += line.size() + 1;
  }
  return from;
}

void LogFile::fail(std::string_view problem) const {
  throw Unavailable(fmt::format("The log {} {}.", file_.path().string(), problem));
}

}  // namespace lockstep::repository
